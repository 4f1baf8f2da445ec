#pragma once

#include <variant>

#include <kernsel/workload/workload_text.hpp>

#include "exports/counterpart.hpp"
#include "exports/rocblas_upgrade.hpp"
#include "exports/size_distance.hpp"
#include "exports/tuning_files.hpp"

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

enum class TuningFormat : std::uint8_t { hipblaslt_override, tunableop };

/// PyTorch gives hipBLASLt this much, and launches nothing for a solution that needs it all.
inline constexpr std::uint64_t pytorch_workspace = std::uint64_t{76} << 20U;

struct ExportOptions {
  TuningFormat format = TuningFormat::hipblaslt_override;

  /// The library that the rows' indices belong to, and whose picks rows with no winner get. Unset,
  /// that is the library being written for.
  std::optional<std::variant<Selector<GemmProblem>, Selector<AnyProblem>>> from = {};

  /// If set, a row with no winner gets that of the nearest tuned problem of its kind that is
  /// admitted, each of whose sizes is within this factor of its own; and no pick otherwise.
  std::optional<double> extend_within = {};

  bool takes_closest = false;  ///< In place of a winner that the new library lacks.
  std::optional<std::uint64_t> workspace = {};  ///< What the program has, in bytes.
  std::optional<TuningBuild> like = {};         ///< The installation that is written for.
  WorkloadOptions reading = {};
  std::optional<RocblasUpgrade> rocblas = {};  ///< Its versions are taken from the files.
};

/// What became of one problem.
struct ExportedRow {
  enum class Fate : std::uint8_t {
    kept,      ///< Its winner stands as it was.
    carried,   ///< Its winner was found in the new library.
    extended,  ///< It has the winner of a nearby problem.
    picked,    ///< It has a library's pick.
    left_out,
    replaced,  ///< Its winner is gone, and it has the closest solution.
  };

  WorkloadRow row;  ///< With the winner to write, unless it is left out.
  Fate fate = Fate::left_out;
  std::optional<std::int64_t> old_index = {};
  std::string note = {};  ///< Why it is left out, or what it was extended from.
  std::optional<std::int64_t> closest_index = {};
  bool is_lost = false;       ///< It was tuned for this device, and the result is of no more use.
  bool is_estimated = false;  ///< Its pick may not be the library's own.
};

struct TuningExport {
  std::vector<ExportedRow> rows;
  TuningBuild build;  ///< What the file is to state.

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
      : target_(target),
        options_(options),
        is_tunableop_(options.format == TuningFormat::tunableop) {}

  /// Keeps one row of each problem: one for this device, then one with a winner, then the fastest.
  void add(WorkloadRow row) {
    if (is_tunableop_ && row.tunableop_cells.empty() && target_.device().architecture == "gfx942") {
      // ROCm 6 logs FNUZ as plain FP8, and PyTorch has no other FP8 on this architecture.
      GemmProblem& gemm = row.request.problem;
      for (DataType* type : {&gemm.a_type, &gemm.b_type, &gemm.c_type, &gemm.d_type,
                             &gemm.input_a_type, &gemm.input_b_type}) {
        if (*type == DataType::f8) *type = DataType::f8_fnuz;
        if (*type == DataType::bf8) *type = DataType::bf8_fnuz;
      }
    }
    const auto rank = [&](const RecordedSolution& winner) {
      return std::tuple(!is_for_device(winner, target_.device()), winner.backend.empty(),
                        winner.time_us > 0 ? winner.time_us : HUGE_VAL);
    };
    std::string key = is_tunableop_ ? tunableop_key(row, true).value_or("") : "";
    if (key.empty()) key = gemm_text(row.request.problem);
    const auto [found, added] = positions_.try_emplace(std::move(key), results_.size());
    if (added) results_.emplace_back();
    ExportedRow& kept = results_[found->second];
    if (added || rank(row.winner) < rank(kept.row.winner)) {
      kept = {row, Fate::left_out, row.winner.index};
      kept.row.timed.clear();
    }
  }

  [[nodiscard]] bool has_hipblaslt_winners() const {
    return std::any_of(results_.begin(), results_.end(), [](const ExportedRow& one) {
      return one.row.winner.backend == "hipblaslt";
    });
  }

