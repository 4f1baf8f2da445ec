// The kernels as kernsel sees them: their knobs, when each applies, and what it needs.
#include "engines.hpp"

#include <algorithm>

#include <kernsel/runtime/hip_device.hpp>

#include "fitted.hpp"
#include "kernels.hpp"

namespace dnn {
namespace {

using gpu::bytes_of;
using gpu::divide_up;
using kernsel::Device;
using kernsel::Workspace;
using RowsEngine = kernsel::Engine<Rows, Tensors>;

constexpr int widest_load = 16;
constexpr int widest_wave = 64;
constexpr int most_threads = 1024;

kernels::Form form_of(const Rows& p, int vector) {
  return {p.operation == Operation::rms_norm, p.dtype, vector};
}

kernsel::Status launched(hipError_t status) {
  return kernsel::hip_status(status, "launching a row kernel");
}

kernsel::Needs needs_of(const Rows& p, int vector, std::int64_t work_items,
                        std::int64_t workspace = 0) {
  kernsel::Needs needs;
  needs.alignment = static_cast<std::uint32_t>(vector * bytes_of(p.dtype));
  needs.work_items = static_cast<std::uint64_t>(work_items);
  needs.workspace = static_cast<std::uint64_t>(workspace);
  return needs;
}

/// Softmax finds the aligned packs of any row. RMSNorm's must line up with its weights as well.
bool vector_fits(const Rows& p, int vector) {
  return vector * bytes_of(p.dtype) <= widest_load &&
         (p.operation == Operation::softmax || p.columns % vector == 0);
}

/// An engine whose first knob is the number of elements that a thread loads at once.
auto vectorised(const std::string& name) {
  return kernsel::engine<Rows, Tensors>(name).knob("vector", {4, 8, 1}).applies_if(vector_fits);
}

/// The fewest threads that hold a row, its edge included, in a power of two.
std::int64_t lanes_for(const Rows& p, int vector, int packs) {
  std::int64_t lanes = p.columns % vector == 0 ? 1 : 2 * vector;
  while (lanes * packs < p.columns / vector) lanes *= 2;
  return lanes;
}

/// The same in whole waves of either width, so that a launch need not know the device.
std::int64_t threads_for(const Rows& p, int vector, int packs) {
  return gpu::round_up(divide_up(p.columns, std::int64_t{vector} * packs), widest_wave);
}

/// The row fits in a block, and no thread's last pack is always empty.
bool block_holds_row(const Rows& p, int vector, int packs) {
  return threads_for(p, vector, packs) <= most_threads &&
         p.columns > std::int64_t{vector} * packs * widest_wave / 2;
}

RowsEngine wave_per_row() {
  return vectorised("wave_per_row")
      .knob("packs", {2, 1, 4, 8})
      .knob("threads", {128, 256})
      .applies_if([](const Rows& p, const Device& device, int vector, int packs, int /*threads*/) {
        return lanes_for(p, vector, packs) <= device.wavefront;
      })
      .needs([](const Rows& p, int vector, int packs, int threads) {
        return needs_of(p, vector, gpu::round_up(p.rows * lanes_for(p, vector, packs), threads));
      })
      .launch([](const Rows& p, const Tensors& tensors, hipStream_t stream, int vector, int packs,
                 int threads) {
        const auto lanes = static_cast<int>(lanes_for(p, vector, packs));
        return launched(kernels::resident(job_for(p, tensors), form_of(p, vector), packs, lanes,
                                          threads, stream));
      });
}

RowsEngine block_per_row() {
  return vectorised("block_per_row")
      .knob("packs", {2, 1, 4, 8})
      .applies_if(block_holds_row)
      .needs([](const Rows& p, int vector, int packs) {
        return needs_of(p, vector, p.rows * threads_for(p, vector, packs));
      })
      .launch([](const Rows& p, const Tensors& tensors, hipStream_t stream, int vector, int packs) {
        const auto threads = static_cast<int>(threads_for(p, vector, packs));
        return launched(kernels::resident(job_for(p, tensors), form_of(p, vector), packs, threads,
                                          threads, stream));
      });
}

int widest_vector(const Rows& p) { return widest_load / bytes_of(p.dtype); }

/// As `block_per_row`, for the numbers of packs that are not compiled ahead of time.
RowsEngine fitted(const kernsel::RtcProgram& program) {
  using Launcher = kernsel::Launcher<Rows, Tensors>;
  return kernsel::engine<Rows, Tensors>("fitted")
      .knob("packs", {3, 5, 6, 7})
      .applies_if([](const Rows& p, int packs) {
        return vector_fits(p, widest_vector(p)) && block_holds_row(p, widest_vector(p), packs);
      })
      .needs([](const Rows& p, int packs) {
        return needs_of(p, widest_vector(p), p.rows * threads_for(p, widest_vector(p), packs));
      })
      .prepare([program](const Device& device,
                         const kernsel::Setting& setting) -> kernsel::Result<Launcher> {
        std::vector<kernsel::RtcKernel> compiled;
        for (const char* name : fitted_kernels) {
          KERNSEL_ASSIGN(const kernsel::RtcKernel kernel, program.kernel(device, name, setting));
          compiled.push_back(kernel);
        }
        const int packs = setting[0].value.as<int>();
        return Launcher(
            [compiled, packs](const Rows& p, const Tensors& tensors, hipStream_t stream) {
              const auto kind =
                  2 * static_cast<std::size_t>(p.operation) + static_cast<std::size_t>(p.dtype);
              const auto threads = static_cast<unsigned>(threads_for(p, widest_vector(p), packs));
              return compiled[kind].launch({static_cast<unsigned>(p.rows), threads}, stream,
                                           job_for(p, tensors));
            });
      });
}

bool spans_chunks(const Rows& p, int vector, int threads) {
  return kernels::chunks_of(p.columns, vector, threads) > 1;
}

RowsEngine looped() {
  return vectorised("looped")
      .knob("threads", {512, 256, 1024})
      .applies_if(spans_chunks)
      .needs([](const Rows& p, int vector, int threads) {
        return needs_of(p, vector, p.rows * threads);
      })
      .launch([](const Rows& p, const Tensors& tensors, hipStream_t stream, int vector,
                 int threads) {
        return launched(kernels::looped(job_for(p, tensors), form_of(p, vector), threads, stream));
      });
}

/// Several blocks share a row, and meet in the workspace.
RowsEngine shared_row(const std::string& name, decltype(kernels::multi_pass)* kernel) {
  return vectorised(name)
      .knob("threads", {256, 128, 512})
      .applies_if(spans_chunks)
      .needs([](const Rows& p, int vector, int threads) {
        const std::int64_t per_row = kernels::chunks_of(p.columns, vector, threads);
        const std::int64_t chunks = p.rows * per_row;
        return needs_of(p, vector, (chunks + kernels::lag_for(per_row, threads)) * threads,
                        kernels::workspace_for(chunks));
      })
      .launch([kernel](const Rows& p, const Tensors& tensors, hipStream_t stream,
                       Workspace workspace, int vector, int threads) {
        return launched(
            kernel(job_for(p, tensors), form_of(p, vector), threads, workspace.data, stream));
      });
}

}  // namespace

// With no library for the GPU, the first engine that applies runs, so short rows come first.
std::vector<RowsEngine> engines(const std::string& code_cache) {
  return {wave_per_row(),
          block_per_row(),
          fitted(fitted_program(code_cache)),
          looped(),
          shared_row("multi_pass", kernels::multi_pass),
          shared_row("pipelined", kernels::pipelined)};
}

Job job_for(const Rows& p, const Tensors& t) {
  return {t.x, t.weight, t.y, p.rows, static_cast<int>(p.columns), t.epsilon};
}

kernsel::Limits limits_of(const Tensors& tensors) {
  kernsel::Limits limits;
  limits.alignment = std::min<std::uint32_t>(
      widest_load, kernsel::alignment_of({tensors.x, tensors.y, tensors.weight}));
  return limits;
}

}  // namespace dnn
