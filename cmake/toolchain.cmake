# How every target is compiled and linked.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME graphynx)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "${CCACHE}")
endif()

# Contraction into fma would make results depend on the instruction set.
add_compile_options(-Wall -Wextra -ffp-contract=off -fno-math-errno)
add_compile_options("-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")
add_compile_definitions($<$<CONFIG:Debug>:_GLIBCXX_ASSERTIONS>)

# Each library loaded and each symbol resolved adds to the start-up of a small run.
add_link_options(LINKER:--as-needed LINKER:-O1 LINKER:--hash-style=gnu LINKER:--gc-sections)

# Highway picks a target at run time. On x86 we compile three: the baseline, AVX2, and AVX-512 with VBMI2.
add_compile_definitions(
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2)")

if(GRAPHYNX_SANITIZE)
  set(sanitizer_flag -fsanitize=${GRAPHYNX_SANITIZE})
  add_compile_options(-O1 ${sanitizer_flag} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(${sanitizer_flag})
  add_compile_definitions(GRAPHYNX_IS_SANITIZED)
endif()
