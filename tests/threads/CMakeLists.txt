# Always built with ThreadSanitizer, in place of any sanitizer that the rest of the build has.
kernsel_add_program(threads_test HEADER_ONLY SOURCES threads_test.cpp)
target_compile_options(threads_test PRIVATE -g1 -fno-sanitize=all -fsanitize=thread)
target_link_options(threads_test PRIVATE -fno-sanitize=all -fsanitize=thread)

# Older sanitizer runtimes cannot start under the address randomisation of recent kernels.
execute_process(COMMAND setarch -R true RESULT_VARIABLE cannot_fix_addresses OUTPUT_QUIET ERROR_QUIET)
if(NOT cannot_fix_addresses)
  set(launcher setarch -R)
endif()
add_test(NAME Threads.SixteenDispatchTuneAndSwap COMMAND ${launcher} $<TARGET_FILE:threads_test>)
set_tests_properties(Threads.SixteenDispatchTuneAndSwap PROPERTIES LABELS threads)
