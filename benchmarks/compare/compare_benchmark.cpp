// What a check of one launch costs on a GPU, beside a copy that moves as many bytes. The check
// covers two inputs, an output and four guards. It builds with kernsel::hip or kernsel::cuda.
#include <algorithm>
#include <chrono>
#include <future>

#include <kernsel/measure/compare.hpp>

#include "hip/runtime/platform.hpp"

namespace {

using namespace kernsel;

/// The median, in microseconds.
template <class Work>
Result<double> time_of(int runs, const Work& work) {
  std::vector<double> times;
  for (int run = 0; run < runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    KERNSEL_TRY(work());
    const auto elapsed = std::chrono::steady_clock::now() - start;
    times.push_back(std::chrono::duration<double, std::micro>(elapsed).count());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

Status print_checks(Runtime& runtime, AnyStream stream, detail::StreamComparer& comparer,
                    std::size_t bytes) {
  KERNSEL_ASSIGN(const Buffer live, runtime.allocate(3 * bytes));
  KERNSEL_ASSIGN(const Buffer kept, runtime.allocate(3 * bytes));
  KERNSEL_ASSIGN(const Buffer guards, runtime.allocate(4 * 4096));
  KERNSEL_TRY(runtime.fill(kept.data(), 0x3C, kept.size(), stream));
  KERNSEL_TRY(runtime.fill(guards.data(), 0xA5, guards.size(), stream));
  KERNSEL_ASSIGN(const double copy, time_of(21, [&]() -> Status {
                   KERNSEL_TRY(runtime.copy(live.data(), kept.data(), kept.size(), stream));
                   return runtime.synchronize(stream);
                 }));
  fmt::print("{:>10} {:>8.1f}", bytes >> 10U, copy);
  for (const auto& [type, byte] :
       {std::pair(DataType::f32, 0x3C), {DataType::f32, 0x3D}, {DataType::f16, 0x3D}}) {
    char* const output = live.as<char>() + 2 * bytes;
    KERNSEL_TRY(runtime.fill(output, static_cast<std::uint8_t>(byte), bytes, stream));
    const detail::ElementFormat format = detail::element_type(type)->format;
    std::vector<detail::Comparison> list{
        detail::same_bytes(live.data(), kept.data(), bytes),
        detail::same_bytes(live.as<char>() + bytes, kept.as<char>() + bytes, bytes),
        {output, kept.as<char>() + 2 * bytes, bytes / format.bytes, format, {4, 0}}};
    for (std::size_t guard = 0; guard < 4; ++guard) {
      list.push_back(detail::filled_with(guards.as<char>() + 4096 * guard, 0xA5, 4096));
    }
    KERNSEL_ASSIGN(const double check, time_of(21, [&] { return comparer.compare(list); }));
    fmt::print(" {:>12.1f}", check);
  }
  fmt::print("\n");
  return {};
}

Status print_compile_times(const Device& device) {
  const RtcProgram program({"tile.cpp", R"(
__global__ void tile(float* x) {
  float sums[64] = {};
#pragma unroll
  for (int k = 0; k < 32; ++k) {
#pragma unroll
    for (int i = 0; i < 64; ++i) sums[i] += x[N * k + i / 8] * x[threadIdx.x * k + i % 8];
  }
#pragma unroll
  for (int i = 0; i < 64; ++i) x[threadIdx.x * 64 + i] = sums[i];
})"});
  // No compiler's own cache may have seen the kernel.
  std::int64_t n = std::chrono::system_clock::now().time_since_epoch().count() % 10'000'000;
  for (const int threads : {1, 3, 8}) {
    KERNSEL_ASSIGN(const double time, time_of(3, [&]() -> Status {
                     std::vector<std::future<Result<RtcCode>>> jobs;
                     jobs.reserve(8);
                     for (int thread = 0; thread < threads; ++thread) {
                       jobs.push_back(std::async(std::launch::async, [&, mine = ++n] {
                         return program.compile(device, "tile", {{"n", mine}});
                       }));
                     }
                     for (auto& job : jobs) KERNSEL_TRY(job.get());
                     return {};
                   }));
    fmt::print("{} threads compile a kernel each in {:.0f} ms\n", threads, time / 1000);
  }
  return {};
}

Status run() {
  KERNSEL_ASSIGN(const SharedRuntime runtime, OPEN_RUNTIME());
  KERNSEL_ASSIGN(const OwnedStream stream, runtime->create_stream());
  detail::StreamComparer comparer(
      compare_on_gpu(), *runtime, stream,
      [](Severity, std::string_view text) { fmt::print("{}\n", text); });
  KERNSEL_ASSIGN(const double first, time_of(1, [&] { return comparer.compare({}); }));
  KERNSEL_ASSIGN(const auto timer, runtime->create_timer());
  const auto time_nothing = [&] { return timer->time(stream, [] { return Status(); }, {}); };
  KERNSEL_ASSIGN(const double sample, time_of(101, time_nothing));
  fmt::print("{}: the first check takes {:.0f} ms, and an empty sample {:.0f} us\n",
             runtime->device().name(), first / 1000, sample);
  fmt::print("KiB, each  copy, us   equal bits  f32, all off f16, all off\n");
  for (std::size_t bytes = 4096; bytes <= std::size_t{1} << 28U; bytes *= 16) {
    KERNSEL_TRY(print_checks(*runtime, stream, comparer, bytes));
  }
  return print_compile_times(runtime->device());
}

}  // namespace

int main() {
  const Status status = run();
  if (!status) fmt::print(stderr, "{}\n", status.error().message());
  return status ? 0 : 1;
}
