kernsel_add_tests(search LINKS kernsel::tune kernsel::formats)
kernsel_uses_tool(search_tests)
