kernsel_add_program(tables_benchmark SOURCES main.cpp)
