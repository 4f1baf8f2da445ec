if(kernsel_mpi_FOUND)
  kernsel_add_program(tune_job SOURCES tune_job.cpp LINKS kernsel::mpi)
  if(KERNSEL_BUILD_TESTS)
    add_test(NAME example.tune_job
             COMMAND "${PROJECT_SOURCE_DIR}/tests/search/mpirun-here" -n 2 $<TARGET_FILE:tune_job> tuning)
  endif()
endif()
