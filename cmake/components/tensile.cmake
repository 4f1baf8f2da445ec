kernsel_component(tensile
  PACKAGES nlohmann-json3-dev zlib1g-dev
  NEEDS kernsel_json_FOUND ZLIB_FOUND
  LINKS kernsel::json ZLIB::ZLIB
  BODIES tensile/detail/*)

# Every reader of files.
kernsel_component(formats
  PACKAGES nlohmann-json3-dev zlib1g-dev libcsv-dev libyaml-dev
  NEEDS kernsel_tensile_FOUND kernsel_workload_FOUND
  LINKS kernsel::tensile kernsel::workload)
