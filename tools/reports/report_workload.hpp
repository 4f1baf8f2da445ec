#pragma once

#include <map>

#include <kernsel/workload/workload_text.hpp>

#include "exports/tuning_files.hpp"
#include "reports/report.hpp"
#include "reports/roofline.hpp"

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// One distinct problem, with all that the user's files say of it.
struct ReportedProblem {
  Request<AnyProblem> request;
  std::uint64_t calls = 0;
  double work = 0;
  double time_us = 0;  ///< Of one call; 0 for a problem that is no GEMM.
  bool is_measured = false;
  std::optional<RecordedSolution> own = {};  ///< What the user's tuning file gives it.
  std::optional<std::int64_t> logged_index = {};

  /// What problems are ranked by.
  [[nodiscard]] double weight() const {
    return time_us > 0 ? time_us * static_cast<double>(calls) : work;
  }
};

struct ReportWorkload {
  std::vector<ReportedProblem> problems;  ///< Heaviest first.
  std::string basis;                      ///< How they are weighed, as a sentence.
  bool has_times = false;
  bool has_tuning_files = false;
  std::size_t for_other_devices = 0;  ///< Rows of those files.

  void sort() {
    std::stable_sort(problems.begin(), problems.end(),
                     [](const auto& a, const auto& b) { return a.weight() > b.weight(); });
  }

  /// Gives each problem with no measured time the roofline's, scaled to the measured ones.
  void estimate_times(const std::vector<GemmProblem>& gemms, const Device& device) {
    const Roofline roofline = Roofline::of(device);
    std::vector<double> ratios;
    for (std::size_t i = 0; i < problems.size(); ++i) {
      if (problems[i].is_measured)
        ratios.push_back(problems[i].time_us / roofline.time_us(gemms[i]));
    }
    std::sort(ratios.begin(), ratios.end());
    const double scale = ratios.empty() ? 1 : ratios[ratios.size() / 2];
    for (std::size_t i = 0; i < problems.size(); ++i) {
      if (!problems[i].is_measured) problems[i].time_us = scale * roofline.time_us(gemms[i]);
    }
    has_times = true;
    basis = ratios.empty()
                ? fmt::format("Times are estimated from the roofline of {}.", roofline.architecture)
            : ratios.size() == problems.size()
                ? "Times are those in the files."
                : fmt::format(
                      "Times are measured for {}, and else estimated from the roofline of {}, "
                      "scaled to those.",
                      ratios.size(), roofline.architecture);
    sort();
  }
};

/// Tells the calls in some files from the tuning in them, and matches the one to the other as the
/// program that reads each tuning file would.
class GemmWorkloadReader {
 public:
  explicit GemmWorkloadReader(const Device& device) : device_(device) {}

  Result<ReportWorkload> read(const std::vector<TextSource>& sources,
                              const WorkloadOptions& options) {
    const auto add = [&](const WorkloadRow& row) {
      if (row.is_tuning() || !row.timed.empty()) {
        measured_.push_back(row);
        measured_.back().timed.resize(std::min<std::size_t>(row.timed.size(), 1));
      } else {
        has_log_ |= row.tunableop_cells.empty();
        add_calls(row);
      }
    };
    for (const TextSource& source : sources) {
      const std::size_t first = measured_.size();
      KERNSEL_ASSIGN(const WorkloadFacts facts, for_each_workload_row(source, options, {add}));
      for (std::size_t i = first; i < measured_.size(); ++i)
        remember(measured_[i], facts.git_version.has_value());
    }
    // With no log, the measured problems are themselves work, as those of an untuned file are.
    for (std::size_t i = 0; i < measured_.size() && !has_log_; ++i) add_calls(measured_[i]);
    if (gemms_.entries.empty())
      return fail(ErrorCode::bad_file, "{} states versions, but holds no problems",
                  sources[0].name);
    std::vector<GemmProblem> gemms;
    for (std::size_t i = 0; i < gemms_.entries.size(); ++i) {
      const auto& [request, calls, work] = gemms_.entries[i];
      gemms.push_back(request.problem);
      ReportedProblem& problem = result_.problems[i];
      problem.request = {to_any(request.problem), request.limits};
      problem.calls = calls;
      problem.work = flops_of(request.problem) * static_cast<double>(calls);
      if (const auto timed = times_.find(gemm_text(request.problem)); timed != times_.end())
        problem.time_us = timed->second;
      problem.own = own_solution(request.problem);
      if (problem.own && problem.own->time_us > 0) problem.time_us = problem.own->time_us;
      problem.is_measured = problem.time_us > 0;
    }
    result_.estimate_times(gemms, device_);
    return std::move(result_);
  }

