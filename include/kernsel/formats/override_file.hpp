#pragma once

#include <kernsel/gemm/problem.hpp>
#include <kernsel/policy/overrides.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The operation that override files match: hipDNN's `matmul` for a GemmProblem, with a leading
/// batch dimension if there are several, and `plain_operation` for any other problem.
[[nodiscard]] KERNSEL_DETAIL_INLINE Operation standard_operation(const Schema& schema,
                                                                 const AnyProblem& problem);

}  // namespace detail

/// The rules of an override file in hipDNN's format, version 1 or 2. A bad rule is left out, with a
/// warning that gives its place. `name` stands for the text in messages.
KERNSEL_DETAIL_INLINE Result<Overrides> parse_overrides(std::string_view text,
                                                        std::string_view name);

KERNSEL_DETAIL_INLINE Result<Overrides> read_overrides(const std::string& path);

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/formats/detail/override_file_body.hpp>
#endif
