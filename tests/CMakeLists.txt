find_package(GTest CONFIG REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

# Tests spend their time in the library, so optimising them only slows the build.
add_compile_options(-O0)
include_directories(.)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
file(GLOB conformance_sources CONFIGURE_DEPENDS conformance/*.cpp)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
file(GLOB python_tests CONFIGURE_DEPENDS python/test_*.py)

set(test_environment
  "GRAPHYNX=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/graphynx"
  "GRAPHYNX_CACHE_DIR=${PROJECT_BINARY_DIR}/cache/kernels"
  "POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/cache/pocl"
  "PYTHONDONTWRITEBYTECODE=1")
# Where the environment provides these, their absence is a failure and not a reason to skip.
if(EXISTS "${GRAPHYNX_DEPENDENCY_PREFIX}/etc/OpenCL/vendors/pocl.icd")
  list(APPEND test_environment GRAPHYNX_REQUIRE_OPENCL=1)
endif()
if(EXISTS "${GRAPHYNX_DEPENDENCY_PREFIX}/lib/libnvrtc.so.13")
  list(APPEND test_environment GRAPHYNX_REQUIRE_NVRTC=1)
endif()

# Every suite runs in the root of the source tree.
function(add_suite name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${test_environment}" TIMEOUT 1800)
endfunction()

# The cases of a shard share one process, and with it open devices and compiled kernels.
function(add_sharded_suite name shards)
  math(EXPR last "${shards} - 1")
  foreach(shard RANGE ${last})
    add_suite(${name}.${shard} ${name} --gtest_brief=1)
    set_property(TEST ${name}.${shard} APPEND PROPERTY ENVIRONMENT
      GTEST_TOTAL_SHARDS=${shards} GTEST_SHARD_INDEX=${shard})
  endforeach()
endfunction()

set(test_libraries GTest::gmock GTest::gtest_main fmt::fmt)
if(support_sources)
  add_library(test_support STATIC ${support_sources})
  target_include_directories(test_support PUBLIC "${PROJECT_SOURCE_DIR}/include")
  target_link_libraries(test_support PUBLIC GTest::gmock fmt::fmt nlohmann_json::nlohmann_json)
  list(PREPEND test_libraries test_support)
endif()

add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE graphynx_objects graphynx_embedded ${test_libraries})
add_suite(unit_tests unit_tests --gtest_brief=1)
install(TARGETS unit_tests RUNTIME DESTINATION bin COMPONENT tests EXCLUDE_FROM_ALL)

if(conformance_sources)
  add_executable(conformance_tests ${conformance_sources})
  target_link_libraries(conformance_tests PRIVATE ${test_libraries} graphynx)
  add_sharded_suite(conformance_tests 2)
  install(TARGETS conformance_tests RUNTIME DESTINATION bin COMPONENT tests EXCLUDE_FROM_ALL)
endif()

foreach(file IN LISTS python_tests)
  cmake_path(GET file STEM name)
  add_suite(${name} Python3::Interpreter -m pytest -q -p no:cacheprovider "${file}")
endforeach()
