if(TARGET kernsel::hip AND KERNSEL_HIP_COMPILER)
  # It takes minutes to compile, so it is built only when asked for by name.
  add_executable(tuner_benchmark EXCLUDE_FROM_ALL)
  target_link_libraries(tuner_benchmark PRIVATE kernsel::tune)
  kernsel_add_kernels(tuner_benchmark tuner_benchmark.hip)
endif()
