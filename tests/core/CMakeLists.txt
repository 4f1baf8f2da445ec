kernsel_add_tests(core)
