#pragma once

#include <limits>
#include <map>

#include <kernsel/workload/detail/problem_list_body.hpp>
#include <kernsel/workload/workload.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

namespace detail {

/// Alpha and beta do not make another problem.
struct SameGemm {
  template <class Field>
  static constexpr bool counts = !std::is_same_v<typename Field::Type, Scalar>;

  std::size_t operator()(const GemmProblem& gemm) const {
    std::uint64_t hash =
        static_cast<std::uint64_t>(gemm.a_type) * 4 + gemm.trans_a * 2U + gemm.trans_b;
    for (const std::int64_t size :
         {gemm.m, gemm.n, gemm.k, gemm.batch, gemm.lda, gemm.ldb, gemm.ldc}) {
      hash = (hash ^ static_cast<std::uint64_t>(size)) * 0x9E3779B97F4A7C15U;
      hash ^= hash >> 32;
    }
    return hash;
  }

  bool operator()(const GemmProblem& a, const GemmProblem& b) const {
    bool same = true;
    for_each_field<GemmProblem>([&](const auto& field) {
      if (counts<std::decay_t<decltype(field)>>) same &= a.*field.member == b.*field.member;
    });
    return same;
  }
};

/// A merged entry keeps the tightest limits, so that its pick suits every call.
template <class Entry>
void add_calls(Entry& entry, const Limits& limits, std::uint64_t calls) {
  Limits& kept = entry.request.limits;
  kept.workspace = std::min(kept.workspace, limits.workspace);
  kept.alignment = std::min(kept.alignment, limits.alignment);
  constexpr std::uint64_t most = std::numeric_limits<std::int64_t>::max();
  entry.calls = std::min(entry.calls + calls, most);
}

template <class Entry>
void sort_by_work(std::vector<Entry>& entries) {
  std::stable_sort(entries.begin(), entries.end(),
                   [](const Entry& a, const Entry& b) { return a.work > b.work; });
}

KERNSEL_DETAIL_INLINE Result<WorkloadFacts> for_each_workload_row(
    const TextSource& source, const WorkloadOptions& options,
    std::function<void(const WorkloadRow&)> visit) {
  KERNSEL_ASSIGN(auto lines, LineReader::open(source));
  return WorkloadReader(options, WorkloadReader::Rows::work, std::move(visit))
      .read(std::move(lines));
}

}  // namespace detail

KERNSEL_DETAIL_INLINE Result<Workload<GemmProblem>> read_workload(
    const std::vector<TextSource>& sources, const WorkloadOptions& options) {
  Workload<GemmProblem> workload;
  std::unordered_map<GemmProblem, std::size_t, detail::SameGemm, detail::SameGemm> positions;
  const auto add = [&](const detail::WorkloadRow& row) {
    const GemmProblem& gemm = row.request.problem;
    const auto [found, added] = positions.try_emplace(gemm, workload.entries.size());
    if (added) workload.entries.push_back({row.request});
    auto& entry = workload.entries[found->second];
    if (entry.request.problem.alpha != gemm.alpha) entry.request.problem.alpha = Scalar::other;
    if (entry.request.problem.beta != gemm.beta) entry.request.problem.beta = Scalar::other;
    detail::add_calls(entry, row.request.limits, row.calls);
  };
  for (const TextSource& source : sources) {
    KERNSEL_ASSIGN(auto facts, detail::for_each_workload_row(source, options, add));
    workload.files.push_back(std::move(facts));
  }
  for (auto& entry : workload.entries) {
    entry.work = detail::flops_of(entry.request.problem) * static_cast<double>(entry.calls);
  }
  detail::sort_by_work(workload.entries);
  return workload;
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
  std::map<AnyProblem, std::size_t> positions;
  const auto add = [&](const ListedProblem<AnyProblem>& row) {
    const auto [found, added] = positions.try_emplace(row.request.problem, workload.entries.size());
    if (added) workload.entries.push_back({row.request});
    detail::add_calls(workload.entries[found->second], row.request.limits, row.calls);
  };
  for (const TextSource& source : sources) {
    KERNSEL_ASSIGN(auto facts, detail::for_each_problem(schema, source, options,
                                                        detail::WorkloadReader::Rows::work, add));
    workload.files.push_back(std::move(facts));
  }
  for (auto& entry : workload.entries) {
    entry.work = static_cast<double>(entry.calls);
    for (std::size_t i = 0; i < schema.fields.size(); ++i) {
      const auto size = std::max<std::int64_t>(entry.request.problem.values[i], 1);
      if (schema.fields[i].role == Role::size) entry.work *= static_cast<double>(size);
    }
    entry.work = std::min(entry.work, 1e290);  // So that sums stay finite.
  }
  detail::sort_by_work(workload.entries);
  return workload;
}

KERNSEL_DETAIL_END_NAMESPACE