 private:
  void add_calls(const WorkloadRow& row) {
    const std::size_t position = gemms_.add(row.request, row.calls);
    result_.problems.resize(gemms_.entries.size());
    ReportedProblem& problem = result_.problems[position];
    if (row.logged_index) problem.logged_index = row.logged_index;
    if (row.winner.time_us > 0 && is_for_device(row.winner, device_))
      problem.time_us = row.winner.time_us;
  }

  /// A benchmark's output gives only a time, since no program takes its solutions from that.
  void remember(const WorkloadRow& row, bool is_override) {
    const GemmProblem& gemm = row.request.problem;
    result_.has_tuning_files |= row.is_tuning();
    if (!is_for_device(row.winner, device_)) {
      ++result_.for_other_devices;
    } else if (!row.is_tuning()) {
      times_[gemm_text(gemm)] = row.winner.time_us;
    } else if (!row.tunableop_cells.empty()) {
      const bool has_leading_dimensions = contains(lowercase(row.tunableop_cells[1]), "_ld_");
      own_.try_emplace(
          tunableop_key({row.request}, has_leading_dimensions).value_or(gemm_text(gemm)),
          row.winner);
    } else {
      own_.try_emplace(is_override ? override_key(gemm) : gemm_text(gemm), row.winner);
    }
  }

  [[nodiscard]] std::optional<RecordedSolution> own_solution(const GemmProblem& gemm) const {
    if (own_.empty()) return std::nullopt;
    for (const std::string& key :
         {tunableop_key({{gemm}}, true).value_or(""), tunableop_key({{gemm}}, false).value_or(""),
          gemm_text(gemm), override_key(gemm)}) {
      if (const auto found = own_.find(key); found != own_.end()) return found->second;
    }
    return std::nullopt;
  }

  const Device& device_;
  GemmMerger gemms_;
  ReportWorkload result_;
  std::vector<WorkloadRow> measured_;
  std::map<std::string, RecordedSolution> own_;  ///< By the key that its reader looks it up by.
  std::map<std::string, double> times_;
  bool has_log_ = false;
};

inline Result<ReportWorkload> read_report_workload(const Schema& schema, const Device& device,
                                                   const std::vector<TextSource>& sources,
                                                   const WorkloadOptions& options) {
  if (schema.name == gemm_schema().name) return GemmWorkloadReader(device).read(sources, options);
  KERNSEL_ASSIGN(const auto workload, read_workload_of(schema, sources, options));
  ReportWorkload result;
  result.basis = "Work is counted as the product of the sizes.";
  std::vector<GemmProblem> gemms;
  for (const auto& [request, calls, work] : workload.entries) {
    result.problems.push_back({request, calls, work});
    if (!describes_gemm(schema)) continue;
    std::vector<NamedCell> cells;
    for (std::size_t i = 0; i < schema.fields.size(); ++i)
      cells.emplace_back(schema.fields[i].name, schema.fields[i].text(request.problem.values[i]));
    if (const auto gemm = problem_request(gemm_schema(), cells, options))
      gemms.push_back(from_any<GemmProblem>(gemm->problem));
  }
  if (gemms.size() == result.problems.size()) result.estimate_times(gemms, device);
  return result;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
