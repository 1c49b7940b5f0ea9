include("${CMAKE_CURRENT_LIST_DIR}/graphynx-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/graphynx-emit-kernels.cmake")

# The archive brings the C++ runtime that graphynx was built for, which an older compiler's cannot replace.
get_filename_component(graphynx_cxx_runtime "${CMAKE_CURRENT_LIST_DIR}/../../libstdc++.so.6" ABSOLUTE)
if(EXISTS "${graphynx_cxx_runtime}")
  set_property(TARGET graphynx::graphynx APPEND PROPERTY INTERFACE_LINK_LIBRARIES "${graphynx_cxx_runtime}")
endif()
unset(graphynx_cxx_runtime)
