# How kernsel builds its own command, tests, examples and benchmarks.

kernsel_require(kernsel)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(KERNSEL_SHARED_DIR "${PROJECT_SOURCE_DIR}/../shared" CACHE PATH
    "Third-party data that some tests read; they are skipped without it")
set(KERNSEL_WARNINGS -Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow
    -Wold-style-cast -Wnon-virtual-dtor -Woverloaded-virtual -Wno-missing-field-initializers)

# Consumers see our headers as system headers; our own programs must get their warnings.
if(PROJECT_IS_TOP_LEVEL)
  set_target_properties(kernsel::kernsel PROPERTIES SYSTEM OFF IMPORTED_NO_SYSTEM ON)
  get_target_property(components kernsel::compiled KERNSEL_COMPONENTS)
  foreach(name IN LISTS components)
    target_compile_options(kernsel_${name}_bodies PRIVATE ${KERNSEL_WARNINGS})
    set_target_properties(kernsel_${name}_bodies PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
  endforeach()
  # These two are always optimised, and checking each of their sums would take minutes to compile.
  if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=address,undefined" AND TARGET kernsel_autotune_bodies)
    foreach(name learn autotune)
      target_compile_options(kernsel_${name}_bodies PRIVATE -fno-sanitize=undefined)
    endforeach()
  endif()
endif()

# kernsel_add_program(NAME [HEADER_ONLY] SOURCES file... LINKS target...)
function(kernsel_add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "HEADER_ONLY" "" "SOURCES;LINKS")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE kernsel::kernsel ${arg_LINKS})
  if(NOT arg_HEADER_ONLY)
    target_link_libraries(${name} PRIVATE kernsel::compiled)
  endif()
  target_compile_options(${name} PRIVATE ${KERNSEL_WARNINGS})
endfunction()

# kernsel_add_tests(NAME LINKS target...): one program from this folder's *_test.cpp. They are
# compiled as one file, since parsing the headers is most of the cost.
function(kernsel_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LINKS")
  find_package(GTest REQUIRED)
  file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
  kernsel_add_program(${name}_tests SOURCES ${sources}
                      LINKS GTest::gmock GTest::gtest_main ${arg_LINKS})
  target_include_directories(${name}_tests PRIVATE "${PROJECT_SOURCE_DIR}/tests"
                                                   "${PROJECT_SOURCE_DIR}/tools")
  target_compile_definitions(${name}_tests PRIVATE
    KERNSEL_SOURCE_DIR="${PROJECT_SOURCE_DIR}" KERNSEL_SHARED_DIR="${KERNSEL_SHARED_DIR}")
  set_target_properties(${name}_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  include(GoogleTest)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${name})
endfunction()

function(kernsel_add_folders parent)
  file(GLOB lists CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${parent}/*/CMakeLists.txt")
  foreach(list IN LISTS lists)
    get_filename_component(folder "${list}" DIRECTORY)
    add_subdirectory("${folder}" ${ARGN})
  endforeach()
endfunction()

function(kernsel_uses_tool target)
  add_dependencies(${target} kernsel_tool)
  target_compile_definitions(${target} PRIVATE KERNSEL_TOOL="$<TARGET_FILE:kernsel_tool>")
endfunction()
