kernsel_add_tests(gpu_tables LINKS kernsel::formats)
