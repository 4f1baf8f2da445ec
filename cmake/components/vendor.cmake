# kernsel::hipblaslt, kernsel::rocblas and kernsel::cublaslt: each vendor's library as an engine.
# KERNSEL_<NAME>_INCLUDE and KERNSEL_<NAME>_LIBRARY name another copy than the one that is found.

macro(kernsel_find_rocm_library name NAME header package)
  find_path(KERNSEL_${NAME}_INCLUDE ${header}
            HINTS "${KERNSEL_HIP_INCLUDE}" ${kernsel_hip_hints} PATHS /opt/rocm PATH_SUFFIXES include)
  find_library(KERNSEL_${NAME}_LIBRARY ${name} HINTS ${kernsel_hip_hints} PATHS /opt/rocm PATH_SUFFIXES lib)
  string(COMPARE EQUAL "${KERNSEL_HIP_PLATFORM}" amd kernsel_hip_is_for_amd)
  # The engines use calls and numbers that ROCm 7 brought.
  set(kernsel_hip_is_7_or_later FALSE)
  if(EXISTS "${KERNSEL_HIP_INCLUDE}/hip/hip_version.h")
    file(STRINGS "${KERNSEL_HIP_INCLUDE}/hip/hip_version.h" kernsel_hip_is_7_or_later
         REGEX "HIP_VERSION_MAJOR +([7-9]|[1-9][0-9])")
  endif()
  kernsel_component(${name}
    PACKAGES "${package} (7.1 or later)"
    NEEDS kernsel_hip_is_for_amd KERNSEL_${NAME}_INCLUDE KERNSEL_${NAME}_LIBRARY kernsel_hip_is_7_or_later
    LINKS kernsel::hip "${KERNSEL_${NAME}_LIBRARY}"
    INCLUDES "${KERNSEL_${NAME}_INCLUDE}")
endmacro()

macro(kernsel_find_hipblaslt)
  kernsel_find_rocm_library(hipblaslt HIPBLASLT hipblaslt/hipblaslt-ext.hpp libhipblaslt-dev)
endmacro()

macro(kernsel_find_rocblas)
  kernsel_find_rocm_library(rocblas ROCBLAS rocblas/rocblas.h librocblas-dev)
endmacro()

# It serves CUDA and HIP's NVIDIA platform alike.
macro(kernsel_find_cublaslt)
  kernsel_find_cuda_toolkit()
  find_path(KERNSEL_CUBLASLT_INCLUDE cublasLt.h HINTS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH)
  find_library(KERNSEL_CUBLASLT_LIBRARY cublasLt HINTS "${CUDAToolkit_LIBRARY_DIR}")
  kernsel_component(cublaslt
    PACKAGES "nvidia-cuda-toolkit (12 or later)"
    NEEDS CUDAToolkit_FOUND KERNSEL_CUBLASLT_INCLUDE KERNSEL_CUBLASLT_LIBRARY
    LINKS kernsel::gpu ${kernsel_cuda_runtime} "${KERNSEL_CUBLASLT_LIBRARY}"
    INCLUDES "${KERNSEL_CUBLASLT_INCLUDE}"
    DEFINITIONS "${kernsel_cuda_folder}")
endmacro()

kernsel_find_on_request(hipblaslt AFTER hip)
kernsel_find_on_request(rocblas AFTER hip)
kernsel_find_on_request(cublaslt AFTER gpu)
