# A project of its own, which scripts/test-real-hip builds against an installed kernsel with HIP 7.
cmake_minimum_required(VERSION 3.22)
project(real_hip LANGUAGES CXX HIP)

find_package(hip REQUIRED)
find_package(kernsel REQUIRED COMPONENTS hip rtc tune formats)
link_libraries(kernsel::compiled)
set(examples "${PROJECT_SOURCE_DIR}/../../../examples")

add_subdirectory(../runtime runtime)
add_subdirectory("${examples}/tutorial" tutorial)

# These are only compiled. A warning about occupancy means that a kernel spills or is misdescribed.
add_compile_options($<$<COMPILE_LANGUAGE:HIP>:-Werror>)
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)
set(CMAKE_HIP_ARCHITECTURES gfx942 gfx950)
add_subdirectory("${examples}/blas" blas EXCLUDE_FROM_ALL)
add_subdirectory("${examples}/dnn" dnn EXCLUDE_FROM_ALL)
add_library(hipblaslt_example OBJECT "${examples}/hipblaslt/main.cpp")
target_link_libraries(hipblaslt_example PRIVATE kernsel::formats kernsel::hip)
add_custom_target(only_compiled ALL DEPENDS blas_kernels dnn_kernels hipblaslt_example)

if(ROCM_DIR)
  add_subdirectory(../../vendor/amd vendor EXCLUDE_FROM_ALL)
endif()
