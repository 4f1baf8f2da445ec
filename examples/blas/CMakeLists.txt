cmake_minimum_required(VERSION 3.22)
project(blas LANGUAGES CXX DESCRIPTION "GEMM in f32 and f16, with its kernels chosen by kernsel")

find_package(kernsel REQUIRED COMPONENTS hip compiled autotune workload)
include(../common/library.cmake)

gpu_library(blas
  KERNELS src/register_tiled.hip src/matrix_tiled.hip src/skinny.hip
  SHIPPED data/gemm_h200.kernsel SECONDS 50)

# The vendor's BLAS is one more engine, if it is there.
set(vendor hipblaslt)
if(KERNSEL_HIP_PLATFORM STREQUAL "nvidia")
  set(vendor cublaslt)
endif()
target_sources(blas_engines PRIVATE src/vendor.cpp)
find_package(kernsel QUIET OPTIONAL_COMPONENTS ${vendor})
if(TARGET kernsel::${vendor})
  string(TOUPPER "BLAS_HAS_${vendor}" definition)
  target_compile_definitions(blas_engines PRIVATE ${definition})
  target_link_libraries(blas_engines PUBLIC kernsel::${vendor})
else()
  message(STATUS "blas: ${vendor} was not found, so only this library's own kernels will run")
endif()
