include("${CMAKE_CURRENT_LIST_DIR}/graphynx-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/graphynx-emit-kernels.cmake")
