# A user's project, for the system's compiler. The job is a shared library, which one host links and another opens.
cmake_minimum_required(VERSION 3.20)
project(plugin LANGUAGES CXX)

find_package(graphynx REQUIRED)

add_library(job SHARED job.cpp)
target_link_libraries(job PRIVATE graphynx::graphynx)
target_link_options(job PRIVATE LINKER:--no-undefined)

foreach(host opening_host linked_host)
  add_executable(${host} host.cpp)
  target_link_libraries(${host} PRIVATE graphynx::headers ${CMAKE_DL_LIBS})
  set_target_properties(${host} PROPERTIES ENABLE_EXPORTS ON)
endforeach()
target_link_libraries(linked_host PRIVATE -Wl,--no-as-needed job)
