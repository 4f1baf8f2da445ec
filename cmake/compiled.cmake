# kernsel::compiled: the bodies of kernsel's functions are compiled once, in the user's project and
# with its compiler, into one archive for each component.

# For kernsel_component, whose arguments it reads.
function(kernsel_add_bodies name)
  set(archive kernsel_${name}_bodies)
  add_library(${archive} STATIC EXCLUDE_FROM_ALL)
  foreach(pattern IN LISTS arg_BODIES)
    file(GLOB headers RELATIVE "${kernsel_INCLUDE_DIR}" ${kernsel_glob_again}
         "${kernsel_INCLUDE_DIR}/kernsel/${pattern}_body.hpp")
    list(TRANSFORM headers REPLACE ".+" "#include <\\0>\n")
    list(JOIN headers "" text)
    string(REGEX REPLACE "(/detail)?[/*]+" "_" source "${pattern}_bodies.cpp")
    set(source "${CMAKE_CURRENT_BINARY_DIR}/kernsel_bodies/${source}")
    file(CONFIGURE OUTPUT "${source}" CONTENT "${text}")
    target_sources(${archive} PRIVATE "${source}")
  endforeach()
  target_compile_features(${archive} PRIVATE cxx_std_17)
  target_link_libraries(${archive} PRIVATE ${arg_LINKS})
  target_include_directories(${archive} PRIVATE ${arg_INCLUDES})
  target_compile_definitions(${archive} PRIVATE ${arg_DEFINITIONS} KERNSEL_DETAIL_COMPILED)
  set_target_properties(${archive} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)
  set_property(TARGET kernsel::compiled APPEND PROPERTY KERNSEL_COMPONENTS ${name})
endfunction()

# Each component brings its own archive, so a program builds and links only those that it uses. A
# project that never names kernsel::compiled builds none.
function(kernsel_link_bodies)
  set(is_used FALSE)
  kernsel_find_use(compiled "${CMAKE_SOURCE_DIR}" is_used)
  get_target_property(components kernsel::compiled KERNSEL_COMPONENTS)
  if(is_used AND components)
    foreach(name IN LISTS components)
      set_property(TARGET kernsel::${name} APPEND PROPERTY INTERFACE_LINK_LIBRARIES kernsel_${name}_bodies)
    endforeach()
  endif()
endfunction()

set(kernsel_compiled_FOUND TRUE)
if(NOT TARGET kernsel::compiled)
  add_library(kernsel::compiled INTERFACE IMPORTED GLOBAL)
  target_compile_definitions(kernsel::compiled INTERFACE KERNSEL_DETAIL_COMPILED)
  target_link_libraries(kernsel::compiled INTERFACE kernsel::kernsel)
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL kernsel_link_bodies)
endif()
