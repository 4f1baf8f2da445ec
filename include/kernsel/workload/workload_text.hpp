#pragma once

#include <kernsel/workload/workload_row.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The positions of the fields worth a column: the usual ones, and those that some problem sets.
KERNSEL_DETAIL_INLINE std::vector<std::size_t> listed_fields(const Workload<GemmProblem>& workload);

/// A few words for a GEMM or a convolution, and every field for any other problem.
KERNSEL_DETAIL_INLINE std::string problem_text(const Schema& schema, const AnyProblem& problem);

/// The workload as a table that `read_workload` and `read_gemm_list` read back.
KERNSEL_DETAIL_INLINE std::string workload_csv(const Workload<GemmProblem>& workload);

KERNSEL_DETAIL_INLINE std::string workload_csv(const Schema& schema,
                                               const Workload<AnyProblem>& workload);

}  // namespace detail

/// A GEMM in a few words: `TN 4096x128x1024 batch=8 f8>bf16 bias_type=bf16`. The sizes are m, n and
/// k, and a field at its default is not named. Nor are alpha and beta.
KERNSEL_DETAIL_INLINE std::string gemm_text(const GemmProblem& problem);

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/workload/detail/workload_text_body.hpp>
#endif
