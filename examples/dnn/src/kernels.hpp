// The kernels as the engines see them: their knobs, and the values that are compiled.
#pragma once

#include <cstdint>

#include <hip/hip_runtime_api.h>

#include <kernsel/knobs/constants.hpp>

#include "data_type.hpp"
#include "job.hpp"

namespace dnn::kernels {

/// An engine sets those that its kernel reads.
struct Knobs {
  int vector;   ///< Elements in a pack, which a thread loads at once.
  int packs;    ///< That each thread holds of a resident row.
  int threads;  ///< In a block.
};

inline constexpr auto vectors = kernsel::constants<4, 8, 1>;
inline constexpr auto resident_packs = kernsel::constants<2, 1, 4, 8>;
inline constexpr int widest_load = 16;  ///< In bytes.

/// What the problem says about the instance of a kernel to run.
struct Form {
  bool rms_norm;
  gpu::DataType dtype;
};

/// The packs that a thread holds at once in the kernels that read a row twice.
inline constexpr int streamed_packs = 4;

/// The blocks that share a row in `multi_pass` and `pipelined`.
constexpr std::int64_t chunks_of(std::int64_t columns, Knobs knobs) {
  return gpu::divide_up(columns, std::int64_t{knobs.vector} * streamed_packs * knobs.threads);
}

/// How many chunks `pipelined` writes behind those that it reads. A row's worth is the least that
/// is safe, and the rest spares most blocks the wait.
constexpr std::int64_t lag_for(std::int64_t row_chunks, int threads) {
  return row_chunks + 32768 / threads;
}

/// One summary for each chunk, and a counter.
constexpr std::int64_t workspace_for(std::int64_t chunks) { return 8 * (chunks + 1); }

/// `row_threads` of a block's threads hold a row in their registers.
kernsel::Status resident(const Job& job, Form form, Knobs knobs, int row_threads,
                         hipStream_t stream);
kernsel::Status looped(const Job& job, Form form, Knobs knobs, hipStream_t stream);
kernsel::Status multi_pass(const Job& job, Form form, Knobs knobs, void* workspace,
                           hipStream_t stream);
kernsel::Status pipelined(const Job& job, Form form, Knobs knobs, void* workspace,
                          hipStream_t stream);

}  // namespace dnn::kernels
