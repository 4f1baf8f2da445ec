# A policy plugin in C. Build it against an installed kernsel:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
#   kernsel policies --plugin build
cmake_minimum_required(VERSION 3.22)
project(few_rows_policy LANGUAGES C)

find_package(kernsel REQUIRED COMPONENTS plugin)

add_library(few_rows MODULE few_rows.c)
target_link_libraries(few_rows PRIVATE kernsel::plugin)
set_target_properties(few_rows PROPERTIES C_STANDARD 99 C_VISIBILITY_PRESET hidden)
