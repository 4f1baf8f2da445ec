kernsel_add_tests(search LINKS kernsel::tune kernsel::formats)
kernsel_uses_tool(search_tests)

if(kernsel_mpi_FOUND)
  kernsel_add_program(simulated_job SOURCES simulated_job.cpp LINKS kernsel::mpi kernsel::autotune)
  add_dependencies(search_tests simulated_job)
  target_compile_definitions(search_tests PRIVATE KERNSEL_SIMULATED_JOB="$<TARGET_FILE:simulated_job>")
endif()
