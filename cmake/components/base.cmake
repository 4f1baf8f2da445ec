find_package(fmt 8 QUIET)
find_package(tl-expected QUIET)
find_package(Threads QUIET)
if(KERNSEL_FMT_HEADER_ONLY)
  set(kernsel_fmt fmt::fmt-header-only)
else()
  set(kernsel_fmt fmt::fmt)
endif()
kernsel_component(kernsel
  PACKAGES libfmt-dev libexpected-dev
  NEEDS fmt_FOUND tl-expected_FOUND Threads_FOUND
  LINKS ${kernsel_fmt} tl::expected Threads::Threads ${CMAKE_DL_LIBS}
  INCLUDES "${kernsel_INCLUDE_DIR}"
  BODIES knobs/detail/*+dispatch/detail/* tree/detail/* gemm/detail/* search/detail/*)
if(TARGET kernsel_kernsel_bodies)
  # Unoptimised, a search's model would take longer than the kernels.
  set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/kernsel_bodies/search__bodies.cpp" PROPERTIES
    COMPILE_OPTIONS $<$<NOT:$<CONFIG:Release>>:-O2>)
endif()
