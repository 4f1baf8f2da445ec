kernsel_require(formats tune learn generate)
find_package(CLI11 REQUIRED)

# CLI11 is slow to optimise, and reads a few words.
add_library(kernsel_main OBJECT main.cpp)
target_link_libraries(kernsel_main PRIVATE kernsel::compiled CLI11::CLI11)
target_compile_options(kernsel_main PRIVATE ${KERNSEL_WARNINGS} -O0)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
kernsel_add_program(kernsel_tool SOURCES ${sources}
                    LINKS kernsel::formats kernsel::tune kernsel::learn kernsel::generate kernsel_main)
target_include_directories(kernsel_tool PRIVATE .)
set_target_properties(kernsel_tool PROPERTIES
  OUTPUT_NAME kernsel RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_executable(kernsel::tool ALIAS kernsel_tool)


# The commands share most of their headers, so two large files compile far faster than many small.
set_target_properties(kernsel_tool PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP libraries)
set_source_files_properties(evaluate.cpp learn.cpp policies.cpp replay_table.cpp results.cpp results_edits.cpp
                            PROPERTIES UNITY_GROUP measurements)

add_subdirectory(vendor)
