# AMD's run-time compiler for the tests, in a prefix of its own: its LLVM and PoCL's cannot share a process.
name: graphynx-rocm
channels:
  - conda-forge
  - nodefaults
dependencies:
  - hip-runtime-amd=6.3.3
  - rocm-device-libs=6.4.3
