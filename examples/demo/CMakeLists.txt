kernsel_require(autotune)
kernsel_add_program(kernsel_demo SOURCES main.cpp engines.cpp LINKS kernsel::autotune)

# The demo runs where it is built, and unoptimised kernels would not be worth tuning.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-march=native KERNSEL_HAS_MARCH_NATIVE)
set_source_files_properties(engines.cpp PROPERTIES
  COMPILE_OPTIONS "-O3;-ffp-contract=fast;$<$<BOOL:${KERNSEL_HAS_MARCH_NATIVE}>:-march=native>")
