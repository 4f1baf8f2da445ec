# What kernsel::hip and kernsel::cuda share. It needs neither toolkit.
kernsel_component(gpu
  PACKAGES libfmt-dev libexpected-dev
  NEEDS kernsel_kernsel_FOUND
  LINKS kernsel::kernsel
  BODIES runtime/detail/gpu_runtime runtime/detail/rtc_program)

# Sets kernsel_cuda_runtime and kernsel_cuda_folder, for both platforms on an NVIDIA GPU.
macro(kernsel_find_cuda_toolkit)
  find_package(CUDAToolkit 12 QUIET)
  # Two copies of CUDA's runtime would not see each other's errors, so this follows CMake's choice.
  string(TOLOWER "${CMAKE_CUDA_RUNTIME_LIBRARY}" kernsel_cuda_runtime)
  if(kernsel_cuda_runtime STREQUAL "shared")
    set(kernsel_cuda_runtime CUDA::cudart)
  else()
    set(kernsel_cuda_runtime CUDA::cudart_static)
  endif()
  # NVRTC is looked for there at run time.
  set(kernsel_cuda_folder "KERNSEL_DETAIL_CUDA_FOLDER=\"${CUDAToolkit_LIBRARY_DIR}\"")
endmacro()
