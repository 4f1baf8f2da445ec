# kernsel::hip gives host code HIP's headers and runtime.
if(CMAKE_HIP_PLATFORM STREQUAL "nvidia" OR HIP_PLATFORM STREQUAL "nvidia")
  set(KERNSEL_HIP_PLATFORM nvidia CACHE STRING "The platform of kernsel::hip: amd or nvidia")
endif()
set(KERNSEL_HIP_PLATFORM amd CACHE STRING "The platform of kernsel::hip: amd or nvidia")
set_property(CACHE KERNSEL_HIP_PLATFORM PROPERTY STRINGS amd nvidia)

# HIP's own package is used if the project has found it. It is not looked for here: it stops the
# configuration when a part of ROCm is absent, and has no NVIDIA platform before HIP 6.
set(kernsel_hip_hints ${hip_INCLUDE_DIR} ${hip_LIB_INSTALL_DIR} ${CMAKE_HIP_COMPILER_ROCM_ROOT}
                      ${ROCM_PATH} ENV ROCM_PATH ENV HIP_PATH)
find_path(KERNSEL_HIP_INCLUDE hip/hip_runtime_api.h
          HINTS ${kernsel_hip_hints} PATHS /opt/rocm PATH_SUFFIXES include)

if(KERNSEL_HIP_PLATFORM STREQUAL "nvidia")
  kernsel_find_cuda_toolkit()
  kernsel_component(hip
    PACKAGES libamdhip64-dev "nvidia-cuda-toolkit (12 or later)"
    NEEDS kernsel_gpu_FOUND KERNSEL_HIP_INCLUDE CUDAToolkit_FOUND
    LINKS kernsel::gpu ${kernsel_cuda_runtime}
    INCLUDES "${KERNSEL_HIP_INCLUDE}"
    DEFINITIONS __HIP_PLATFORM_NVIDIA__ "${kernsel_cuda_folder}")
  find_program(KERNSEL_HIP_COMPILER nvcc HINTS "${CUDAToolkit_BIN_DIR}")
elseif(KERNSEL_HIP_PLATFORM STREQUAL "amd")
  find_library(KERNSEL_HIP_LIBRARY amdhip64
               HINTS ${kernsel_hip_hints} PATHS /opt/rocm PATH_SUFFIXES lib)
  if(TARGET hip::host)
    kernsel_component(hip
      PACKAGES libamdhip64-dev
      NEEDS kernsel_gpu_FOUND
      LINKS kernsel::gpu hip::host)
  else()
    kernsel_component(hip
      PACKAGES libamdhip64-dev
      NEEDS kernsel_gpu_FOUND KERNSEL_HIP_INCLUDE KERNSEL_HIP_LIBRARY
      LINKS kernsel::gpu "${KERNSEL_HIP_LIBRARY}"
      INCLUDES "${KERNSEL_HIP_INCLUDE}"
      DEFINITIONS __HIP_PLATFORM_AMD__)
  endif()
  if(CMAKE_HIP_COMPILER)
    set(KERNSEL_HIP_COMPILER "${CMAKE_HIP_COMPILER}" CACHE STRING "The compiler of kernsel_add_kernels")
  endif()
  find_program(KERNSEL_HIP_COMPILER hipcc HINTS ${kernsel_hip_hints} PATHS /opt/rocm PATH_SUFFIXES bin)
else()
  message(FATAL_ERROR "KERNSEL_HIP_PLATFORM is '${KERNSEL_HIP_PLATFORM}', and must be amd or nvidia")
endif()
