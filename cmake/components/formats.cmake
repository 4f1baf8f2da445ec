find_package(nlohmann_json 3 QUIET)
find_package(ZLIB QUIET)
# libcsv and libyaml have no CMake packages.
find_library(KERNSEL_CSV_LIBRARY csv)
find_library(KERNSEL_YAML_LIBRARY yaml)

kernsel_component(json
  PACKAGES nlohmann-json3-dev
  NEEDS kernsel_kernsel_FOUND nlohmann_json_FOUND
  LINKS kernsel::kernsel nlohmann_json::nlohmann_json
  BODIES formats/detail/library_json formats/detail/override*)
kernsel_component(tables
  PACKAGES zlib1g-dev libcsv-dev nlohmann-json3-dev
  NEEDS kernsel_kernsel_FOUND ZLIB_FOUND KERNSEL_CSV_LIBRARY nlohmann_json_FOUND
  LINKS kernsel::kernsel nlohmann_json::nlohmann_json ZLIB::ZLIB "${KERNSEL_CSV_LIBRARY}"
  BODIES formats/detail/*_csv)
kernsel_component(workload
  PACKAGES zlib1g-dev libcsv-dev nlohmann-json3-dev libyaml-dev
  NEEDS kernsel_tables_FOUND KERNSEL_YAML_LIBRARY
  LINKS kernsel::tables "${KERNSEL_YAML_LIBRARY}"
  BODIES workload/detail/*)
