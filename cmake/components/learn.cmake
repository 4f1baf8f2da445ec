kernsel_component(learn
  PACKAGES libfmt-dev libexpected-dev
  NEEDS kernsel_kernsel_FOUND
  LINKS kernsel::kernsel
  BODIES learn/detail/*+plan/detail/rep*)
if(TARGET kernsel_learn_bodies)
  # Unoptimised, training takes fifty times as long.
  target_compile_options(kernsel_learn_bodies PRIVATE $<$<NOT:$<CONFIG:Release>>:-O2>)
endif()
