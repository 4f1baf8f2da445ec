#pragma once

#include <variant>

#include <kernsel/workload/workload.hpp>
#include <kernsel/workload/workload_text.hpp>

#include "exports/counterpart.hpp"
#include "exports/tuning_files.hpp"

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

enum class TuningFormat : std::uint8_t { hipblaslt_override, tunableop };

struct ExportOptions {
  TuningFormat format = TuningFormat::hipblaslt_override;

  /// The library that the rows' indices belong to, and whose picks rows with no winner get. Unset,
  /// that is the library being written for.
  std::optional<std::variant<Selector<GemmProblem>, Selector<AnyProblem>>> from = {};

  /// If set, a row with no winner gets that of the nearest tuned problem of its kind that is
  /// admitted, each of whose sizes is within this factor of its own; and no pick otherwise.
  std::optional<double> extend_within = {};

  WorkloadOptions reading = {};
};

/// What became of one problem.
struct ExportedRow {
  enum class Fate : std::uint8_t {
    kept,      ///< Its winner stands as it was.
    carried,   ///< Its winner was found in the new library.
    extended,  ///< It has the winner of a nearby problem.
    picked,    ///< It has a library's pick.
    left_out,
  };

  WorkloadRow row;  ///< With the winner to write, unless it is left out.
  Fate fate = Fate::left_out;
  std::optional<std::int64_t> old_index = {};
  std::string note = {};  ///< Why it is left out, or what it was extended from.
};

struct TuningExport {
  std::vector<ExportedRow> rows;
  TuningBuild build;  ///< What the files read said of theirs.

  /// The rows to write.
  [[nodiscard]] std::vector<WorkloadRow> written() const {
    std::vector<WorkloadRow> result;
    for (const ExportedRow& one : rows) {
      if (one.fate != ExportedRow::Fate::left_out) result.push_back(one.row);
    }
    return result;
  }
};

class TuningExporter {
 public:
  TuningExporter(const Selector<GemmProblem>& target, const ExportOptions& options)
      : target_(target), options_(options) {}

  /// Keeps one row of each problem: one for this device, then one with a winner, then the fastest.
  void add(const WorkloadRow& row) {
    const auto rank = [&](const RecordedWinner& winner) {
      return std::tuple(!for_device(winner), winner.backend.empty(),
                        winner.time_us > 0 ? winner.time_us : HUGE_VAL);
    };
    const bool own_key = options_.format == TuningFormat::tunableop;
    std::string key = own_key ? tunableop_key(row, true).value_or("") : "";
    if (key.empty()) key = gemm_text(row.request.problem);
    const auto [found, added] = positions_.try_emplace(std::move(key), results_.size());
    if (added) results_.emplace_back();
    ExportedRow& kept = results_[found->second];
    if (added || rank(row.winner) < rank(kept.row.winner)) {
      kept = {row, Fate::left_out, row.winner.index};
    }
  }

  Result<std::vector<ExportedRow>> run() {
    std::vector<ExportedRow*> order;
    for (ExportedRow& result : results_) order.push_back(&result);
    // Tuned rows go first, since the others may take their winners.
    std::stable_partition(order.begin(), order.end(),
                          [](const ExportedRow* one) { return !one->row.winner.backend.empty(); });
    for (ExportedRow* result : order) {
      const Status status = settle(*result);
      if (status) continue;
      if (status.error().code() != ErrorCode::no_solution) return fail(status.error());
      result->fate = Fate::left_out;
      result->note = status.error().message();
    }
    return std::move(results_);
  }

 private:
  using Fate = ExportedRow::Fate;

  [[nodiscard]] bool for_device(const RecordedWinner& winner) const {
    const Device& device = target_.device();
    const std::string architecture = lowercase(split(winner.architecture, ':')[0]);
    return (architecture.empty() || architecture == device.architecture) &&
           (winner.cu_count == 0 || device.cu_count == 0 || winner.cu_count == device.cu_count);
  }

  Status settle(ExportedRow& result) {
    WorkloadRow& row = result.row;
    RecordedWinner& winner = row.winner;
    const bool tuned = !winner.backend.empty();
    const bool tunableop = options_.format == TuningFormat::tunableop;
    if (tuned && !for_device(winner)) {
      return left_out("it was tuned for another device, {}{}", winner.architecture,
                      winner.cu_count == 0 ? "" : fmt::format(" with {} CUs", winner.cu_count));
    }
    if (const auto key = tunableop_key(row, true); tunableop && !key) {
      return left_out("{}", key.error().message());
    }
    if (tuned && (winner.backend != "hipblaslt" || !winner.index)) {
      result.fate = Fate::kept;
      if (tunableop && winner.backend == "default") return {};
      if (tunableop && winner.backend == "rocblas" && winner.index && !options_.from) return {};
      return left_out("its winner is not a hipBLASLt solution, but {}", shown(winner.backend));
    }
    const bool extends = !tuned && options_.extend_within;
    result.fate = tuned     ? (options_.from ? Fate::carried : Fate::kept)
                  : extends ? Fate::extended
                            : Fate::picked;
    KERNSEL_ASSIGN(const Solution* solution, tuned     ? carry(row)
                                             : extends ? extend(result)
                                                       : pick(row));
    if (solution->index == 0 && !tunableop)
      return left_out("hipBLASLt ignores an override with the index 0");
    if (tuned) tuned_[kind_of(row.request.problem)].emplace_back(row.request.problem, solution);
    winner = {"hipblaslt", solution->index, tuned ? winner.time_us : 0,
              target_.device().architecture, target_.device().cu_count};
    return {};
  }

