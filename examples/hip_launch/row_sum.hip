// Sums the rows of a matrix on the GPU: kernsel selects a kernel for each shape and launches it,
// and each result is checked. The last shapes are first seen while a graph is being captured.

#include <cstdint>
#include <vector>

#include <hip/hip_runtime.h>

#include <kernsel/kernsel.hpp>
#include <kernsel/runtime/hip.hpp>
#include <kernsel/tree/builder.hpp>

using kernsel::hip_status;
using kernsel::Status;

struct RowSum {
  std::int64_t rows = 1;
  std::int64_t columns = 1;

  static constexpr auto describe() {
    return kernsel::problem("row_sum", kernsel::size("rows", &RowSum::rows),
                            kernsel::size("columns", &RowSum::columns));
  }
};

struct Args {
  const float* matrix;
  float* sums;
};

__global__ void sum_by_thread(const float* matrix, float* sums, std::int64_t rows,
                              std::int64_t columns) {
  const std::int64_t row = static_cast<std::int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float sum = 0;
  for (std::int64_t column = 0; column < columns; ++column) sum += matrix[row * columns + column];
  sums[row] = sum;
}

/// The grid is rows by parts, and each block writes the sum of its part of a row.
template <unsigned Block>
__global__ void sum_by_block(const float* matrix, float* sums, std::int64_t columns) {
  __shared__ float partial[Block];
  const std::int64_t row = blockIdx.x;
  float sum = 0;
  for (std::int64_t column = blockIdx.y * Block + threadIdx.x; column < columns;
       column += gridDim.y * Block) {
    sum += matrix[row * columns + column];
  }
  partial[threadIdx.x] = sum;
  for (unsigned half = Block / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) sums[row * gridDim.y + blockIdx.y] = partial[0];
}

using RowSums = kernsel::Dispatcher<RowSum, Args>;

RowSums::Engines engines() {
  auto per_block = kernsel::engine<RowSum, Args>("per_block")
                       .knob("block", kernsel::constants<256U, 64U>)
                       .launch([](const RowSum& p, const Args& a, hipStream_t stream, auto block) {
                         sum_by_block<decltype(block)::value>
                             <<<p.rows, block(), 0, stream>>>(a.matrix, a.sums, p.columns);
                         return hip_status(hipGetLastError(), "sum_by_block");
                       });

  auto per_thread = kernsel::engine<RowSum, Args>("per_thread")
                        .applies_if([](const RowSum& p) { return p.columns <= 32; })
                        .launch([](const RowSum& p, const Args& a, hipStream_t stream) {
                          sum_by_thread<<<(p.rows + 255) / 256, 256, 0, stream>>>(
                              a.matrix, a.sums, p.rows, p.columns);
                          return hip_status(hipGetLastError(), "sum_by_thread");
                        });

  auto split = kernsel::engine<RowSum, Args>("split")
                   .knob("parts", {64, 16})
                   .needs([](const RowSum& p, int parts) {
                     return kernsel::Needs{sizeof(float) * p.rows * parts};
                   })
                   .launch([](const RowSum& p, const Args& a, hipStream_t stream,
                              kernsel::Workspace workspace, int parts) {
                     float* const partial = workspace.as<float>();
                     sum_by_block<256>
                         <<<dim3(p.rows, parts), 256, 0, stream>>>(a.matrix, partial, p.columns);
                     sum_by_block<64><<<p.rows, 64, 0, stream>>>(partial, a.sums, parts);
                     return hip_status(hipGetLastError(), "the split sum");
                   });
  return {per_block, per_thread, split};
}

/// Its table is made up. A real one comes from tuning.
kernsel::Result<kernsel::Library<RowSum>> library() {
  return kernsel::build_library<RowSum>(
      {"per_thread", "per_block[block=64]", "per_block[block=256]", "split[parts=64]"},
      kernsel::nodes::nearest({"rows", "columns"}, {{{65536, 16}, "per_thread"},
                                                    {{4096, 256}, "per_block[block=64]"},
                                                    {{512, 8192}, "per_block[block=256]"},
                                                    {{4, 1048576}, "split[parts=64]"}}));
}

/// A problem's buffers. Its values are small integers, so every order of summation is exact.
struct Case {
  RowSum problem;
  kernsel::Buffer matrix;
  kernsel::Buffer sums;
  std::vector<float> expected;

  Args args() const { return {matrix.as<float>(), sums.as<float>()}; }

