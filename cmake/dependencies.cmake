# GPU drivers and their compilers are absent from this list: they are loaded at run time.

find_package(Threads REQUIRED)
# GNU libiconv's header, where there is one, hides the C library's.
find_library(Iconv_LIBRARY iconv)
if(Iconv_LIBRARY)
  set(Iconv_IS_BUILT_IN FALSE)
endif()
find_package(Iconv REQUIRED)
foreach(package hwy FastFloat fmt CLI11 yaml-cpp nlohmann_json simdjson absl re2 zstd zlib-ng OpenCLHeaders)
  find_package(${package} CONFIG REQUIRED)
endforeach()

# Not every distribution ships utf8proc's CMake files.
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
add_library(utf8proc::utf8proc UNKNOWN IMPORTED)
set_target_properties(utf8proc::utf8proc PROPERTIES
  IMPORTED_LOCATION "${UTF8PROC_LIBRARY}"
  INTERFACE_INCLUDE_DIRECTORIES "${UTF8PROC_INCLUDE_DIR}")

# Only their headers: these libraries are loaded at run time.
find_path(WGPU_INCLUDE_DIR wgpu.h PATH_SUFFIXES webgpu REQUIRED)
find_path(SPIRV_TOOLS_INCLUDE_DIR spirv-tools/libspirv.h REQUIRED)
add_library(wgpu::headers INTERFACE IMPORTED)
target_include_directories(wgpu::headers INTERFACE "${WGPU_INCLUDE_DIR}" "${SPIRV_TOOLS_INCLUDE_DIR}")

# Where the dependencies live. An OpenCL runtime or NVRTC installed beside them is found at run time.
cmake_path(GET UTF8PROC_INCLUDE_DIR PARENT_PATH GRAPHYNX_DEPENDENCY_PREFIX)
set(GRAPHYNX_MODELS_PREFIX "${GRAPHYNX_DEPENDENCY_PREFIX}/models" CACHE PATH "Where oneDNN, ONNX Runtime and libtorch are")
