#pragma once

#include <kernsel/formats/text_source.hpp>
#include <kernsel/workload/workload_row.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Whether a GEMM has every field, as it has for a library learned from a table of GEMM timings.
KERNSEL_DETAIL_INLINE bool describes_gemm(const Schema& schema);

/// A GEMM in the terms of a schema that `describes_gemm`. A label that it lacks matches no other.
KERNSEL_DETAIL_INLINE AnyProblem gemm_as(const Schema& schema, const GemmProblem& gemm);

/// The same for any type that has every field of `schema`.
KERNSEL_DETAIL_INLINE AnyProblem problem_as(const Schema& schema, const Schema& own,
                                            const AnyProblem& problem);

/// One request from what would be a row of such a table. An unknown name is an error.
KERNSEL_DETAIL_INLINE Result<Request<AnyProblem>> problem_request(
    const Schema& schema, const std::vector<NamedCell>& cells, const WorkloadOptions& options = {});

}  // namespace detail

/// The GEMMs of a file of any workload format, taken as hipBLASLt takes queries: a size may be 0,
/// and leading dimensions are not checked. A row of a table that cannot be read is an error. Where
/// neither the file nor the options settle the layout, it is BLAS, and the logger hears so.
KERNSEL_DETAIL_INLINE Result<std::vector<ListedProblem<GemmProblem>>> read_gemm_list(
    const TextSource& source, const WorkloadOptions& options = {});

/// The problems of a table with a column for each field, and optionally `workspace`, `alignment`
/// and `calls`. If the fields describe a GEMM, any file that `read_gemm_list` takes will do too,
/// and if they are among those of `convolution_schema`, a log of MIOpen's.
KERNSEL_DETAIL_INLINE Result<std::vector<ListedProblem<AnyProblem>>> read_problem_list(
    const Schema& schema, const TextSource& source, const WorkloadOptions& options = {});

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/workload/detail/problem_list_body.hpp>
#endif
