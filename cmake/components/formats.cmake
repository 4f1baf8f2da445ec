find_package(nlohmann_json 3 QUIET)
find_package(ZLIB QUIET)
# MessagePack's own CMake package pulls in Boost, and libcsv and libyaml have none.
find_path(KERNSEL_MSGPACK_INCLUDE msgpack.hpp)
find_library(KERNSEL_CSV_LIBRARY csv)
find_library(KERNSEL_YAML_LIBRARY yaml)
kernsel_component(formats
  PACKAGES nlohmann-json3-dev libmsgpack-cxx-dev zlib1g-dev libcsv-dev libyaml-dev
  NEEDS kernsel_kernsel_FOUND nlohmann_json_FOUND ZLIB_FOUND KERNSEL_MSGPACK_INCLUDE
        KERNSEL_CSV_LIBRARY KERNSEL_YAML_LIBRARY
  LINKS kernsel::kernsel nlohmann_json::nlohmann_json ZLIB::ZLIB "${KERNSEL_CSV_LIBRARY}"
        "${KERNSEL_YAML_LIBRARY}"
  INCLUDES "${KERNSEL_MSGPACK_INCLUDE}"
  DEFINITIONS MSGPACK_NO_BOOST)
