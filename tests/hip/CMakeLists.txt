# The test defines HIP's functions itself, so it takes the headers and leaves the library.
if(kernsel_hip_FOUND AND KERNSEL_HIP_PLATFORM STREQUAL "amd")
  kernsel_add_tests(hip LINKS kernsel::gpu)
  target_include_directories(hip_tests SYSTEM PRIVATE "${KERNSEL_HIP_INCLUDE}")
  target_compile_definitions(hip_tests PRIVATE __HIP_PLATFORM_AMD__)
endif()
