#include <kernsel/runtime/detail/fork_safety.hpp>

#include "support/results.hpp"

namespace {
int mpi_has_started = 0;
}

// The program exports it, as an MPI library would. tests/hip/runtime has HIP's and CUDA's cases.
extern "C" int MPI_Initialized(int* started) {
  *started = mpi_has_started;
  return 0;
}

namespace kernsel::test {

TEST(ForkSafety, MpiMayBeLinkedButNotStarted) {
  must(detail::check_fork_is_safe());
  mpi_has_started = 1;
  EXPECT_THAT(error_of(detail::check_fork_is_safe()), mentions("before MPI_Init"));
  mpi_has_started = 0;
}

}  // namespace kernsel::test
