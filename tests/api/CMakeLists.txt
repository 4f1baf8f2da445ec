# A user's program that names all that is public. What is released here is never edited, only added
# to. Sources.api checks that nothing public is missing from it.
kernsel_add_tests(api LINKS kernsel::autotune kernsel::formats kernsel::generate)
kernsel_uses_tool(api_tests)
foreach(component rtc mpi)
  if(TARGET kernsel::${component})
    string(TOUPPER ${component} name)
    target_link_libraries(api_tests PRIVATE kernsel::${component})
    target_compile_definitions(api_tests PRIVATE HAS_${name})
  endif()
endforeach()

enable_language(C)
add_library(plugin_v1 MODULE ../samples/plugin_v1.c)
target_compile_options(plugin_v1 PRIVATE -Wall -Wextra -Wpedantic -Wconversion)
set_target_properties(plugin_v1 PROPERTIES C_STANDARD 99)
add_dependencies(api_tests plugin_v1)
target_compile_definitions(api_tests PRIVATE PLUGIN_V1="$<TARGET_FILE:plugin_v1>")
