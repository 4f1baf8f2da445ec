find_package(SQLite3 QUIET)
# Only MPI's C interface is used, and its removed C++ bindings draw warnings.
set(MPI_CXX_SKIP_MPICXX TRUE)
find_package(MPI QUIET COMPONENTS CXX)
kernsel_component(mpi
  PACKAGES libopenmpi-dev libsqlite3-dev
  NEEDS kernsel_kernsel_FOUND SQLite3_FOUND MPI_CXX_FOUND
  LINKS kernsel::tune MPI::MPI_CXX)
