kernsel_add_tests(tree)
