# A project of someone else's with kernels, and without CMake's HIP language. It is only configured.
cmake_minimum_required(VERSION 3.22)
project(kernels LANGUAGES CXX)

find_package(kernsel REQUIRED COMPONENTS hip)

add_library(kernels STATIC)
target_link_libraries(kernels PRIVATE kernsel::compiled)
target_compile_options(kernels PRIVATE -ffast-math $<$<COMPILE_LANGUAGE:CXX>:-fno-gnu-unique>)
kernsel_add_kernels(kernels ../../../examples/tutorial/row_sums.hip)
