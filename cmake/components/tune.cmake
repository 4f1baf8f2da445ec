find_package(SQLite3 QUIET)
# New releases of CMake deprecate the first name.
set(kernsel_sqlite SQLite::SQLite3)
if(TARGET SQLite3::SQLite3)
  set(kernsel_sqlite SQLite3::SQLite3)
endif()
kernsel_component(tune
  PACKAGES libsqlite3-dev
  NEEDS kernsel_kernsel_FOUND SQLite3_FOUND
  LINKS kernsel::kernsel ${kernsel_sqlite})
