// The kernels as kernsel sees them: their knobs, when each applies, and what it needs.
#include "engines.hpp"

#include <algorithm>

#include "fitted.hpp"
#include "kernels.hpp"

namespace dnn {
namespace {

using gpu::bytes_of;
using gpu::divide_up;
using kernels::Knobs;
using kernels::widest_load;
using kernsel::Device;
using kernsel::Workspace;
using RowsEngine = kernsel::Engine<Rows, Tensors>;

constexpr int widest_wave = 64;
constexpr int most_threads = 1024;

kernels::Form form_of(const Rows& p) { return {p.operation == Operation::rms_norm, p.dtype}; }

kernsel::Needs needs_of(const Rows& p, Knobs knobs, std::int64_t work_items,
                        std::int64_t workspace = 0) {
  kernsel::Needs needs;
  needs.alignment = static_cast<std::uint32_t>(knobs.vector * bytes_of(p.dtype));
  needs.work_items = static_cast<std::uint64_t>(work_items);
  needs.workspace = static_cast<std::uint64_t>(workspace);
  return needs;
}

/// Softmax finds the aligned packs of any row. RMSNorm's must line up with its weights as well.
bool packs_line_up(const Rows& p, Knobs knobs) {
  return p.operation == Operation::softmax || p.columns % knobs.vector == 0;
}

/// An engine whose first knob is the number of elements that a thread loads at once.
auto vectorised(const std::string& name) {
  return kernsel::engine<Rows, Tensors>(name)
      .knob("vector", &Knobs::vector, kernels::vectors)
      .applies_if("a pack has at most 16 bytes",
                  [](const Rows& p, Knobs knobs) {
                    return knobs.vector * bytes_of(p.dtype) <= widest_load;
                  })
      .applies_if("RMSNorm's rows are whole packs", packs_line_up);
}

/// The fewest threads that hold a row, its edge included, in a power of two.
std::int64_t lanes_for(const Rows& p, Knobs knobs) {
  std::int64_t lanes = p.columns % knobs.vector == 0 ? 1 : 2 * knobs.vector;
  while (lanes * knobs.packs < p.columns / knobs.vector) lanes *= 2;
  return lanes;
}

/// The same in whole waves of either width, so that a launch need not know the device.
std::int64_t threads_for(const Rows& p, Knobs knobs) {
  return gpu::round_up(divide_up(p.columns, std::int64_t{knobs.vector} * knobs.packs), widest_wave);
}

/// The row fits in a block, and no thread's last pack is always empty.
bool fills_a_block(const Rows& p, Knobs knobs) {
  return threads_for(p, knobs) <= most_threads &&
         p.columns > std::int64_t{knobs.vector} * knobs.packs * widest_wave / 2;
}

kernsel::Needs block_needs(const Rows& p, Knobs knobs) {
  return needs_of(p, knobs, p.rows * threads_for(p, knobs));
}

RowsEngine wave_per_row() {
  return vectorised("wave_per_row")
      .knob("packs", &Knobs::packs, kernels::resident_packs)
      .knob("threads", &Knobs::threads, {128, 256})
      .applies_if("a wave can hold the row",
                  [](const Rows& p, const Device& device, Knobs knobs) {
                    return lanes_for(p, knobs) <= device.wavefront;
                  })
      .needs([](const Rows& p, Knobs knobs) {
        return needs_of(p, knobs, gpu::round_up(p.rows * lanes_for(p, knobs), knobs.threads));
      })
      .launch([](const Rows& p, const Tensors& tensors, hipStream_t stream, Knobs knobs) {
        const auto lanes = static_cast<int>(lanes_for(p, knobs));
        return kernels::resident(job_for(p, tensors), form_of(p), knobs, lanes, stream);
      });
}

RowsEngine block_per_row() {
  return vectorised("block_per_row")
      .knob("packs", &Knobs::packs, kernels::resident_packs)
      .applies_if("the row fills the registers of one block", fills_a_block)
      .needs(block_needs)
      .launch([](const Rows& p, const Tensors& tensors, hipStream_t stream, Knobs knobs) {
        knobs.threads = static_cast<int>(threads_for(p, knobs));
        return kernels::resident(job_for(p, tensors), form_of(p), knobs, knobs.threads, stream);
      });
}

Knobs widest(const Rows& p, Knobs knobs) {
  knobs.vector = widest_load / bytes_of(p.dtype);
  return knobs;
}

/// As `block_per_row` with the widest loads, for the numbers of packs that are not compiled ahead
/// of time.
RowsEngine fitted(const kernsel::RtcProgram& program) {
  using Launcher = kernsel::Launcher<Rows, Tensors>;
  return kernsel::engine<Rows, Tensors>("fitted")
      .knob("packs", &Knobs::packs, {3, 5, 6, 7})
      .applies_if("RMSNorm's rows are whole packs",
                  [](const Rows& p, Knobs knobs) { return packs_line_up(p, widest(p, knobs)); })
      .applies_if("the row fills the registers of one block",
                  [](const Rows& p, Knobs knobs) { return fills_a_block(p, widest(p, knobs)); })
      .needs([](const Rows& p, Knobs knobs) { return block_needs(p, widest(p, knobs)); })
      .prepare([program](const Device& device,
                         const kernsel::Setting& setting) -> kernsel::Result<Launcher> {
        std::vector<kernsel::RtcKernel> compiled;
        for (const char* name : fitted_kernels) {
          KERNSEL_ASSIGN(const kernsel::RtcKernel kernel, program.kernel(device, name, setting));
          compiled.push_back(kernel);
        }
        Knobs knobs{};
        knobs.packs = kernsel::find_value(setting, "packs")->as<int>();
        return Launcher(
            [compiled, knobs](const Rows& p, const Tensors& tensors, hipStream_t stream) {
              const auto kind =
                  2 * static_cast<std::size_t>(p.operation) + static_cast<std::size_t>(p.dtype);
              const auto threads = static_cast<unsigned>(threads_for(p, widest(p, knobs)));
              return compiled[kind].launch({static_cast<unsigned>(p.rows), threads}, stream,
                                           job_for(p, tensors));
            });
      });
}

/// An engine that reads a row twice, chunk by chunk.
auto streamed(const std::string& name, const std::vector<int>& threads) {
  return vectorised(name)
      .knob("threads", &Knobs::threads, threads)
      .applies_if("the row is longer than one chunk", [](const Rows& p, Knobs knobs) {
        return kernels::chunks_of(p.columns, knobs) > 1;
      });
}

RowsEngine looped() {
  return streamed("looped", {512, 256, 1024})
      .needs([](const Rows& p, Knobs knobs) { return needs_of(p, knobs, p.rows * knobs.threads); })
      .launch([](const Rows& p, const Tensors& tensors, hipStream_t stream, Knobs knobs) {
        return kernels::looped(job_for(p, tensors), form_of(p), knobs, stream);
      });
}

/// Several blocks share a row, and meet in the workspace.
RowsEngine shared_row(const std::string& name, decltype(kernels::multi_pass)* kernel) {
  return streamed(name, {256, 128, 512})
      .needs([](const Rows& p, Knobs knobs) {
        const std::int64_t per_row = kernels::chunks_of(p.columns, knobs);
        const std::int64_t chunks = p.rows * per_row;
        const std::int64_t blocks = chunks + kernels::lag_for(per_row, knobs.threads);
        return needs_of(p, knobs, blocks * knobs.threads, kernels::workspace_for(chunks));
      })
      .launch([kernel](const Rows& p, const Tensors& tensors, hipStream_t stream,
                       Workspace workspace, Knobs knobs) {
        return kernel(job_for(p, tensors), form_of(p), knobs, workspace.data, stream);
      });
}

}  // namespace

// With no library for the GPU, the first engine that applies runs, so short rows come first. Tuning
// checks outputs against the last that applies, so the plainest comes last.
std::vector<RowsEngine> engines(const std::string& code_cache) {
  return {wave_per_row(),
          block_per_row(),
          fitted(fitted_program(code_cache)),
          shared_row("multi_pass", kernels::multi_pass),
          shared_row("pipelined", kernels::pipelined),
          looped()};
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
