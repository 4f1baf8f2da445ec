# kernsel::cuda gives host code CUDA's headers and runtime. Looking for the toolkit runs nvcc.
macro(kernsel_find_cuda)
  kernsel_find_cuda_toolkit()
  kernsel_component(cuda
    PACKAGES "nvidia-cuda-toolkit (12 or later)"
    NEEDS CUDAToolkit_FOUND
    LINKS kernsel::gpu ${kernsel_cuda_runtime}
    DEFINITIONS "${kernsel_cuda_folder}")
endmacro()

kernsel_find_on_request(cuda AFTER gpu)
