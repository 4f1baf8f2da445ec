#pragma once

#include <kernsel/gemm/analytical_node.hpp>
#include <kernsel/gemm/kernel.hpp>
#include <kernsel/gemm/problem.hpp>
#include <kernsel/gemm/rocblas.hpp>

// All that building or loading a Library<GemmProblem> needs.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

struct Tree;

struct GemmExtensions {
  static KERNSEL_DETAIL_INLINE void add_to(Tree& tree);
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/gemm/detail/gemm_body.hpp>
#endif
