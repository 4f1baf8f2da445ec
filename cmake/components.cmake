# Defines kernsel::kernsel, and each other component whose dependencies are present. The source
# tree and the installed package share this file, and set kernsel_INCLUDE_DIR first.

option(KERNSEL_FMT_HEADER_ONLY "Use fmt without linking it, at some seconds for each file" OFF)

# kernsel_component(NAME PACKAGES debian... NEEDS variable... LINKS target... INCLUDES folder...
#                   DEFINITIONS definition... BODIES pattern...)
# Defines kernsel::NAME if every variable in NEEDS is true, and otherwise records what to install.
# Under kernsel::compiled, the headers that match one of BODIES are compiled as one file. A `+`
# joins patterns whose headers share most of their code.
function(kernsel_component name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PACKAGES;NEEDS;LINKS;INCLUDES;DEFINITIONS;BODIES")
  foreach(need IN LISTS arg_NEEDS)
    if(NOT ${need})
      list(JOIN arg_PACKAGES " " packages)
      set(kernsel_${name}_FOUND FALSE PARENT_SCOPE)
      set(kernsel_${name}_MISSING
          "kernsel::${name} is missing a dependency (${need}). Debian packages: ${packages}"
          PARENT_SCOPE)
      return()
    endif()
  endforeach()
  set(kernsel_${name}_FOUND TRUE PARENT_SCOPE)
  if(TARGET kernsel::${name})
    return()
  endif()
  add_library(kernsel::${name} INTERFACE IMPORTED GLOBAL)
  target_compile_features(kernsel::${name} INTERFACE cxx_std_17)
  target_link_libraries(kernsel::${name} INTERFACE ${arg_LINKS})
  target_include_directories(kernsel::${name} INTERFACE ${arg_INCLUDES})
  target_compile_definitions(kernsel::${name} INTERFACE ${arg_DEFINITIONS})
  if(arg_BODIES AND CMAKE_CXX_COMPILER_LOADED)
    kernsel_add_bodies(${name})
  endif()
endfunction()

function(kernsel_require)
  foreach(name IN LISTS ARGN)
    if(NOT kernsel_${name}_FOUND)
      message(FATAL_ERROR "${kernsel_${name}_MISSING}")
    endif()
  endforeach()
endfunction()

# Sets RESULT if a target in or under DIRECTORY links kernsel::NAME.
function(kernsel_find_use name directory result)
  get_property(built DIRECTORY "${directory}" PROPERTY BUILDSYSTEM_TARGETS)
  get_property(imported DIRECTORY "${directory}" PROPERTY IMPORTED_TARGETS)
  foreach(target IN LISTS built imported)
    if(TARGET ${target})
      get_target_property(own ${target} LINK_LIBRARIES)
      get_target_property(passed_on ${target} INTERFACE_LINK_LIBRARIES)
      if("${own};${passed_on}" MATCHES "kernsel::${name}")
        set(${result} TRUE PARENT_SCOPE)
        return()
      endif()
    endif()
  endforeach()
  get_property(children DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    kernsel_find_use(${name} "${child}" ${result})
  endforeach()
  set(${result} ${${result}} PARENT_SCOPE)
endfunction()

# For a component that is slow to look for, which the macro kernsel_find_NAME does. That waits until
# a project asks for the component or links it.
macro(kernsel_find_on_request name AFTER base)
  if(NOT kernsel_${base}_FOUND)
    set(kernsel_${name}_MISSING "${kernsel_${base}_MISSING}")
  elseif("${name}" IN_LIST kernsel_FIND_COMPONENTS)
    cmake_language(CALL kernsel_find_${name})
  else()
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL kernsel_find_if_linked ${name})
  endif()
endmacro()

function(kernsel_find_if_linked name)
  set(is_used FALSE)
  kernsel_find_use(${name} "${CMAKE_SOURCE_DIR}" is_used)
  if(is_used AND NOT TARGET kernsel::${name})
    cmake_language(CALL kernsel_find_${name})
    kernsel_require(${name})
  endif()
endfunction()

include("${CMAKE_CURRENT_LIST_DIR}/compiled.cmake")
# Each after those that it builds on.
foreach(kernsel_component_file base plugin gpu hip rtc cuda vendor results tune mpi learn autotune formats tensile generate)
  include("${CMAKE_CURRENT_LIST_DIR}/components/${kernsel_component_file}.cmake")
endforeach()
include("${CMAKE_CURRENT_LIST_DIR}/embed.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/kernels.cmake")
