# A Vulkan driver for the tests, in a prefix of its own: it and PoCL need different versions of spirv-tools.
name: graphynx-vulkan
channels:
  - conda-forge
  - nodefaults
dependencies:
  - mesa-lavapipe=26.2.3
  - libvulkan-loader=1.4.357.0
