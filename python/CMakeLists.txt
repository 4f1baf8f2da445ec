# The extension kernsel._native, and the install component `python`, which is all of the package but
# its Python files.
kernsel_require(formats autotune gpu)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
             OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(kernsel_python STABLE_ABI NB_SUPPRESS_WARNINGS
  native/library.cpp native/module.cpp native/ranking.cpp native/runtime.cpp native/store.cpp
  native/tuning.cpp)
target_link_libraries(kernsel_python PRIVATE
  kernsel::formats kernsel::autotune kernsel::gpu kernsel::compiled)
target_compile_options(kernsel_python PRIVATE ${KERNSEL_WARNINGS})
# The process may hold another build of kernsel. An RPATH, unlike a RUNPATH, also serves the
# libraries' own needs.
target_link_options(kernsel_python PRIVATE LINKER:--exclude-libs,ALL LINKER:--disable-new-dtags)
set_target_properties(kernsel_python PROPERTIES
  OUTPUT_NAME _native UNITY_BUILD ON INSTALL_RPATH "$ORIGIN/lib")

install(TARGETS kernsel_python kernsel_tool
  LIBRARY DESTINATION kernsel COMPONENT python EXCLUDE_FROM_ALL
  RUNTIME DESTINATION kernsel/bin COMPONENT python EXCLUDE_FROM_ALL)
# Every library goes into the wheel but those that any Linux has. A wheel cannot hold links, so each
# is copied to the name by which it is loaded.
install(CODE [[
  file(GET_RUNTIME_DEPENDENCIES RESOLVED_DEPENDENCIES_VAR libraries
    MODULES "$<TARGET_FILE:kernsel_python>" EXECUTABLES "$<TARGET_FILE:kernsel_tool>"
    PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|z|pthread|gcc_s|stdc\\+\\+)\\.so")
  foreach(library IN LISTS libraries)
    get_filename_component(name "${library}" NAME)
    file(REAL_PATH "${library}" library)
    file(INSTALL "${library}" DESTINATION "${CMAKE_INSTALL_PREFIX}/kernsel/lib" RENAME "${name}")
  endforeach()
]] COMPONENT python EXCLUDE_FROM_ALL)
