kernsel_add_tests(dispatch)
