cmake_minimum_required(VERSION 3.22)
project(blas LANGUAGES CXX DESCRIPTION "GEMM in f32 and f16, with its kernels chosen by kernsel")

find_package(kernsel REQUIRED COMPONENTS hip tune formats)
include(../common/library.cmake)

set(TIMINGS "${PROJECT_SOURCE_DIR}/data/gemm_h100.csv.gz" CACHE FILEPATH "The timing table to learn from")

# Which tile wins depends on how many of them there are to fill the GPU with, so the model is told.
set(tiles_m 128 128 64 64 64 32)
set(tiles_n 128 64 64 32 16 32)
foreach(tile IN ZIP_LISTS tiles_m tiles_n)
  list(APPEND features --feature "ceil(m/${tile_0})*ceil(n/${tile_1})*batch")
endforeach()

gpu_library(blas
  KERNELS src/register_tiled.hip src/matrix_tiled.hip src/skinny.hip
  TIMINGS "${TIMINGS}" LEARN --kind trans_a,trans_b,dtype --keep 80 ${features})
