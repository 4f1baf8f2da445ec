// Selects with kernsel and hands each index to hipBLASLt, which checks it. Usage:
//   hipblaslt_example /opt/rocm/lib/hipblaslt/library PROBLEMS

#include <cstdio>

#include <kernsel/runtime/hip_device.hpp>
#include <kernsel/tensile/read_library.hpp>
#include <kernsel/workload/problem_list.hpp>
#include <kernsel/workload/workload_text.hpp>

#include "kernsel_heuristic.hpp"
#include "matmul.hpp"

namespace {

using kernsel::ErrorCode;
using kernsel::GemmProblem;

kernsel::Status run(hipblasLtHandle_t handle, const char* library_path, const char* problems_path) {
  KERNSEL_ASSIGN(const auto library, kernsel::read_library<GemmProblem>(library_path));
  KERNSEL_ASSIGN(const kernsel::Device device, kernsel::hip_device(0));
  KernselHeuristic heuristic(handle, {library, device});

  KERNSEL_ASSIGN(const auto rows, kernsel::read_gemm_list(problems_path));
  int supported = 0;
  int refused = 0;
  int passed_over = 0;
  for (const auto& row : rows) {
    const auto matmul = Matmul::of(row.request.problem);
    auto result = heuristic.select(row.request);
    if (!result && result.error().code() != ErrorCode::no_solution) return fail(result.error());
    if (!result || !matmul) {
      ++passed_over;
      continue;
    }
    // A real program goes straight on to hipblasLtMatmul(handle, ..., &result->algo, ...).
    std::size_t workspace = 0;
    const bool accepted =
        matmul->supports(handle, result->algo, workspace) && workspace <= result->workspaceSize;
    ++(accepted ? supported : refused);
    fmt::print("{}: solution {}, {} bytes of workspace, {}\n",
               kernsel::gemm_text(row.request.problem),
               hipblaslt_ext::getIndexFromAlgo(result->algo), result->workspaceSize,
               accepted ? "supported" : "NOT SUPPORTED");
  }
  fmt::print("{} supported, {} not supported, {} unserved or beyond this example\n", supported,
             refused, passed_over);
  if (refused == 0) return {};
  return fail(ErrorCode::refused, "hipBLASLt refused {} picks: is the library its own?", refused);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("usage: hipblaslt_example LIBRARY PROBLEMS\n", stderr);
    return 1;
  }
  hipblasLtHandle_t handle = nullptr;
  if (hipblasLtCreate(&handle) != HIPBLAS_STATUS_SUCCESS) {
    std::fputs("hipBLASLt cannot start: is there an AMD GPU?\n", stderr);
    return 1;
  }
  const kernsel::Status status = run(handle, argv[1], argv[2]);
  hipblasLtDestroy(handle);
  if (!status) fmt::print(stderr, "{}\n", status.error().message());
  return status ? 0 : 1;
}
