# A project of someone else's that compiles kernsel's bodies once.
cmake_minimum_required(VERSION 3.22)
project(compiled LANGUAGES CXX)

find_package(kernsel REQUIRED COMPONENTS compiled json)

add_executable(consumer ../consumer/main.cpp)
target_link_libraries(consumer PRIVATE kernsel::json kernsel::compiled)
kernsel_embed_library(consumer shipped_library ../../samples/library_v1.kernsel)

# One of its files is left in the other mode.
file(CONFIGURE OUTPUT other.cpp CONTENT "#include <kernsel/core/error.hpp>\n")
file(CONFIGURE OUTPUT mixed.cpp CONTENT "#include <kernsel/core/error.hpp>\nint main() {}\n")
add_library(other_mode OBJECT "${PROJECT_BINARY_DIR}/other.cpp")
target_link_libraries(other_mode PRIVATE kernsel::kernsel)
add_executable(mixed EXCLUDE_FROM_ALL "${PROJECT_BINARY_DIR}/mixed.cpp" $<TARGET_OBJECTS:other_mode>)
target_link_libraries(mixed PRIVATE kernsel::compiled)

# A library that exports itself names kernsel's targets, and none of this machine's paths.
add_library(exported INTERFACE)
target_link_libraries(exported INTERFACE kernsel::json kernsel::compiled)
install(TARGETS exported EXPORT exported)
export(EXPORT exported FILE exported.cmake)
