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

/// `forward f16 n=6 c=48 96x96 k=80 filter=3x3 pad=1x1`: what is at its default is not named.
inline std::string convolution_text(const AnyProblem& problem) {
  const Schema& schema = convolution_schema();
  const auto text_of = [&](const std::string& field) {
    const std::size_t position = *schema.position(field);
    return schema.fields[position].text(problem.values[position]);
  };
  const bool is_flat = text_of("d") == "1" && text_of("filter_d") == "1";
  const auto extent = [&](const std::string& prefix) {
    return (is_flat ? "" : text_of(prefix + "d") + "x") + text_of(prefix + "h") + "x" +
           text_of(prefix + "w");
  };
  std::string text =
      fmt::format("{} {} n={} c={} {} k={} filter={}", text_of("direction"), text_of("dtype"),
                  text_of("n"), text_of("c"), extent(""), text_of("k"), extent("filter_"));
  for (const std::string name : {"pad", "stride", "dilation"}) {
    const std::string sizes = extent(name + "_");
    if (!is_among(sizes, name == "pad" ? "0x0 0x0x0" : "1x1 1x1x1"))
      text += fmt::format(" {}={}", name, sizes);
  }
  if (text_of("groups") != "1") text += " groups=" + text_of("groups");
  if (text_of("transposed") != "0") text += " transposed";
  for (const std::string name : {"in_layout", "filter_layout", "out_layout"}) {
    if (text_of(name) != "channels_first") text += fmt::format(" {}={}", name, text_of(name));
  }
  return text;
}

KERNSEL_DETAIL_INLINE std::string workload_csv(const Schema& schema,
                                               const Workload<AnyProblem>& workload) {
  TableWriter writer;
  for (const Field& field : schema.fields) writer.cell(field.name);
  writer.row("calls");
  for (const auto& [request, calls, work] : workload.entries) {
    for (std::size_t i = 0; i < schema.fields.size(); ++i) {
      const Field& field = schema.fields[i];
      field.labels.empty() ? writer.cell(request.problem.values[i])
                           : writer.cell(field.text(request.problem.values[i]));
    }
    writer.row(calls);
  }
  return writer.take();
}

KERNSEL_DETAIL_INLINE std::string problem_text(const Schema& schema, const AnyProblem& problem) {
  if (schema == convolution_schema()) return convolution_text(problem);
  const bool gemm = schema.name == gemm_schema().name;
  return gemm ? gemm_text(from_any<GemmProblem>(problem)) : schema.text(problem);
}

KERNSEL_DETAIL_INLINE std::string workload_csv(const Workload<GemmProblem>& workload) {
  const std::vector<Field>& fields = gemm_schema().fields;
  const std::vector<std::size_t> positions = listed_fields(workload);
  bool limited = false;
  bool misaligned = false;
  bool deterministic = false;
  bool has_budget = false;
  for (const auto& entry : workload.entries) {
    limited |= entry.request.limits.workspace != Limits::unlimited;
    misaligned |= entry.request.limits.alignment != Limits::full_alignment;
    deterministic |= entry.request.limits.deterministic_only;
    has_budget |= entry.request.limits.cu_budget != 0;
  }
  TableWriter writer;
  for (const std::size_t position : positions) writer.cell(fields[position].name);
  if (limited) writer.cell("workspace");
  if (misaligned) writer.cell("alignment");
  if (deterministic) writer.cell("deterministic");
  if (has_budget) writer.cell("cu_budget");
  writer.row("calls");
  for (const auto& [request, calls, work] : workload.entries) {
    const AnyProblem problem = to_any(request.problem);
    for (const std::size_t i : positions) writer.cell(fields[i].text(problem.values[i]));
    const std::uint64_t bytes = request.limits.workspace;
    if (limited) bytes == Limits::unlimited ? writer.cell("unlimited") : writer.cell(bytes);
    if (misaligned) writer.cell(request.limits.alignment);
    if (deterministic) writer.cell(int{request.limits.deterministic_only});
    if (has_budget) writer.cell(request.limits.cu_budget);
    writer.row(calls);
  }
  return writer.take();
}

}  // namespace detail

KERNSEL_DETAIL_END_NAMESPACE
