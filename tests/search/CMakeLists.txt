kernsel_add_tests(search LINKS kernsel::tune)
