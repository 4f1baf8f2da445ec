kernsel_add_tests(hipblaslt LINKS kernsel::formats)
kernsel_uses_tool(hipblaslt_tests)
