#pragma once

#include <optional>
#include <vector>

#include <blas/gemm.hpp>

#include <kernsel/knobs/engine.hpp>

#include "kernels.hpp"

namespace blas {

using GemmEngine = kernsel::Engine<Gemm, Operands>;

/// Those that launch this library's kernels.
std::vector<GemmEngine> own_engines();

/// cuBLASLt or hipBLASLt, if the build has found it.
std::optional<GemmEngine> vendor_engine();

/// The vendor's comes first, so it runs wherever no library says otherwise.
std::vector<GemmEngine> engines();

kernels::Job job_for(const Gemm& problem, const Operands& operands, int splits = 1,
                     kernsel::Workspace workspace = {});

/// What admission must know of the operands: the alignment of every column of A and B.
kernsel::Limits limits_of(const Gemm& problem, const Operands& operands);

}  // namespace blas
