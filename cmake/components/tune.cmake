find_package(SQLite3 QUIET)
kernsel_component(tune
  PACKAGES libsqlite3-dev
  NEEDS kernsel_kernsel_FOUND SQLite3_FOUND
  LINKS kernsel::kernsel SQLite::SQLite3)
