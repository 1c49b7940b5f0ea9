# The C and C++ libraries of manylinux_2_28, to link against, in a prefix of their own. See cmake/oldest-system.cmake.
name: graphynx-oldest-system
channels:
  - conda-forge
  - nodefaults
dependencies:
  - sysroot_linux-64=2.28
  - libstdcxx-ng=7.5.0
  - libgcc-ng=7.5.0
