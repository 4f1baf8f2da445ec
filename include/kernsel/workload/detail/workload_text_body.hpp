#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <kernsel/formats/detail/table_writer.hpp>
#include <kernsel/workload/workload_text.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The GEMM that has these transposes, sizes and matrix types, and defaults in all else.
inline GemmProblem plain_gemm(const GemmProblem& gemm) {
  GemmProblem plain{gemm.trans_a, gemm.trans_b, gemm.a_type, gemm.b_type, gemm.c_type, gemm.d_type};
  plain.m = gemm.m;
  plain.n = gemm.n;
  plain.k = gemm.k;
  plain.batch = gemm.batch;
  return plain.completed();
}

KERNSEL_DETAIL_INLINE std::vector<std::size_t> listed_fields(
    const Workload<GemmProblem>& workload) {
  std::vector<std::size_t> positions;
  for (const char* name : {"trans_a", "trans_b", "m", "n", "k", "batch", "lda", "ldb", "ldc", "ldd",
                           "a_type", "b_type", "c_type", "d_type", "compute_type"}) {
    positions.push_back(*gemm_schema().position(name));
  }
  std::vector<bool> set(gemm_schema().fields.size());
  for (const auto& entry : workload.entries) {
    const GemmProblem plain = plain_gemm(entry.request.problem);
    std::size_t position = 0;
    for_each_field<GemmProblem>([&](const auto& field) {
      if (entry.request.problem.*field.member != plain.*field.member) set[position] = true;
      ++position;
    });
  }
  for (const std::size_t position : positions) set[position] = false;
  for (std::size_t position = 0; position < set.size(); ++position) {
    if (set[position]) positions.push_back(position);
  }
  return positions;
}

}  // namespace detail

KERNSEL_DETAIL_INLINE std::string gemm_text(const GemmProblem& problem) {
  const GemmProblem gemm = problem.completed();
  std::string text = fmt::format("{}{} {}x{}x{} ", gemm.trans_a ? 'T' : 'N',
                                 gemm.trans_b ? 'T' : 'N', gemm.m, gemm.n, gemm.k);
  if (gemm.batch != 1) text += fmt::format("batch={} ", gemm.batch);
  text += name_of(gemm.a_type);
  if (gemm.b_type != gemm.a_type) text += fmt::format("*{}", name_of(gemm.b_type));
  if (gemm.d_type != gemm.a_type) text += fmt::format(">{}", name_of(gemm.d_type));
  GemmProblem plain = detail::plain_gemm(gemm);
  plain.c_type = gemm.d_type;
  plain.ldd = gemm.ldc;
  plain.alpha = gemm.alpha;
  plain.beta = gemm.beta;
  const AnyProblem values = to_any(gemm);
  const AnyProblem defaults = to_any(plain);
  for (std::size_t i = 0; i < values.values.size(); ++i) {
    if (values.values[i] == defaults.values[i]) continue;
    const Field& field = detail::gemm_schema().fields[i];
    text += fmt::format(" {}={}", field.name, field.text(values.values[i]));
  }
  return text;
}

namespace detail {

KERNSEL_DETAIL_INLINE std::string problem_text(const Schema& schema, const AnyProblem& problem) {
  const bool gemm = schema.name == gemm_schema().name;
  return gemm ? gemm_text(from_any<GemmProblem>(problem)) : schema.text(problem);
}

KERNSEL_DETAIL_INLINE std::string workload_csv(const Workload<GemmProblem>& workload) {
  const std::vector<Field>& fields = gemm_schema().fields;
  const std::vector<std::size_t> positions = listed_fields(workload);
  bool limited = false;
  bool misaligned = false;
  for (const auto& entry : workload.entries) {
    limited |= entry.request.limits.workspace != Limits::unlimited;
    misaligned |= entry.request.limits.alignment != Limits::full_alignment;
  }
  TableWriter writer;
  for (const std::size_t position : positions) writer.cell(fields[position].name);
  if (limited) writer.cell("workspace");
  if (misaligned) writer.cell("alignment");
  writer.row("calls");
  for (const auto& [request, calls, work] : workload.entries) {
    const AnyProblem problem = to_any(request.problem);
    for (const std::size_t i : positions) writer.cell(fields[i].text(problem.values[i]));
    const std::uint64_t bytes = request.limits.workspace;
    if (limited) bytes == Limits::unlimited ? writer.cell("unlimited") : writer.cell(bytes);
    if (misaligned) writer.cell(request.limits.alignment);
    writer.row(calls);
  }
  return writer.take();
}

}  // namespace detail

KERNSEL_DETAIL_END_NAMESPACE
