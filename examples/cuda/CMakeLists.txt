cmake_minimum_required(VERSION 3.22)
project(scale LANGUAGES CXX CUDA DESCRIPTION "A plain CUDA project that uses kernsel")

find_package(kernsel REQUIRED COMPONENTS cuda tune)

add_executable(scale scale.cu)
target_link_libraries(scale PRIVATE kernsel::cuda kernsel::tune kernsel::compiled)
