#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include <kernsel/core/span.hpp>
#include <kernsel/measure/detail/comparison.hpp>
#include <kernsel/runtime/runtime.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The blocks' tallies are added on the host, so the kernel needs no atomics and no zeroed memory,
/// and its sums are the same in every run.
inline std::string compare_kernel_source() {
  return std::string(R"(
#define KERNSEL_DETAIL_SHARED __device__ __forceinline__
#define KERNSEL_DETAIL_ROLLED _Pragma("unroll 1")
#ifdef __CUDACC_RTC__
#define __builtin_memcpy memcpy
#endif
struct Tolerance { double relative = 0; double absolute = 0; };
)") + elements_source +
         comparison_source + R"(
__global__ void __launch_bounds__(compare_threads)
kernsel_compare(const ComparisonBatch batch, BlockTally* tallies) {
  unsigned which = 0;
  KERNSEL_DETAIL_ROLLED
  while (blockIdx.x >= batch.ends[which]) ++which;
  const Word first = which == 0 ? 0 : batch.ends[which - 1];
  const Comparison arrays = batch.arrays[which];

  __shared__ Word memory[compare_threads * sizeof(Differences) / sizeof(Word)];
  Differences* const found = reinterpret_cast<Differences*>(memory);
  found[threadIdx.x] = compare_share(arrays, (blockIdx.x - first) * compare_threads + threadIdx.x,
                                     (batch.ends[which] - first) * compare_threads);
  KERNSEL_DETAIL_ROLLED
  for (unsigned half = compare_threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) add_differences(found[threadIdx.x], found[threadIdx.x + half]);
  }
  if (threadIdx.x == 0) tallies[blockIdx.x] = {found[0], batch.call};
}
)";
}

/// Compares arrays where they are, with a kernel that the runtime compiles.
class GpuComparer {
 public:
  GpuComparer(Runtime& runtime, AnyStream stream, BuiltKernel kernel)
      : runtime_(&runtime), stream_(stream), kernel_(std::move(kernel)) {}

  /// Fails unless the kernel runs, and finds a difference that was put there for it.
  Status prove() {
    constexpr std::size_t bytes = 1000;
    constexpr std::size_t planted = 777;
    KERNSEL_ASSIGN(const Buffer sample, runtime_->allocate(bytes));
    KERNSEL_TRY(runtime_->fill(sample.data(), 1, bytes, stream_));
    KERNSEL_TRY(runtime_->fill(sample.as<char>() + planted, 2, 1, stream_));
    const Comparison arrays = filled_with(sample.data(), 1, bytes);
    KERNSEL_ASSIGN(const auto found, (*this)({&arrays, 1}));
    if (found[0].compared == bytes && found[0].count == 1 && found[0].first == planted) return {};
    return fail(ErrorCode::runtime, "the comparing kernel {}",
                found[0].compared == 0 ? "did not run" : "gave a wrong answer");
  }

  Result<std::vector<Differences>> operator()(Span<Comparison> comparisons) {
    const std::vector<unsigned> blocks = share_out_blocks(comparisons);
    std::size_t total = 0;
    for (const unsigned count : blocks) total += count;
    KERNSEL_TRY(reserve(total));
    ComparisonBatch batch{};
    batch.call = ++calls_;
    auto* tallies = on_gpu_->as<BlockTally>();
    for (std::size_t next = 0; next < comparisons.size();) {
      unsigned end = 0;
      for (unsigned i = 0; i < ComparisonBatch::most && next < comparisons.size(); ++i, ++next) {
        batch.arrays[i] = comparisons[next];
        batch.ends[i] = end += blocks[next];
      }
      void* arguments[] = {&batch, &tallies};
      KERNSEL_TRY(kernel_(end, compare_threads, stream_, arguments));
      tallies += end;
    }
    const Status copied =
        runtime_->copy(on_host_.data(), on_gpu_->data(), total * sizeof(BlockTally), stream_);
    KERNSEL_TRY(runtime_->synchronize(stream_));
    KERNSEL_TRY(copied);

    std::vector<Differences> found(comparisons.size());
    const BlockTally* tally = on_host_.data();
    for (std::size_t i = 0; i < found.size(); ++i) {
      for (unsigned block = 0; block < blocks[i]; ++block, ++tally) {
        if (tally->call == calls_) add_differences(found[i], tally->found);
      }
    }
    return found;
  }

 private:
  /// Enough blocks to fill the GPU a few times over, in proportion to what each has to read.
  [[nodiscard]] std::vector<unsigned> share_out_blocks(Span<Comparison> comparisons) const {
    const auto bytes_of = [](const Comparison& arrays) {
      return arrays.count * arrays.format.bytes;
    };
    Word total = 0;
    for (const Comparison& arrays : comparisons) total += bytes_of(arrays);
    const Word block_bytes = std::max<Word>(
        total / (16 * std::max(runtime_->device().cu_count, 1U)), 64 * compare_threads);
    std::vector<unsigned> blocks;
    for (const Comparison& arrays : comparisons) {
      blocks.push_back(static_cast<unsigned>(std::max<Word>(bytes_of(arrays) / block_bytes, 1)));
    }
    return blocks;
  }

  Status reserve(std::size_t tallies) {
    if (on_gpu_ && tallies <= on_host_.size()) return {};
    const std::size_t room = tallies + 16 * std::size_t{runtime_->device().cu_count} + 64;
    KERNSEL_ASSIGN(Buffer buffer, runtime_->allocate(room * sizeof(BlockTally)));
    // The memory may hold another comparer's tallies.
    KERNSEL_TRY(runtime_->fill(buffer.data(), 0, buffer.size(), stream_));
    on_gpu_ = std::make_shared<Buffer>(std::move(buffer));
    on_host_.resize(room);
    return {};
  }

  Runtime* runtime_;
  AnyStream stream_;
  BuiltKernel kernel_;
  Word calls_ = 0;
  std::shared_ptr<Buffer> on_gpu_;
  std::vector<BlockTally> on_host_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
