# What the two GPU libraries share: the way from kernels to a tuned library.
include_guard(GLOBAL)

# gpu_library(NAME KERNELS file... [LINKS target...] SHIPPED file SECONDS budget)
#
#   NAME            the library to ship: engines, dispatcher and the embedded NAME.kernsel
#   NAME.kernsel    at first a copy of SHIPPED
#   NAME_tune_run   tunes on this machine's GPU and replaces NAME.kernsel, for the next build
#   NAME_check      every solution against the reference
#   NAME_binding    NAME as a shared object, for the benchmark
function(gpu_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SHIPPED;SECONDS" "KERNELS;LINKS")
  set(common "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  if(KERNSEL_HIP_PLATFORM STREQUAL "nvidia")
    list(APPEND KERNSEL_HIP_FLAGS --expt-relaxed-constexpr)
  endif()

  add_library(${name}_headers INTERFACE)
  target_include_directories(${name}_headers INTERFACE include src "${common}")
  target_link_libraries(${name}_headers INTERFACE kernsel::hip kernsel::compiled ${arg_LINKS})

  add_library(${name}_kernels STATIC)
  target_link_libraries(${name}_kernels PUBLIC ${name}_headers)
  kernsel_add_kernels(${name}_kernels ${arg_KERNELS})

  add_library(${name}_engines OBJECT src/engines.cpp)
  target_link_libraries(${name}_engines PUBLIC ${name}_headers)

  add_library(${name}_cases OBJECT check/check.cpp)
  target_link_libraries(${name}_cases PUBLIC ${name}_headers)
  set(check_kernels check/reference.hip "${common}/verify.hip")
  add_executable(${name}_check)
  target_link_libraries(${name}_check PRIVATE ${name}_cases ${name}_engines ${name}_kernels)
  kernsel_add_kernels(${name}_check ${check_kernels})
  if(KERNSEL_HIP_PLATFORM STREQUAL "amd" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU"
     AND NOT CMAKE_HIP_COMPILER_LOADED)
    gpu_emulated_checks(${name} ${arg_KERNELS} ${check_kernels})
  endif()

  set(tuned "${CMAKE_CURRENT_BINARY_DIR}/${name}.kernsel")
  cmake_path(ABSOLUTE_PATH arg_SHIPPED)
  add_custom_command(OUTPUT "${tuned}" DEPENDS "${arg_SHIPPED}"
    COMMAND "${CMAKE_COMMAND}" -E copy "${arg_SHIPPED}" "${tuned}" VERBATIM)
  add_custom_target(${name}_shipped DEPENDS "${tuned}")

  kernsel_add_autotune(${name}_tune SOURCES tune/tune.cpp LINKS ${name}_engines ${name}_kernels
    PROBLEMS data/tuned.csv LIBRARY "${tuned}" OPTIONS --seconds ${arg_SECONDS})
  # A copy that was still to be made would undo the tuning.
  add_dependencies(${name}_tune_run ${name}_shipped)

  add_library(${name} STATIC src/handle.cpp)
  kernsel_embed_library(${name} ${name}_library "${tuned}")
  add_dependencies(${name} ${name}_shipped)
  target_include_directories(${name} PUBLIC include "${common}")
  target_link_libraries(${name} PUBLIC kernsel::hip kernsel::compiled
                                PRIVATE ${name}_engines ${name}_kernels)

  add_library(${name}_binding MODULE benchmark/binding.cpp)
  target_link_libraries(${name}_binding PRIVATE ${name} ${name}_headers)
endfunction()

# NAME_check_wave32 and NAME_check_wave64 run the kernels on the CPU. They are built on request.
function(gpu_emulated_checks name)
  set(emulator "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/emulator")
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX)
  foreach(wave 32 64)
    set(target ${name}_check_wave${wave})
    add_executable(${target} EXCLUDE_FROM_ALL ${ARGN} "${emulator}/threads.cpp" "${emulator}/runtime.cpp")
    target_include_directories(${target} BEFORE PRIVATE "${emulator}")
    target_compile_definitions(${target} PRIVATE EMULATED_WAVE=${wave})
    target_compile_options(${target} PRIVATE -O1 -march=native -fno-strict-aliasing -fcf-protection=none)
    target_link_libraries(${target} PRIVATE ${name}_cases ${name}_engines)
  endforeach()
endfunction()
