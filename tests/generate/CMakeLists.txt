enable_language(C)
find_package(Python3 3.9 REQUIRED)
kernsel_add_tests(generate LINKS kernsel::generate kernsel::learn kernsel::results kernsel::tensile)
kernsel_uses_tool(generate_tests)
target_compile_definitions(generate_tests PRIVATE
  C_COMPILER="${CMAKE_C_COMPILER}" CXX_COMPILER="${CMAKE_CXX_COMPILER}" PYTHON="${Python3_EXECUTABLE}")
