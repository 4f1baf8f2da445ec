#include <kernsel/measure/detail/gpu_comparer.hpp>
#include <kernsel/runtime/cuda.hpp>
#include <kernsel/runtime/cuda_rtc.hpp>
#include <kernsel/runtime/detail/fork_safety.hpp>

#include "support/results.hpp"

namespace kernsel::test {

TEST(Cuda, NvrtcIsFoundAndCompilesTheComparerWithoutStartingCuda) {
  const bool had_started = detail::has_started_cuda();
  const RtcProgram program({"compare.cu", detail::compare_kernel_source()});
  EXPECT_THAT(must(program.compile({"sm_90"}, "kernsel_compare")).image,
              ::testing::StartsWith("\177ELF"));
  EXPECT_THAT(error_of(RtcProgram({"bad.cu", "nonsense"}).compile({"sm_90"}, "f", {{"n", 1}})),
              mentions("bad.cu", "-DN=1", "nvrtcCompileProgram", "error"));
  EXPECT_EQ(detail::has_started_cuda(), had_started);
}

TEST(Cuda, ErrorsNameTheAttempt) {
  EXPECT_THAT(error_of(cuda_status(cudaErrorInvalidValue, "scale")),
              mentions("scale failed", "invalid argument", "CUDA error 1"));
  EXPECT_THAT(error_of(cuda_runtime(999)), mentions("GPU 999", "CUDA error"));
}

}  // namespace kernsel::test
