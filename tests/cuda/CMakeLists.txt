# What needs the toolkit and no GPU. tests/hip/runtime has the tests for a GPU.
if(TARGET kernsel::cuda AND TARGET kernsel::tune)
  kernsel_add_tests(cuda LINKS kernsel::cuda kernsel::tune)
  target_sources(cuda_tests PRIVATE ../api/cuda/forms.cpp)
endif()