  Status fill(kernsel::Runtime& gpu, hipStream_t stream, std::int64_t seed) {
    std::vector<float> values(problem.rows * problem.columns);
    expected.assign(problem.rows, 0);
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = (i * i / 3 + seed) % 7;
      expected[i / problem.columns] += values[i];
    }
    if (matrix.size() == 0) {
      KERNSEL_ASSIGN(matrix, gpu.allocate(sizeof(float) * values.size()));
      KERNSEL_ASSIGN(sums, gpu.allocate(sizeof(float) * expected.size()));
    }
    KERNSEL_TRY(gpu.copy(matrix.data(), values.data(), matrix.size(), stream));
    KERNSEL_TRY(gpu.fill(sums.data(), 0xFF, sums.size(), stream));
    return gpu.synchronize(stream);
  }

  Status check(kernsel::Runtime& gpu, hipStream_t stream, const std::string& how) const {
    std::vector<float> found(expected.size());
    KERNSEL_TRY(gpu.copy(found.data(), sums.data(), sums.size(), stream));
    KERNSEL_TRY(gpu.synchronize(stream));
    fmt::print("{:>6} x {:<8} {}: {}\n", problem.rows, problem.columns, how,
               found == expected ? "correct" : "WRONG");
    if (found == expected) return {};
    return kernsel::fail(kernsel::ErrorCode::runtime, "a sum is wrong");
  }
};

Status launch_and_check(const RowSums& row_sum, const RowSum& problem, hipStream_t stream) {
  Case test{problem};
  KERNSEL_TRY(test.fill(*row_sum.runtime(), stream, 0));
  KERNSEL_TRY(row_sum(problem, test.args(), stream));
  KERNSEL_ASSIGN(const kernsel::Pick pick, row_sum.find_best_solution(problem));
  return test.check(*row_sum.runtime(), stream, pick.solution);
}

/// Captures one launch, and replays it on new data.
Status capture_and_check(const RowSums& row_sum, const RowSum& problem, hipStream_t stream) {
  kernsel::Runtime& gpu = *row_sum.runtime();
  Case test{problem};
  KERNSEL_TRY(test.fill(gpu, stream, 0));
  hipGraph_t graph = nullptr;
  KERNSEL_TRY(hip_status(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal),
                         "beginning the capture"));
  const Status launched = row_sum(problem, test.args(), stream);
  KERNSEL_TRY(hip_status(hipStreamEndCapture(stream, &graph), "ending the capture"));
  KERNSEL_TRY(launched);

  std::size_t kernels = 0;
  hipGraphExec_t replay = nullptr;
  KERNSEL_TRY(hip_status(hipGraphGetNodes(graph, nullptr, &kernels), "counting the graph's nodes"));
  KERNSEL_TRY(hip_status(hipGraphInstantiate(&replay, graph, nullptr, nullptr, 0),
                         "instantiating the graph"));
  for (std::int64_t seed = 1; seed <= 2; ++seed) {
    KERNSEL_TRY(test.fill(gpu, stream, seed));
    KERNSEL_TRY(hip_status(hipGraphLaunch(replay, stream), "replaying the graph"));
    KERNSEL_TRY(test.check(gpu, stream, fmt::format("replay {} of {} kernel(s)", seed, kernels)));
  }
  KERNSEL_TRY(hip_status(hipGraphExecDestroy(replay), "destroying the replay"));
  return hip_status(hipGraphDestroy(graph), "destroying the graph");
}

Status run(const kernsel::SharedRuntime& gpu) {
  KERNSEL_ASSIGN(const kernsel::Versions versions, gpu->versions());
  fmt::print("{}, {}, {}\n", gpu->device().name(), versions.runtime, versions.compiler);
  KERNSEL_ASSIGN(const kernsel::OwnedStream stream, gpu->create_stream());

  kernsel::Dispatcher row_sum(gpu, engines());
  KERNSEL_TRY(row_sum.use(library()));
  for (const RowSum& problem :
       {RowSum{100001, 7}, RowSum{70000, 33}, RowSum{300, 9001}, RowSum{5, 1000003}}) {
    KERNSEL_TRY(launch_and_check(row_sum, problem, stream.get()));
  }

  // The first fits the workspace that the stream has by now. The second does not, and nothing may
  // be allocated during a capture, so the next solution runs.
  KERNSEL_TRY(capture_and_check(row_sum, {3, 700001}, stream.get()));
  KERNSEL_TRY(capture_and_check(row_sum, {9, 800001}, stream.get()));

  for (const kernsel::Miss<RowSum>& miss : row_sum.misses()) {
    if (!miss.during_capture) continue;
    fmt::print("to tune later: {} x {}\n", miss.request.problem.rows, miss.request.problem.columns);
  }
  for (const std::string& warning : row_sum.warnings()) fmt::print("warning: {}\n", warning);
  fmt::print("\n{}", row_sum.explain(RowSum{70000, 33}));
  return {};
}

int main() {
  constexpr int no_gpu = 77;
  const auto gpu = kernsel::hip_runtime();
  const Status status = gpu ? run(*gpu) : kernsel::fail(gpu.error());
  if (status) return 0;
  fmt::print(stderr, "{}\n", status.error().message());
  return gpu ? 1 : no_gpu;
}
