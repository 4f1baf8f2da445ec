#include <kernsel/measure/compare.hpp>

#include "members.hpp"

// CUDA's headers cannot share a file with HIP's, so its names are pinned in cuda/forms.cpp.

namespace user {

TEST(Api, OutputsAreComparedOnTheGpuWithNoGpuCompiler) {
  TuneOptions options;
  options.compare = compare_on_gpu();
  must(options.status());
  options.compare = {};
  EXPECT_THAT(error_of(options.status()), mentions("compare", "empty"));
}

}  // namespace user
