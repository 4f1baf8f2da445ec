kernsel_add_tests(knobs)
