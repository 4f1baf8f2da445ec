kernsel_add_tests(gpu_tables LINKS ZLIB::ZLIB kernsel::kernsel)
kernsel_uses_tool(gpu_tables_tests)
