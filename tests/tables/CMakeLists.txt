kernsel_add_tests(tables LINKS kernsel::formats)
