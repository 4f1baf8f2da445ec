#pragma once

#include "kernels.hpp"

namespace dnn {

/// The definition of each operation, in f64, with one block for each row.
kernsel::Status reference(const Job& job, bool rms_norm, gpu::DataType dtype, hipStream_t stream);

}  // namespace dnn
