kernsel_add_tests(reports LINKS kernsel::formats kernsel::tune)
kernsel_uses_tool(reports_tests)
