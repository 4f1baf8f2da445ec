# Built only where hipBLASLt is installed. benchmarks/hipblaslt/check-export runs it with no GPU.
find_path(KERNSEL_HIPBLASLT_INCLUDE hipblaslt/hipblaslt-ext.hpp
          HINTS ${ROCM_PATH} ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES include)
find_library(KERNSEL_HIPBLASLT_LIBRARY hipblaslt
             HINTS ${ROCM_PATH} ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES lib)
if(KERNSEL_HIPBLASLT_INCLUDE AND KERNSEL_HIPBLASLT_LIBRARY AND TARGET kernsel::hip)
  kernsel_add_program(hipblaslt_example SOURCES main.cpp
                      LINKS kernsel::formats kernsel::hip "${KERNSEL_HIPBLASLT_LIBRARY}")
  target_include_directories(hipblaslt_example SYSTEM PRIVATE "${KERNSEL_HIPBLASLT_INCLUDE}")
endif()
