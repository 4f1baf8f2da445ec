# Defines kernsel::kernsel, and each other component whose dependencies are present. The source
# tree and the installed package share this file, and set kernsel_INCLUDE_DIR first.

option(KERNSEL_FMT_HEADER_ONLY "Use fmt without linking it, at some seconds for each file" OFF)

# kernsel_component(NAME PACKAGES debian... NEEDS variable... LINKS target... INCLUDES folder...
#                   DEFINITIONS definition...)
# Defines kernsel::NAME if every variable in NEEDS is true, and otherwise records what to install.
function(kernsel_component name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PACKAGES;NEEDS;LINKS;INCLUDES;DEFINITIONS")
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
endfunction()

function(kernsel_require)
  foreach(name IN LISTS ARGN)
    if(NOT kernsel_${name}_FOUND)
      message(FATAL_ERROR "${kernsel_${name}_MISSING}")
    endif()
  endforeach()
endfunction()

file(GLOB kernsel_component_files CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/components/*.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/base.cmake")
foreach(kernsel_component_file IN LISTS kernsel_component_files)
  include("${kernsel_component_file}")
endforeach()
include("${CMAKE_CURRENT_LIST_DIR}/embed.cmake")
