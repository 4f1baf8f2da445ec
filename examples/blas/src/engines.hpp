#pragma once

#include <vector>

#include <blas/gemm.hpp>

#include <kernsel/knobs/engine.hpp>

#include "kernels.hpp"

namespace blas {

std::vector<kernsel::Engine<Gemm, Operands>> engines();

kernels::Job job_for(const Gemm& problem, const Operands& operands, int splits = 1,
                     kernsel::Workspace workspace = {});

/// What admission must know of the operands: the alignment of every column of A and B.
kernsel::Limits limits_of(const Gemm& problem, const Operands& operands);

}  // namespace blas
