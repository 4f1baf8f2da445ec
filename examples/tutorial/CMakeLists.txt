cmake_minimum_required(VERSION 3.22)
project(row_sums LANGUAGES CXX DESCRIPTION "The code of kernsel's tutorial")

find_package(kernsel REQUIRED COMPONENTS hip tune)

add_library(row_sums STATIC)
kernsel_add_kernels(row_sums row_sums.hip)

add_executable(tune tune.cpp)
target_link_libraries(tune PRIVATE row_sums kernsel::hip kernsel::tune)

set(TIMINGS "${PROJECT_SOURCE_DIR}/row_sums_h100.csv.gz" CACHE FILEPATH "A timing table or a results store")
add_custom_command(OUTPUT row_sums.kernsel DEPENDS "${TIMINGS}" VERBATIM
  COMMAND kernsel::tool learn "${TIMINGS}" --keep 4 -o row_sums.kernsel)

add_executable(app app.cpp)
target_link_libraries(app PRIVATE row_sums kernsel::hip)
kernsel_embed_library(app row_sums_library "${PROJECT_BINARY_DIR}/row_sums.kernsel")