  Result<std::vector<ExportedRow>> run(const TuningBuild& read, const TuningBuild& written) {
    build_ = written;
    const auto old_version = read.validator("ROCBLAS_VERSION");
    const auto new_version = written.validator("ROCBLAS_VERSION");
    keeps_rocblas_ = old_version && options_.like ? old_version == new_version : !options_.from;
    if (const auto& given = options_.rocblas)
      rocblas_ = {given->from, given->to, old_version, new_version};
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
  using Requests = std::vector<Request<GemmProblem>>;

  Status settle(ExportedRow& result) {
    RecordedSolution& winner = result.row.winner;
    const bool tuned = !winner.backend.empty();
    if (tuned && !is_for_device(winner, target_.device())) {
      return left_out("it was tuned for another device, {}{}", winner.architecture,
                      winner.cu_count == 0 ? "" : fmt::format(" with {} CUs", winner.cu_count));
    }
    KERNSEL_ASSIGN(Requests requests, requests_of(result.row));
    result.is_lost = tuned;
    if (tuned && (winner.backend != "hipblaslt" || !winner.index)) {
      if (rocblas_ && winner.backend == "rocblas" && winner.index) {
        KERNSEL_ASSIGN(winner.index, rocblas_->carry(result.row.request.problem, *winner.index));
        result.fate = Fate::carried;
      } else {
        KERNSEL_TRY(keep_other_winner(winner));
        result.fate = Fate::kept;
      }
      result.is_lost = false;
      return {};
    }
    const bool extends = !tuned && options_.extend_within;
    result.fate = tuned     ? (options_.from ? Fate::carried : Fate::kept)
                  : extends ? Fate::extended
                            : Fate::picked;
    KERNSEL_ASSIGN(const Solution* solution, tuned     ? carry(result, requests)
                                             : extends ? extend(result, requests)
                                                       : pick(result, requests));
    KERNSEL_TRY(admit(*solution, requests,
                      tuned ? "it does not fit this library" : "the pick does not fit"));
    if (solution->index == 0 && !is_tunableop_)
      return left_out("hipBLASLt ignores an override with the index 0");
    const bool is_measured = tuned && result.fate != Fate::replaced;
    if (is_measured)
      tuned_[kind_of(requests[0].problem)].emplace_back(requests[0].problem, solution);
    result.is_lost = result.fate == Fate::replaced;
    winner = {"hipblaslt", solution->index, is_measured ? winner.time_us : 0,
              target_.device().architecture, target_.device().cu_count};
    return {};
  }

  Status keep_other_winner(const RecordedSolution& winner) const {
    if (winner.backend == "hipblaslt") {
      return left_out("its winner has no index; run hipblaslt-bench with --print_kernel_info");
    }
    if (is_tunableop_ && winner.backend == "default") return {};
    if (is_tunableop_ && winner.backend == "rocblas" && winner.index) {
      return keeps_rocblas_
                 ? Status{}
                 : left_out("its winner is an index of another build of rocblas; see --rocblas");
    }
    return left_out("its winner is not a hipBLASLt solution, but {}", shown(winner.backend));
  }

  /// All that a row's solution must be admitted for. PyTorch runs it for whatever has the written
  /// key, and skips the GEMM if it does not fit, so the key is read back. The key says nothing of
  /// an activation, and the older one nothing of leading dimensions.
  Result<Requests> requests_of(const WorkloadRow& row) {
    Request<GemmProblem> own = row.request;
    const std::uint64_t usual = is_tunableop_ ? pytorch_workspace : Limits::unlimited;
    const std::uint64_t on_offer = options_.workspace.value_or(usual);
    own.limits.workspace =
        std::min(own.limits.workspace, on_offer - (is_tunableop_ && on_offer > 0 ? 1 : 0));
    if (!is_tunableop_) return Requests{own};
    const auto key = tunableop_key(row, build_);
    if (!key) return left_out("{}", key.error().message());
    if (const auto [first, is_new] = key_lines_.try_emplace(*key, row.line); !is_new) {
      return left_out("this PyTorch has one key for it and for line {}", first->second);
    }
    KERNSEL_ASSIGN(const auto read_back, read_gemm_list(TextSource::memory(*key)));
    const GemmProblem meant = read_back.front().request.problem;
    GemmProblem called = meant;
    for (const auto size : {&GemmProblem::lda, &GemmProblem::ldb, &GemmProblem::ldc})
      called.*size = own.problem.*size;
    called.ldd = called.ldc;
    const Activation activation = own.problem.activation;
    const bool is_fused = activation == Activation::relu || activation == Activation::gelu;
    if (is_fused && meant.bias_type != DataType::none) called.activation = activation;
    return Requests{{called, own.limits}, {meant, own.limits}};
  }

  Status admit(const Solution& solution, const Requests& requests, std::string_view verdict) const {
    for (const Request<GemmProblem>& request : requests)
      KERNSEL_TRY(admitted_solution(target_, solution, request, verdict));
    return {};
  }

  /// hipBLASLt tries an override for xf32 again as f32. PyTorch does not.
  Status fall_back_to_f32(Requests& requests) const {
    if (is_tunableop_)
      return left_out(
          "its solution is for f32, which PyTorch does not run for tf32; an override file can hold "
          "it");
    requests[0].problem.xf32 = false;
    return {};
  }

  /// Gives `ask` the selector that the rows' indices belong to, and a request in its terms.
  template <class Ask>
  auto ask_source(const Request<GemmProblem>& request, Ask ask) const {
    if (!options_.from) return ask(target_, request);
    if (const auto* gemms = std::get_if<0>(&*options_.from)) return ask(*gemms, request);
    const Selector<AnyProblem>& learned = std::get<1>(*options_.from);
    return ask(learned, Request<AnyProblem>{gemm_as(learned.library().schema(), request.problem),
                                            request.limits});
  }

  /// The solution with this index where it was tuned, if it served the problem there.
  Result<const Solution*> source_solution(Request<GemmProblem> request, std::int64_t index,
                                          Requests& requests) const {
    const auto find = [&](const auto& selector, const auto& asked) {
      return admitted_index(
          selector, asked, index,
          options_.from ? "it does not fit the old library" : "it does not fit this library");
    };
    Result<const Solution*> found = ask_source(request, find);
    if (found || !std::exchange(request.problem.xf32, false)) return found;
    Result<const Solution*> plain = ask_source(request, find);
    if (!plain) return found;
    KERNSEL_TRY(fall_back_to_f32(requests));
    return plain;
  }

  Result<const Solution*> carry(ExportedRow& result, Requests& requests) const {
    KERNSEL_ASSIGN(const Solution* old,
                   source_solution(result.row.request, *result.row.winner.index, requests));
    Result<const Solution*> same = options_.from ? counterpart(target_, *old, requests[0]) : old;
    if (!same && same.error().code() != ErrorCode::no_solution) return same;
    const Status fits =
        same ? admit(**same, requests,
                     is_tunableop_ ? "PyTorch would skip the GEMM" : "it no longer applies")
             : fail(same.error());
    if (fits) return same;
    KERNSEL_ASSIGN(auto candidates, target_.find_all_solutions(requests[0]));
    const auto is_refused = [&](const Solution* each) { return !admit(*each, requests, ""); };
    candidates.erase(std::remove_if(candidates.begin(), candidates.end(), is_refused),
                     candidates.end());
    const Solution* const closest = closest_solution(old->name, candidates);
    if (closest == nullptr) return fail(fits.error());
    result.closest_index = closest->index;
    result.note = fmt::format("{}; the closest is {} ({})", fits.error().message(), closest->index,
                              difference_text(old->name, closest->name));
    result.fate = Fate::replaced;
    return options_.takes_closest ? Result<const Solution*>(closest) : left_out("{}", result.note);
  }

  Result<const Solution*> pick(ExportedRow& result, Requests& requests) const {
    const Request<GemmProblem> request = requests[0];
    KERNSEL_ASSIGN(const Selection best,
                   ask_source(request, [](const auto& selector, const auto& asked) {
                     return selector.find_best_solution(asked);
                   }));
    result.is_estimated = best.estimated;
    if (best.estimated) result.note = "kernsel's estimate";
    if (request.problem.xf32) KERNSEL_TRY(source_solution(request, best.solution->index, requests));
    if (options_.from) return counterpart(target_, *best.solution, requests[0]);
    if (admit(*best.solution, requests, "")) return best.solution;
    constexpr std::int64_t most_tried = 64;
    KERNSEL_ASSIGN(const Ranking others, target_.find_top_solutions(request, most_tried));
    for (const Selection& other : others) {
      if (admit(*other.solution, requests, "")) return other.solution;
    }
    return best.solution;
  }

  static std::string kind_of(GemmProblem gemm) {
    gemm.m = gemm.n = gemm.k = gemm.batch = 1;
    gemm.lda = gemm.ldb = gemm.ldc = gemm.ldd = 0;
    return gemm_text(gemm);
  }

  Result<const Solution*> extend(ExportedRow& result, const Requests& requests) {
    const GemmProblem& gemm = requests[0].problem;
    const auto& tuned = tuned_[kind_of(gemm)];
    std::vector<std::pair<double, std::size_t>> near;
    for (std::size_t i = 0; i < tuned.size(); ++i) {
      SizeDistance distance;
      for (const auto size :
           {&GemmProblem::m, &GemmProblem::n, &GemmProblem::k, &GemmProblem::batch}) {
        distance.add(gemm.*size, tuned[i].first.*size);
      }
      if (distance.factor <= *options_.extend_within) near.emplace_back(distance.squares, i);
    }
    if (near.empty()) {
      return left_out("no tuned problem of its kind is within a factor of {}",
                      *options_.extend_within);
    }
    std::sort(near.begin(), near.end());
    for (const auto& [squares, i] : near) {
      if (!admit(*tuned[i].second, requests, "")) continue;
      result.note = "from " + gemm_text(tuned[i].first);
      return tuned[i].second;
    }
    return fail(
        admit(*tuned[near[0].second].second, requests, "no nearby winner is admitted").error());
  }

  const Selector<GemmProblem>& target_;
  const ExportOptions& options_;
  bool is_tunableop_;
  TuningBuild build_;
  bool keeps_rocblas_ = false;
  std::optional<RocblasUpgrade> rocblas_;
  std::map<std::string, std::size_t> positions_;
  std::map<std::string, std::size_t> key_lines_;
  std::vector<ExportedRow> results_;
  std::map<std::string, std::vector<std::pair<GemmProblem, const Solution*>>> tuned_;
};

/// The versions to state, given those of the files that were read.
inline Result<TuningBuild> build_to_state(const TuningBuild& read, const ExportOptions& options,
                                          const Device& device, bool has_indices) {
  TuningBuild build = options.like.value_or(read);
  if (!build.leading_dimensions) build.leading_dimensions = read.leading_dimensions;
  if (!build.transposes_in_winner) build.transposes_in_winner = read.transposes_in_winner;
  if (!options.like && options.from) {
    // The old installation must not take the new indices.
    build.git_version.reset();
    for (auto& [name, value] : build.validators) {
      if (column_key(name) == "hipblaslt_version") value = "unknown";
    }
  }
  if (options.like && !options.from && has_indices && read.has_other_hipblaslt(build)) {
    return fail(ErrorCode::invalid_value,
                "the winners are indices of hipBLASLt {}, and the file is to be for {}; name the "
                "library that they were tuned with after --from",
                read.hipblaslt_text(), build.hipblaslt_text());
  }
  const std::string architecture = build.validator("GCN_ARCH_NAME").value_or("");
  if (options.format == TuningFormat::tunableop &&
      !is_for_device({"", {}, 0, architecture}, device)) {
    if (options.like)
      return fail(ErrorCode::invalid_value, "--like is a file for {}, not for {}",
                  printable(architecture), device.name());
    for (auto& [name, value] : build.validators) {
      if (value == architecture) value = "unknown";
    }
  }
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
  TuningBuild read;
  const auto add = [&](const WorkloadRow& row) {
    read.follow_spelling(row);
    exporter.add(row);
  };
  for (const TextSource& source : sources) {
    KERNSEL_ASSIGN(const WorkloadFacts facts,
                   for_each_workload_row(source, options.reading, {add}));
    KERNSEL_TRY(read.add_versions(facts));
  }
  TuningExport result;
  KERNSEL_ASSIGN(result.build,
                 build_to_state(read, options, target.device(), exporter.has_hipblaslt_winners()));
  KERNSEL_ASSIGN(result.rows, exporter.run(read, result.build));
  return result;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
