#pragma once

#include <limits>
#include <map>

#include <kernsel/workload/detail/problem_list_body.hpp>
#include <kernsel/workload/workload.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

namespace detail {

/// A merged entry keeps the tightest limits, so that its pick suits every call.
template <class Entry>
void add_calls(Entry& entry, const Limits& limits, std::uint64_t calls) {
  Limits& kept = entry.request.limits;
  kept.workspace = std::min(kept.workspace, limits.workspace);
  kept.alignment = std::min(kept.alignment, limits.alignment);
  kept.deterministic_only |= limits.deterministic_only;
  entry.calls = std::min(entry.calls + calls, max_calls);
}

template <class Entry>
void sort_by_work(std::vector<Entry>& entries) {
  std::stable_sort(entries.begin(), entries.end(),
                   [](const Entry& a, const Entry& b) { return a.work > b.work; });
}

KERNSEL_DETAIL_INLINE std::size_t GemmMerger::Same::operator()(const GemmProblem& gemm) const {
  std::uint64_t hash =
      static_cast<std::uint64_t>(gemm.a_type) * 4 + gemm.trans_a * 2U + gemm.trans_b;
  for (const std::int64_t size :
       {gemm.m, gemm.n, gemm.k, gemm.batch, gemm.lda, gemm.ldb, gemm.ldc}) {
    hash = (hash ^ static_cast<std::uint64_t>(size)) * 0x9E3779B97F4A7C15U;
    hash ^= hash >> 32;
  }
  return hash;
}

KERNSEL_DETAIL_INLINE bool GemmMerger::Same::operator()(const GemmProblem& a,
                                                        const GemmProblem& b) const {
  bool same = true;
  for_each_field<GemmProblem>([&](const auto& field) {
    using Type = typename std::decay_t<decltype(field)>::Type;
    same &= std::is_same_v<Type, Scalar> || a.*field.member == b.*field.member;
  });
  return same;
}

KERNSEL_DETAIL_INLINE std::size_t GemmMerger::add(const Request<GemmProblem>& request,
                                                  std::uint64_t calls) {
  const GemmProblem& gemm = request.problem;
  const auto [found, added] = positions_.try_emplace(gemm, entries.size());
  if (added) entries.push_back({request});
  auto& entry = entries[found->second];
  if (entry.request.problem.alpha != gemm.alpha) entry.request.problem.alpha = Scalar::other;
  if (entry.request.problem.beta != gemm.beta) entry.request.problem.beta = Scalar::other;
  add_calls(entry, request.limits, calls);
  return found->second;
}

/// The FLOPs of a problem of `convolution_schema`.
inline double convolution_flops(const AnyProblem& problem) {
  const auto value = [&](const std::string& field) {
    return static_cast<double>(problem.values[*convolution_schema().position(field)]);
  };
  double flops = 2 * value("n") * value("c") * value("k") / std::max(value("groups"), 1.0);
  for (const std::string axis : {"d", "h", "w"}) {
    const double filter = value("filter_" + axis);
    const double room =
        value(axis) + 2 * value("pad_" + axis) - value("dilation_" + axis) * (filter - 1) - 1;
    const double places =
        std::floor(std::max(room, 0.0) / std::max(value("stride_" + axis), 1.0)) + 1;
    flops *= filter * (value("transposed") != 0 ? value(axis) : places);
  }
  return flops;
}

/// As GemmMerger, for any other problems.
class ProblemMerger {
 public:
  void add(const ListedProblem<AnyProblem>& row) {
    const auto [found, added] = positions_.try_emplace(row.request.problem, entries_.size());
    if (added) entries_.push_back({row.request});
    add_calls(entries_[found->second], row.request.limits, row.calls);
  }

  std::vector<Workload<AnyProblem>::Entry> heaviest_first(const Schema& schema) {
    for (auto& [request, calls, work] : entries_) {
      const bool is_convolution = schema == convolution_schema();
      work = static_cast<double>(calls) * (is_convolution ? convolution_flops(request.problem) : 1);
      for (std::size_t i = 0; i < schema.fields.size() && !is_convolution; ++i) {
        const auto size = std::max<std::int64_t>(request.problem.values[i], 1);
        if (schema.fields[i].role == Role::size) work *= static_cast<double>(size);
      }
      work = std::min(work, 1e290);  // So that sums stay finite.
    }
    sort_by_work(entries_);
    return std::move(entries_);
  }

 private:
  std::map<AnyProblem, std::size_t> positions_;
  std::vector<Workload<AnyProblem>::Entry> entries_;
};

KERNSEL_DETAIL_INLINE Result<WorkloadFacts> for_each_workload_row(const TextSource& source,
                                                                  const WorkloadOptions& options,
                                                                  RowVisitors visit) {
  KERNSEL_ASSIGN(auto lines, LineReader::open(source));
  return WorkloadReader(std::move(lines), options, WorkloadReader::Rows::work, std::move(visit))
      .read();
}

KERNSEL_DETAIL_INLINE Result<LoggedWork> read_logged_work(const std::vector<TextSource>& sources,
                                                          const WorkloadOptions& options,
                                                          bool with_convolutions) {
  GemmMerger gemms;
  ProblemMerger convolutions;
  RowVisitors visit{[&](const WorkloadRow& row) { gemms.add(row.request, row.calls); }};
  if (with_convolutions) visit.convolution = [&](const auto& row) { convolutions.add(row); };
  LoggedWork result;
  for (const TextSource& source : sources) {
    KERNSEL_ASSIGN(result.gemms.files.emplace_back(),
                   for_each_workload_row(source, options, visit));
  }
  for (auto& [request, calls, work] : gemms.entries)
    work = flops_of(request.problem) * static_cast<double>(calls);
  sort_by_work(gemms.entries);
  result.gemms.entries = std::move(gemms.entries);
  result.convolutions = {convolutions.heaviest_first(convolution_schema()), result.gemms.files};
  if (!sources.empty() && result.gemms.entries.empty() && result.convolutions.entries.empty()) {
    return fail(ErrorCode::bad_file, "{} states versions, but holds no problems",
                result.gemms.files[0].name);
  }
  return result;
}

}  // namespace detail

KERNSEL_DETAIL_INLINE Result<Workload<GemmProblem>> read_workload(
    const std::vector<TextSource>& sources, const WorkloadOptions& options) {
  KERNSEL_ASSIGN(detail::LoggedWork work, detail::read_logged_work(sources, options, false));
  return std::move(work.gemms);
}

KERNSEL_DETAIL_INLINE Result<Workload<AnyProblem>> read_workload_of(
    const Schema& schema, const std::vector<TextSource>& sources, const WorkloadOptions& options) {
  Workload<AnyProblem> workload;
  if (schema.name == detail::gemm_schema().name) {
    KERNSEL_ASSIGN(auto gemms, read_workload(sources, options));
    for (const auto& [request, calls, work] : gemms.entries) {
      workload.entries.push_back({{to_any(request.problem), request.limits}, calls, work});
    }
    workload.files = std::move(gemms.files);
    return workload;
  }
  detail::ProblemMerger merger;
  for (const TextSource& source : sources) {
    KERNSEL_ASSIGN(
        workload.files.emplace_back(),
        detail::for_each_problem(schema, source, options, detail::WorkloadReader::Rows::work,
                                 [&](const auto& row) { merger.add(row); }));
  }
  workload.entries = merger.heaviest_first(schema);
  return workload;
}

KERNSEL_DETAIL_END_NAMESPACE
