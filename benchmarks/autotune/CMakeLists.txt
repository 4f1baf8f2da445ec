if(TARGET kernsel::hip AND KERNSEL_HIP_COMPILER AND TARGET kernsel::autotune)
  kernsel_add_program(autotune_benchmark SOURCES main.cpp LINKS kernsel::hip kernsel::autotune)
  kernsel_add_kernels(autotune_benchmark kernels.hip)
endif()
