cmake_minimum_required(VERSION 3.22)
project(row_sums LANGUAGES CXX DESCRIPTION "The code of kernsel's tutorial")

find_package(kernsel REQUIRED COMPONENTS hip autotune compiled)
link_libraries(kernsel::hip kernsel::compiled)

add_library(row_sums STATIC)
kernsel_add_kernels(row_sums row_sums.hip)

add_executable(tune tune.cpp)
target_link_libraries(tune PRIVATE row_sums kernsel::autotune)

add_executable(app app.cpp)
target_link_libraries(app PRIVATE row_sums)
