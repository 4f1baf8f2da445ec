if(TARGET kernsel::hip AND TARGET kernsel::tune)
  kernsel_add_program(compare_benchmark SOURCES compare_benchmark.cpp LINKS kernsel::hip kernsel::tune)
  target_include_directories(compare_benchmark PRIVATE "${PROJECT_SOURCE_DIR}/tests")
endif()
