kernsel_component(generate
  PACKAGES nlohmann-json3-dev
  NEEDS kernsel_json_FOUND
  LINKS kernsel::json
  BODIES generate/detail/*)
