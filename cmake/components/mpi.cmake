# Looking for MPI runs its compiler.
macro(kernsel_find_mpi)
  # Only MPI's C interface is used, and its removed C++ bindings draw warnings.
  set(MPI_CXX_SKIP_MPICXX TRUE)
  find_package(MPI QUIET COMPONENTS CXX)
  kernsel_component(mpi
    PACKAGES libopenmpi-dev
    NEEDS MPI_CXX_FOUND
    LINKS kernsel::tune MPI::MPI_CXX)
endmacro()

kernsel_find_on_request(mpi AFTER tune)
