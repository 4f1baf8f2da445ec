cmake_minimum_required(VERSION 3.22)
project(blas LANGUAGES CXX DESCRIPTION "GEMM in f32 and f16, with its kernels chosen by kernsel")

find_package(kernsel REQUIRED COMPONENTS hip tune formats)
include(../common/library.cmake)

set(TIMINGS "${PROJECT_SOURCE_DIR}/data/gemm_h100.csv.gz" CACHE FILEPATH "The timing table to learn from")
gpu_library(blas
  KERNELS src/register_tiled.hip src/matrix_tiled.hip src/skinny.hip
  TIMINGS "${TIMINGS}" KINDS trans_a,trans_b,dtype KEEP 64)
