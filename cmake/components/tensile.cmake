# MessagePack's own CMake package pulls in Boost.
find_path(KERNSEL_MSGPACK_INCLUDE msgpack.hpp)
kernsel_component(tensile
  PACKAGES nlohmann-json3-dev libmsgpack-cxx-dev zlib1g-dev
  NEEDS kernsel_json_FOUND ZLIB_FOUND KERNSEL_MSGPACK_INCLUDE
  LINKS kernsel::json ZLIB::ZLIB
  INCLUDES "${KERNSEL_MSGPACK_INCLUDE}"
  DEFINITIONS MSGPACK_NO_BOOST
  BODIES tensile/detail/*)

# Every reader of files.
kernsel_component(formats
  PACKAGES nlohmann-json3-dev libmsgpack-cxx-dev zlib1g-dev libcsv-dev libyaml-dev
  NEEDS kernsel_tensile_FOUND kernsel_workload_FOUND
  LINKS kernsel::tensile kernsel::workload)
