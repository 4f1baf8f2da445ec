kernsel_add_tests(tuner LINKS kernsel::tune)
