// The kernels as host code sees them. Nothing here depends on kernsel.
#pragma once

#include <cstdint>

#include <hip/hip_runtime_api.h>

#include "data_type.hpp"
#include "job.hpp"

namespace dnn::kernels {

/// Which instance of a kernel to run.
struct Form {
  bool rms_norm;
  gpu::DataType dtype;
  int vector;  ///< Elements in a pack: 1, 4, or 8 for f16.
};

/// The packs that a thread holds at once in the kernels that read a row twice.
inline constexpr int streamed_packs = 4;

/// The blocks that share a row in `multi_pass` and `pipelined`.
constexpr std::int64_t chunks_of(std::int64_t columns, int vector, int threads) {
  return gpu::divide_up(columns, std::int64_t{vector} * streamed_packs * threads);
}

/// How many chunks `pipelined` writes behind those that it reads. A row's worth is the least that
/// is safe, and the rest spares most blocks the wait.
constexpr std::int64_t lag_for(std::int64_t row_chunks, int threads) {
  return row_chunks + 32768 / threads;
}

/// One summary for each chunk, and a counter.
constexpr std::int64_t workspace_for(std::int64_t chunks) { return 8 * (chunks + 1); }

hipError_t resident(const Job& job, Form form, int packs, int row_threads, int block_threads,
                    hipStream_t stream);
hipError_t looped(const Job& job, Form form, int threads, hipStream_t stream);
hipError_t multi_pass(const Job& job, Form form, int threads, void* workspace, hipStream_t stream);
hipError_t pipelined(const Job& job, Form form, int threads, void* workspace, hipStream_t stream);

}  // namespace dnn::kernels
