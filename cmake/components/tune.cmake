kernsel_component(tune
  PACKAGES "libsqlite3-dev (3.31 or later)"
  NEEDS kernsel_results_FOUND
  LINKS kernsel::results
  BODIES measure/detail/*+tune/detail/*+cluster/detail/*)
