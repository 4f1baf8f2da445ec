#pragma once

#include "kernels.hpp"

namespace blas {

/// The definition of the GEMM, summed in f64 by one thread for each element.
kernsel::Status reference(const kernels::Job& job, hipStream_t stream);

}  // namespace blas
