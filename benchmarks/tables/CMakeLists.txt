kernsel_add_program(tables_benchmark SOURCES main.cpp)
kernsel_add_program(threads_benchmark SOURCES threads.cpp)
