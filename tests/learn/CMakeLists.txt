kernsel_add_tests(learn LINKS kernsel::learn kernsel::tune kernsel::formats)
kernsel_uses_tool(learn_tests)
