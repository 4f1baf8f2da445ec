# kernsel::hip gives host code HIP's headers and runtime. Compiling kernels is the consumer's choice:
# hipcc, CMake's HIP language or, on NVIDIA's platform, its CUDA language.
set(KERNSEL_HIP_PLATFORM amd CACHE STRING "The platform of kernsel::hip: amd or nvidia")
set_property(CACHE KERNSEL_HIP_PLATFORM PROPERTY STRINGS amd nvidia)

# HIP's own CMake package stops the configuration when a part of ROCm is absent, and has no NVIDIA
# platform before HIP 6.
set(kernsel_hip_hints ${ROCM_PATH} ENV ROCM_PATH ENV HIP_PATH)
find_path(KERNSEL_HIP_INCLUDE hip/hip_runtime_api.h
          HINTS ${kernsel_hip_hints} PATHS /opt/rocm PATH_SUFFIXES include)

if(KERNSEL_HIP_PLATFORM STREQUAL "nvidia")
  find_package(CUDAToolkit QUIET)
  kernsel_component(hip
    PACKAGES libamdhip64-dev nvidia-cuda-toolkit
    NEEDS kernsel_kernsel_FOUND KERNSEL_HIP_INCLUDE CUDAToolkit_FOUND
    LINKS kernsel::kernsel CUDA::cudart_static
    INCLUDES "${KERNSEL_HIP_INCLUDE}"
    DEFINITIONS __HIP_PLATFORM_NVIDIA__)
elseif(KERNSEL_HIP_PLATFORM STREQUAL "amd")
  find_library(KERNSEL_HIP_LIBRARY amdhip64
               HINTS ${kernsel_hip_hints} PATHS /opt/rocm PATH_SUFFIXES lib)
  kernsel_component(hip
    PACKAGES libamdhip64-dev
    NEEDS kernsel_kernsel_FOUND KERNSEL_HIP_INCLUDE KERNSEL_HIP_LIBRARY
    LINKS kernsel::kernsel "${KERNSEL_HIP_LIBRARY}"
    INCLUDES "${KERNSEL_HIP_INCLUDE}"
    DEFINITIONS __HIP_PLATFORM_AMD__)
else()
  message(FATAL_ERROR "KERNSEL_HIP_PLATFORM is '${KERNSEL_HIP_PLATFORM}', and must be amd or nvidia")
endif()
