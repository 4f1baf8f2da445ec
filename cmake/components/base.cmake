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
  BODIES knobs/detail/* dispatch/detail/* tree/detail/* gemm/detail/* search/detail/*)
