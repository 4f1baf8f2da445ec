kernsel_component(autotune
  PACKAGES "libsqlite3-dev (3.31 or later)"
  NEEDS kernsel_tune_FOUND kernsel_learn_FOUND
  LINKS kernsel::tune kernsel::learn
  BODIES plan/detail/autotune)
if(TARGET kernsel_autotune_bodies)
  # Unoptimised, planning would take the time that is meant for timing.
  target_compile_options(kernsel_autotune_bodies PRIVATE $<$<NOT:$<CONFIG:Release>>:-O2>)
endif()

# kernsel_add_autotune(NAME SOURCES file... [LINKS target...] PROBLEMS file LIBRARY file
#                      [OPTIONS flag...])
# Adds the program NAME, whose main calls kernsel::autotune_main, and the target NAME_run, which
# tunes PROBLEMS on this machine and writes LIBRARY. No other target runs it, since a build machine
# may have no GPU. Its results store lies in the build folder, so a second run goes on from the first.
function(kernsel_add_autotune name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PROBLEMS;LIBRARY" "SOURCES;LINKS;OPTIONS")
  if(NOT arg_SOURCES OR NOT arg_PROBLEMS OR NOT arg_LIBRARY OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "kernsel_add_autotune(${name}) takes SOURCES, PROBLEMS and LIBRARY, and LINKS and OPTIONS if wanted")
  endif()
  kernsel_require(autotune workload)
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE kernsel::autotune kernsel::workload ${arg_LINKS})
  add_custom_target(${name}_run
    COMMAND ${name} "${arg_PROBLEMS}" -o "${arg_LIBRARY}"
            --store "${CMAKE_CURRENT_BINARY_DIR}/${name}.db" ${arg_OPTIONS}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" USES_TERMINAL VERBATIM)
endfunction()
