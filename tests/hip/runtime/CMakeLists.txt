# The runtime's tests on a real HIP or CUDA, against an installed kernsel. No GPU compiler is used.
cmake_minimum_required(VERSION 3.22)
project(runtime_tests LANGUAGES CXX)

set(PLATFORM hip CACHE STRING "hip or cuda")
find_package(kernsel REQUIRED COMPONENTS ${PLATFORM} tune)
find_package(GTest REQUIRED)

add_executable(runtime_tests runtime_test.cpp)
target_include_directories(runtime_tests PRIVATE ../..)
target_compile_definitions(runtime_tests PRIVATE KERNSEL_SHARED_DIR="")
target_link_libraries(runtime_tests PRIVATE kernsel::${PLATFORM} kernsel::tune kernsel::compiled
                                            GTest::gmock GTest::gtest_main)
if(PLATFORM STREQUAL "hip")
  target_link_libraries(runtime_tests PRIVATE kernsel::rtc)
endif()
