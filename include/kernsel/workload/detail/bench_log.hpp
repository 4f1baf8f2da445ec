#pragma once

#include <map>

#include <kernsel/workload/detail/command_line.hpp>
#include <kernsel/workload/detail/gemm_columns.hpp>

// The command lines that hipBLASLt and rocBLAS log, one for each call.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// What one entry of a log holds: no row for another function, several for a grouped GEMM.
using LoggedRows = Result<std::vector<WorkloadRow>>;

inline Result<WorkloadRow> finish_logged(GemmDraft& draft, bool rocblas, FileNotes& notes) {
  const DataType usual = rocblas ? DataType::f32 : DataType::f16;
  GemmProblem& gemm = draft.problem;
  const bool lacks_a_type = gemm.a_type == DataType::none || gemm.b_type == DataType::none ||
                            (gemm.c_type == DataType::none && gemm.d_type == DataType::none);
  if (draft.precision == DataType::none && lacks_a_type) {
    draft.precision = usual;
    notes.once(Severity::warning, fmt::format("a matrix with no type is {}, as in {}-bench",
                                              name_of(usual), rocblas ? "rocblas" : "hipblaslt"));
  }
  if (draft.unread_rocblas_flags != 0)
    note_unknown(notes, "value of flags", std::to_string(draft.unread_rocblas_flags));
  // In rocBLAS the one precision is also the compute type, unless that is given.
  if (rocblas && gemm.compute_type == DataType::none) gemm.compute_type = draft.precision;
  KERNSEL_ASSIGN(WorkloadRow row, draft.finish(usual, Layout::blas));
  // A log names the solution that ran, which nobody tuned.
  if (!rocblas && row.winner.index >= 0) row.logged_index = row.winner.index;
  row.winner = {};
  row.logged_by = rocblas ? GemmVendor::rocblas : GemmVendor::hipblaslt;
  return row;
}

inline FlagForm bench_flag_form(std::string_view name) {
  if (is_among(name, "r f function")) return FlagForm::with_value;
  if (gemm_setter(name) == nullptr) return FlagForm::unknown;
  constexpr std::string_view switches =
      "bias_vector gradient use_e amaxD scaleAlpha_vector c_equal_d grouped_gemm swizzleA swizzleB "
      "any_stride print_kernel_info use_gpu_timer flush v verify atomics_allowed "
      "atomics_not_allowed "
      "outofplace log_function_name log_datatype";
  return is_among(name, switches) ? FlagForm::alone : FlagForm::with_value;
}

/// A command while its flags are read.
struct BenchCommand {
  explicit BenchCommand(bool of_rocblas) : rocblas(of_rocblas), gemm(!of_rocblas) {
    draft.bias = draft.auxiliary = false;
    draft.problem.beta = Scalar::zero;  // The default of both programs.
  }

  void read(std::string_view text) {
    CommandArguments arguments(text);
    while (const auto argument = arguments.next()) {
      const auto& [name, value] = *argument;
      if (name.empty()) {
        // hipBLASLt prints `--bias_type non-supported type`.
        if (value != "type" && value != "\\") unknown.emplace_back("word", value);
      } else if (name == "f" || name == "F" || name == "function") {
        if (rocblas) gemm = read_rocblas_function(value, draft);
      } else {
        read(name == "r" || name == "R" ? "precision" : name, value);
      }
    }
  }

  Status finish(std::vector<WorkloadRow>& rows, FileNotes& notes) {
    if (!gemm) return {};
    if (fault) return fail(*fault);
    if (repeated_size != 0 && !draft.problem.grouped) {
      return fail(ErrorCode::bad_file, "the line has -{} twice, as if two calls were run together",
                  repeated_size);
    }
    for (const auto& [what, name] : unknown) note_unknown(notes, what, name);
    members.push_back(draft.problem);
    using G = GemmProblem;
    for (const GemmProblem& member : members) {
      for (const auto size : {&G::m, &G::n, &G::k, &G::lda, &G::ldb, &G::ldc, &G::ldd}) {
        draft.problem.*size = member.*size;
      }
      KERNSEL_ASSIGN(auto row, finish_logged(draft, rocblas, notes));
      rows.push_back(std::move(row));
    }
    return {};
  }

  [[nodiscard]] bool has_a_size() const {
    return std::max({draft.problem.m, draft.problem.n, draft.problem.k}) != GemmDraft::unset;
  }

  bool rocblas;
  bool gemm;
  GemmDraft draft;
  std::vector<GemmProblem> members;  ///< Those before the last, of a grouped GEMM.
  char repeated_size = 0;
  std::vector<std::pair<const char*, std::string>> unknown;
  std::optional<Error> fault;

 private:
  void read(std::string_view name, std::string_view value) {
    const GemmProblem& sizes = draft.problem;
    const std::int64_t before = name == "m"   ? sizes.m
                                : name == "n" ? sizes.n
                                : name == "k" ? sizes.k
                                              : GemmDraft::unset;
    if (before != GemmDraft::unset) {
      if (repeated_size == 0) repeated_size = name[0];
      if (name == "m") members.push_back(sizes);
    }
    const GemmSetter setter = gemm_setter(name);
    if (setter == nullptr) {
      if (name == "yaml" || name == "data") {
        fault = Error(ErrorCode::bad_file,
                      fmt::format("the problems are in {}; name that file", shown(value)));
      }
      unknown.emplace_back("flag", name);
      return;
    }
    // `true` is right for a flag that takes no value, and an error for one that lost it.
    const Status status = setter(draft, value.empty() ? "true" : value);
    if (status || fault) return;
    fault = value.empty() ? Error(ErrorCode::bad_file, fmt::format("{} has no value", name))
                          : status.error().at(name);
  }
};

/// hipBLASLt logs the sizes and then, from `--alpha` on, flags that few lines differ in. A log of
/// many distinct sizes is read much faster if each such tail is read only once.
class BenchReader {
 public:
  /// The text may go on with further commands, as in `a && b`.
  LoggedRows read(CommandText first, FileNotes& notes) {
    std::vector<WorkloadRow> rows;
    for (std::optional next = first; next;) {
      const std::size_t end = end_of_command(next->text);
      if (next->program != Program::miopen_driver) {
        KERNSEL_TRY(parse(next->text.substr(0, end), next->program).finish(rows, notes));
      }
      const std::string_view rest = next->text.substr(end);
      next = starts_with(rest, "#") ? std::nullopt : find_command(rest);
    }
    return rows;
  }

 private:
  static constexpr std::size_t longest_kept = 4096;
  static constexpr std::size_t max_kept = 4096;

  BenchCommand parse(std::string_view text, Program program) {
    text.remove_prefix(std::min(text.find_first_of(" \t"), text.size()));
    const bool may_cut = program == Program::hipblaslt_bench && text.size() <= longest_kept;
    const std::size_t cut = may_cut ? text.find(" --alpha ") : text.npos;
    const BenchCommand* const tail = cut != text.npos ? &tail_of(text.substr(cut)) : nullptr;
    const bool cuts = tail != nullptr && !tail->has_a_size();
    BenchCommand command = cuts ? *tail : BenchCommand(program == Program::rocblas_bench);
    command.read(cuts ? text.substr(0, cut) : text);
    return command;
  }

  const BenchCommand& tail_of(std::string_view text) {
    if (const auto known = tails_.find(text); known != tails_.end()) return known->second;
    if (tails_.size() == max_kept) tails_.clear();
    BenchCommand& tail = tails_.emplace(text, BenchCommand(false)).first->second;
    tail.read(text);
    return tail;
  }

  std::map<std::string, BenchCommand, std::less<>> tails_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
