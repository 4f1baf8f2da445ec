kernsel_add_tests(tree LINKS kernsel::formats)
