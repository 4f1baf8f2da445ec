# 3.31 has the switch that distrusts a file's own schema.
find_package(SQLite3 3.31 QUIET)
# New releases of CMake deprecate the first name.
set(kernsel_sqlite SQLite::SQLite3)
if(TARGET SQLite3::SQLite3)
  set(kernsel_sqlite SQLite3::SQLite3)
endif()
kernsel_component(results
  PACKAGES "libsqlite3-dev (3.31 or later)"
  NEEDS kernsel_kernsel_FOUND SQLite3_FOUND
  LINKS kernsel::kernsel ${kernsel_sqlite}
  BODIES results/detail/*)
