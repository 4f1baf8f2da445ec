cmake_minimum_required(VERSION 3.22)
project(dnn LANGUAGES CXX DESCRIPTION "Softmax and RMSNorm, with their kernels chosen by kernsel")

find_package(kernsel REQUIRED COMPONENTS hip rtc compiled autotune workload)
include(../common/library.cmake)

foreach(file IN ITEMS ../common/wave.hpp src/job.hpp src/slice.hpp src/fitted.hip)
  cmake_path(GET file STEM name)
  file(READ "${file}" text_of_${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
endforeach()
configure_file(src/fitted.cpp.in fitted.cpp @ONLY)
add_library(dnn_fitted STATIC "${PROJECT_BINARY_DIR}/fitted.cpp")
set_target_properties(dnn_fitted PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(dnn_fitted PRIVATE src)
target_link_libraries(dnn_fitted PUBLIC kernsel::rtc kernsel::compiled)

gpu_library(dnn KERNELS src/kernels.hip LINKS dnn_fitted SHIPPED data/rows_h200.kernsel SECONDS 15)
