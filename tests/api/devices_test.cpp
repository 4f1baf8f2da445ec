#include "members.hpp"

// These need a GPU or a launcher, so only their forms are pinned here. Their behaviour is tested
// with the HIP runtime, hipRTC and jobs. examples/common/compare.hip calls compare_on_gpu.

#ifdef HAS_RTC
#include <kernsel/runtime/hip.hpp>
#include <kernsel/runtime/hip_rtc.hpp>
#endif
#ifdef HAS_MPI
#include <kernsel/tune/mpi.hpp>
#endif

namespace user {

#define GIVES(type, ...) static_assert(std::is_same_v<decltype(__VA_ARGS__), type>)

#ifdef HAS_RTC
GIVES(Result<SharedRuntime>, hip_runtime());
GIVES(Result<SharedRuntime>, hip_runtime(0));
GIVES(Result<Device>, hip_device(0));
GIVES(Status, hip_status(hipSuccess, "what"));
GIVES(Result<RtcCode>, RtcProgram({"a.hip", ""}, RtcOptions{}).compile(mi210, "f", {{"n", 1}}));
GIVES(Result<RtcKernel>, RtcProgram({"a.hip", ""}).kernel(mi210, "f"));
GIVES(Status, std::declval<const RtcKernel>().launch({1, 64}, hipStream_t{}, 1.0F, 2));
GIVES(hipFunction_t, std::declval<const RtcKernel>().function());

TEST(ApiMembers, Rtc) {
  Members<RtcOptions>()
      .then<std::string>(&RtcOptions::cache_folder)
      .then<std::vector<RtcFile>>(&RtcOptions::headers)
      .then<std::vector<std::string>>(&RtcOptions::compiler_options)
      .then<Logger>(&RtcOptions::logger);
  Members<RtcGrid>()
      .then<dim3>(&RtcGrid::blocks)
      .then<dim3>(&RtcGrid::threads)
      .then<std::uint32_t>(&RtcGrid::lds_bytes);
  Members<RtcFile>().then<std::string>(&RtcFile::name).then<std::string>(&RtcFile::text);
  Members<RtcCode>()
      .then<std::string>(&RtcCode::symbol)
      .then<std::string>(&RtcCode::image)
      .then<bool>(&RtcCode::from_cache);
}
#endif

#ifdef HAS_MPI
GIVES(Result<Job>, mpi_job());
GIVES(Result<Job>, mpi_job(MPI_COMM_SELF));
#endif

}  // namespace user
