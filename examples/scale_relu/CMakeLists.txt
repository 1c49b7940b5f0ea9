# A project of its own: cmake -B build -DCMAKE_PREFIX_PATH=<where graphynx is installed>
cmake_minimum_required(VERSION 3.25)
project(scale_relu LANGUAGES CXX)

find_package(graphynx REQUIRED)

add_executable(scale_relu scale_relu.cpp)
target_link_libraries(scale_relu PRIVATE graphynx::graphynx)
graphynx_emit_kernels(scale_relu SOURCES collatz.hpp)
