enable_language(C)
add_library(faulty_plugin MODULE faulty_plugin.c)
add_library(few_rows MODULE "${PROJECT_SOURCE_DIR}/examples/plugin/few_rows.c")
foreach(plugin faulty_plugin few_rows)
  target_link_libraries(${plugin} PRIVATE kernsel::plugin ${CMAKE_DL_LIBS})
  target_compile_options(${plugin} PRIVATE -Wall -Wextra -Wpedantic -Wconversion)
  set_target_properties(${plugin} PROPERTIES C_STANDARD 99 NO_SYSTEM_FROM_IMPORTED ON)
endforeach()

kernsel_add_tests(policy LINKS kernsel::formats)
kernsel_uses_tool(policy_tests)
add_dependencies(policy_tests faulty_plugin few_rows)
target_compile_definitions(policy_tests PRIVATE
  FAULTY_PLUGIN="$<TARGET_FILE:faulty_plugin>" EXAMPLE_PLUGIN="$<TARGET_FILE:few_rows>")

if(KERNSEL_INSTALL)
  add_test(NAME Plugins.TheExampleBuildsOutsideTheCheckoutAgainstTheInstalledPackage
    COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/installed_plugin.sh" "${CMAKE_COMMAND}"
            "${PROJECT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}")
endif()
