kernsel_add_tests(compare LINKS kernsel::tune)
