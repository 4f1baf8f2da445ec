kernsel_add_tests(core)
set_target_properties(core_tests PROPERTIES ENABLE_EXPORTS ON)
