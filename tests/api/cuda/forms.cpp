#include <kernsel/runtime/cuda.hpp>
#include <kernsel/runtime/cuda_rtc.hpp>

// These need a GPU, so only their forms are pinned here.

namespace user {

using namespace kernsel;

#define GIVES(type, ...) static_assert(std::is_same_v<decltype(__VA_ARGS__), type>)

GIVES(Result<SharedRuntime>, cuda_runtime());
GIVES(Result<SharedRuntime>, cuda_runtime(0));
GIVES(Result<Device>, cuda_device(0));
GIVES(Status, cuda_status(cudaSuccess, "what"));
GIVES(Result<RtcCode>, RtcProgram({"a.cu", ""}, RtcOptions{}).compile({"sm_90"}, "f", {{"n", 1}}));
GIVES(Result<RtcKernel>, RtcProgram({"a.cu", ""}).kernel({"sm_90"}, "f"));
GIVES(Status, std::declval<const RtcKernel>().launch(RtcGrid{1, 64}, cudaStream_t{}, 1.0F, 2));
GIVES(cudaFunction_t, std::declval<const RtcKernel>().function());

}  // namespace user
