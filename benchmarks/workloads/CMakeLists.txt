kernsel_add_program(read_speed SOURCES read_speed.cpp LINKS kernsel::formats)