  /// Gives `ask` the old library's selector, and the row's request in that library's terms.
  template <class Ask>
  auto ask_old(const WorkloadRow& row, Ask ask) const {
    if (const auto* gemms = std::get_if<0>(&*options_.from)) return ask(*gemms, row.request);
    const Selector<AnyProblem>& learned = std::get<1>(*options_.from);
    return ask(learned,
               Request<AnyProblem>{gemm_as(learned.library().schema(), row.request.problem),
                                   row.request.limits});
  }

  Result<const Solution*> carry(const WorkloadRow& row) const {
    const std::int64_t index = *row.winner.index;
    if (!options_.from) {
      return admitted_index(target_, row.request, index, "it does not fit this library");
    }
    KERNSEL_ASSIGN(const Solution* old, ask_old(row, [&](const auto& from, const auto& request) {
                     return admitted_index(from, request, index, "it does not fit the old library");
                   }));
    return counterpart(target_, *old, row.request);
  }

  Result<const Solution*> pick(const WorkloadRow& row) const {
    const auto best_of = [](const auto& selector, const auto& request) {
      return selector.find_best_solution(request);
    };
    KERNSEL_ASSIGN(const Selection best,
                   options_.from ? ask_old(row, best_of) : best_of(target_, row.request));
    return options_.from ? counterpart(target_, *best.solution, row.request) : best.solution;
  }

  static std::string kind_of(GemmProblem gemm) {
    gemm.m = gemm.n = gemm.k = gemm.batch = 1;
    gemm.lda = gemm.ldb = gemm.ldc = gemm.ldd = 0;
    return gemm_text(gemm);
  }

  Result<const Solution*> extend(ExportedRow& result) {
    const GemmProblem& gemm = result.row.request.problem;
    const auto& tuned = tuned_[kind_of(gemm)];
    std::vector<std::pair<double, std::size_t>> near;
    for (std::size_t i = 0; i < tuned.size(); ++i) {
      double squares = 0;
      double widest = 1;
      for (const auto size :
           {&GemmProblem::m, &GemmProblem::n, &GemmProblem::k, &GemmProblem::batch}) {
        const auto [low, high] = std::minmax({gemm.*size, tuned[i].first.*size});
        const double ratio =
            std::max(static_cast<double>(high), 1.0) / std::max(static_cast<double>(low), 1.0);
        widest = std::max(widest, ratio);
        squares += std::log(ratio) * std::log(ratio);
      }
      if (widest <= *options_.extend_within) near.emplace_back(squares, i);
    }
    if (near.empty()) {
      return left_out("no tuned problem of its kind is within a factor of {}",
                      *options_.extend_within);
    }
    std::sort(near.begin(), near.end());
    for (const auto& [squares, i] : near) {
      if (!target_.admit(*tuned[i].second, result.row.request)) continue;
      result.note = "from " + gemm_text(tuned[i].first);
      return tuned[i].second;
    }
    return admitted_solution(target_, *tuned[near[0].second].second, result.row.request,
                             "no nearby winner is admitted");
  }

  const Selector<GemmProblem>& target_;
  const ExportOptions& options_;
  std::map<std::string, std::size_t> positions_;
  std::vector<ExportedRow> results_;
  std::map<std::string, std::vector<std::pair<GemmProblem, const Solution*>>> tuned_;
};

/// The build that wrote a tuning file, however few its rows.
inline Result<TuningBuild> read_tuning_build(const TextSource& source) {
  TuningBuild build;
  KERNSEL_ASSIGN(const WorkloadFacts facts,
                 for_each_workload_row(source, {Layout::blas},
                                       [&](const WorkloadRow& row) { build.imitate(row); }));
  KERNSEL_TRY(build.adopt(facts));
  return build;
}

/// Gives each distinct problem of some tuning files and workloads a solution that `target`, one of
/// hipBLASLt's libraries, admits for it, or the reason why it has none.
inline Result<TuningExport> export_tuning(const std::vector<TextSource>& sources,
                                          const Selector<GemmProblem>& target,
                                          const ExportOptions& options = {}) {
  const auto* learned = options.from ? std::get_if<1>(&*options.from) : nullptr;
  if (learned != nullptr && !describes_gemm(learned->library().schema())) {
    return fail(ErrorCode::invalid_value, "the old library is not one of GEMMs");
  }
  if (options.extend_within && !(*options.extend_within >= 1)) {
    return fail(ErrorCode::invalid_value, "the factor to extend within must be at least 1");
  }
  TuningExporter exporter(target, options);
  TuningExport result;
  for (const TextSource& source : sources) {
    KERNSEL_ASSIGN(const WorkloadFacts facts,
                   for_each_workload_row(source, options.reading, [&](const WorkloadRow& row) {
                     result.build.imitate(row);
                     exporter.add(row);
                   }));
    KERNSEL_TRY(result.build.adopt(facts));
  }
  KERNSEL_ASSIGN(result.rows, exporter.run());
  return result;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
