include("${CMAKE_CURRENT_LIST_DIR}/architectures.cmake")
set(KERNSEL_HIP_FLAGS "" CACHE STRING "A list of further options for kernsel_add_kernels")

# kernsel_add_kernels(TARGET file...) compiles HIP sources into the target, whose other sources keep
# the project's own compiler. Call it in the folder that defines the target.
function(kernsel_add_kernels target)
  if(NOT TARGET kernsel::hip)
    message(FATAL_ERROR "${target} needs kernsel::hip: install HIP (libamdhip64-dev), or set ROCM_PATH")
  endif()
  target_link_libraries(${target} PRIVATE kernsel::hip)
  kernsel_choose_architectures(${target} architectures)
  if(NOT CMAKE_HIP_COMPILER_LOADED)
    kernsel_compile_kernels(${target} "${architectures}" ${ARGN})
    return()
  endif()
  if(KERNSEL_HIP_PLATFORM STREQUAL "nvidia")
    list(TRANSFORM architectures REPLACE "^sm_" "")
  endif()
  target_sources(${target} PRIVATE ${ARGN})
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE HIP)
  set_target_properties(${target} PROPERTIES HIP_ARCHITECTURES "${architectures}"
                                             POSITION_INDEPENDENT_CODE ON)
  target_compile_features(${target} PRIVATE hip_std_17)
  # With no build type CMake does not optimise, and nobody wants to time such a kernel.
  foreach(option IN ITEMS "$<$<CONFIG:>:-O3>" ${KERNSEL_HIP_FLAGS})
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:HIP>:${option}>")
  endforeach()
endfunction()

# The options of each build type, as CMake's HIP language would give them.
function(kernsel_build_type_options result)
  set(usual_DEBUG "-O1 -g")
  set(usual_RELEASE "-O3 -DNDEBUG")
  set(usual_RELWITHDEBINFO "-O2 -g -DNDEBUG")
  set(usual_MINSIZEREL "-O2 -DNDEBUG")
  separate_arguments(options NATIVE_COMMAND "-O3 ${CMAKE_HIP_FLAGS_INIT} ${CMAKE_HIP_FLAGS}")
  foreach(type IN LISTS CMAKE_CONFIGURATION_TYPES CMAKE_BUILD_TYPE)
    string(TOUPPER "${type}" name)
    if(DEFINED CMAKE_HIP_FLAGS_${name})
      set(usual_${name} "${CMAKE_HIP_FLAGS_${name}}")
    endif()
    separate_arguments(own NATIVE_COMMAND "${usual_${name}}")
    list(TRANSFORM own REPLACE ".+" "$<$<CONFIG:${type}>:\\0>")
    list(APPEND options ${own})
  endforeach()
  set(${result} "${options}" PARENT_SCOPE)
endfunction()

# For a project that has not enabled the HIP language, which older releases of CMake cannot do with
# a distribution's HIP or on NVIDIA's platform.
function(kernsel_compile_kernels target architectures)
  if(NOT KERNSEL_HIP_COMPILER)
    message(FATAL_ERROR "${target} needs hipcc, or nvcc on NVIDIA's platform: set KERNSEL_HIP_COMPILER")
  endif()
  kernsel_build_type_options(options)
  set(own "$<FILTER:$<TARGET_PROPERTY:${target},COMPILE_OPTIONS>,EXCLUDE,^SHELL:>")
  if(KERNSEL_HIP_PLATFORM STREQUAL "nvidia")
    list(TRANSFORM architectures REPLACE "^(sm_)?([0-9]+[a-z]?).*$" "-gencode=arch=compute_\\2,code=sm_\\2")
    # nvcc's own options are long ones, and it warns about a second -O. Its generated host code
    # would not pass a project's warnings.
    set(for_host "$<FILTER:${own},EXCLUDE,^(--|-[DUW]|-pedantic)>")
    list(TRANSFORM options REPLACE "(^|:)-O" "\\1-Xcompiler=-O")
    list(APPEND options ${architectures} -x cu -Xcompiler=-fPIC "$<FILTER:${own},INCLUDE,^(--|-[DU])>"
         "$<$<BOOL:${for_host}>:-Xcompiler=$<JOIN:${for_host},$<COMMA>>>")
  else()
    list(TRANSFORM architectures PREPEND --offload-arch=)
    list(APPEND options ${architectures} -x hip -fPIC -Wno-unknown-warning-option "${own}")
  endif()
  # Naming /usr/include would put it ahead of the C++ library's own headers.
  if(NOT KERNSEL_HIP_INCLUDE STREQUAL "/usr/include")
    list(APPEND options -isystem "${KERNSEL_HIP_INCLUDE}")
  endif()
  set(launcher ${CMAKE_HIP_COMPILER_LAUNCHER})
  if(NOT launcher)
    set(launcher "$<TARGET_PROPERTY:${target},CXX_COMPILER_LAUNCHER>")
  endif()
  set(standard "$<TARGET_PROPERTY:${target},CXX_STANDARD>")
  set(standard "-std=c++$<IF:$<IN_LIST:${standard},20$<SEMICOLON>23>,20,17>")
  set(includes "$<FILTER:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>,EXCLUDE,^(/usr/include)?$>")
  set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source FILENAME name)
    string(SHA1 hash "${source}")
    string(SUBSTRING "${hash}" 0 8 hash)
    set(object "${CMAKE_CURRENT_BINARY_DIR}/${target}.${hash}.${name}.o")
    add_custom_command(OUTPUT "${object}"
      COMMAND ${launcher} "${KERNSEL_HIP_COMPILER}" "${standard}" ${options} ${KERNSEL_HIP_FLAGS}
              "$<$<BOOL:${includes}>:-I$<JOIN:${includes},;-I>>" "-D$<JOIN:${definitions},;-D>"
              -MD -MF "${object}.d" -c "${source}" -o "${object}"
      DEPENDS "${source}" DEPFILE "${object}.d" COMMAND_EXPAND_LISTS VERBATIM
      COMMENT "Compiling the kernels of ${name}")
    target_sources(${target} PRIVATE "${object}")
  endforeach()
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
endfunction()
