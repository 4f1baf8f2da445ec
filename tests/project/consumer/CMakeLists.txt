# A project of someone else's. ROUTE says how it gets kernsel.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(ROUTE STREQUAL "add_subdirectory")
  add_subdirectory("${KERNSEL}" kernsel)
elseif(ROUTE STREQUAL "FetchContent")
  include(FetchContent)
  FetchContent_Declare(kernsel GIT_REPOSITORY "file://${KERNSEL}" GIT_TAG main)
  FetchContent_MakeAvailable(kernsel)
else()
  find_package(kernsel 0.1 REQUIRED PATHS "${KERNSEL}" NO_DEFAULT_PATH)
endif()

set(SOURCE main.cpp CACHE STRING "main.cpp or smoke.cpp")
add_executable(consumer ${SOURCE})
target_link_libraries(consumer PRIVATE kernsel::kernsel)
target_compile_options(consumer PRIVATE -fno-exceptions)
kernsel_embed_library(consumer shipped_library "shipped library.kernsel")
