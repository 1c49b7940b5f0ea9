# The module for one libtorch. It builds on its own too: cmake -S THIS_FOLDER -B build -DTORCH_ROOT=...
cmake_minimum_required(VERSION 3.25)
project(graphynx_torch LANGUAGES CXX)

if(NOT TORCH_ROOT)
  execute_process(COMMAND python3 -c "import torch; print(torch.__path__[0], end='')" OUTPUT_VARIABLE TORCH_ROOT)
endif()
if(NOT EXISTS "${TORCH_ROOT}/lib/libtorch_cpu.so")
  message(FATAL_ERROR "Run `pip install torch`, or set TORCH_ROOT to the folder of libtorch's `lib` and `include`")
endif()

add_library(graphynx_torch MODULE module.cpp)
target_compile_features(graphynx_torch PRIVATE cxx_std_20)
# It only passes tensors on, so optimising it would only slow the build.
target_compile_options(graphynx_torch PRIVATE -O0)
target_include_directories(graphynx_torch SYSTEM PRIVATE "${TORCH_ROOT}/include" "${TORCH_ROOT}/include/torch/csrc/api/include")
# Packages need libtorch.so, and CUDA's kernels register as they load, though nothing here calls either by name.
target_link_libraries(graphynx_torch PRIVATE -Wl,--no-as-needed "${TORCH_ROOT}/lib/libtorch.so" "${TORCH_ROOT}/lib/libtorch_cpu.so" "${TORCH_ROOT}/lib/libc10.so")

if(EXISTS "${TORCH_ROOT}/lib/libtorch_cuda.so")
  find_package(CUDAToolkit REQUIRED)
  target_compile_definitions(graphynx_torch PRIVATE GRAPHYNX_TORCH_CUDA)
  target_include_directories(graphynx_torch SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(graphynx_torch PRIVATE "${TORCH_ROOT}/lib/libtorch_cuda.so" "${TORCH_ROOT}/lib/libc10_cuda.so")
endif()
