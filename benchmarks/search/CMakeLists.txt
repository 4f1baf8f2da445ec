kernsel_add_program(search_benchmark SOURCES search_benchmark.cpp LINKS kernsel::tune)
