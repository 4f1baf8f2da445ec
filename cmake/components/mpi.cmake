# Looking for MPI runs its compiler, so that waits until a project asks for the component or links it.
macro(kernsel_find_mpi)
  # Only MPI's C interface is used, and its removed C++ bindings draw warnings.
  set(MPI_CXX_SKIP_MPICXX TRUE)
  find_package(MPI QUIET COMPONENTS CXX)
  kernsel_component(mpi
    PACKAGES libopenmpi-dev
    NEEDS MPI_CXX_FOUND
    LINKS kernsel::tune MPI::MPI_CXX)
endmacro()

function(kernsel_find_mpi_if_linked)
  set(is_used FALSE)
  kernsel_find_use(mpi "${CMAKE_SOURCE_DIR}" is_used)
  if(is_used AND NOT TARGET kernsel::mpi)
    kernsel_find_mpi()
    kernsel_require(mpi)
  endif()
endfunction()

if(NOT kernsel_tune_FOUND)
  set(kernsel_mpi_MISSING "${kernsel_tune_MISSING}")
elseif("mpi" IN_LIST kernsel_FIND_COMPONENTS)
  kernsel_find_mpi()
else()
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL kernsel_find_mpi_if_linked)
endif()
