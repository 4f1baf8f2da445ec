#pragma once

#include <map>

#include <kernsel/workload/detail/gemm_columns.hpp>

// The command lines that hipBLASLt and rocBLAS log, one for each call.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// What one entry of a log holds: no row for another function, several for a grouped GEMM.
using LoggedRows = Result<std::vector<WorkloadRow>>;

/// Reads `gemm_ex`, `rocblas_sgemm_strided_batched` and the like. False for any other function.
inline bool read_rocblas_function(std::string_view name, GemmDraft& draft) {
  const std::string lower = lowercase(name);
  std::string_view rest = lower;
  if (starts_with(rest, "rocblas_")) rest.remove_prefix(8);
  if (rest.find("gemm") == 1) {
    draft.precision = find_type(rest.substr(0, 1)).value_or(draft.precision);
    rest.remove_prefix(1);
  }
  draft.problem.strided_batched = !starts_with(rest, "gemm_batched");
  return rest == "gemm" || starts_with(rest, "gemm_");
}

inline Result<WorkloadRow> finish_logged(GemmDraft& draft, bool rocblas) {
  // In rocBLAS the one precision is also the compute type, unless that is given.
  DataType& compute_type = draft.problem.compute_type;
  if (rocblas && compute_type == DataType::none) compute_type = draft.precision;
  draft.winner = {};  // A log names the kernel that ran, which nobody tuned.
  return draft.finish(rocblas ? DataType::f32 : DataType::f16, Layout::blas);
}

/// The line from the bench program's name on, or nothing if it is no such command.
inline std::string_view bench_command(std::string_view line) {
  for (std::size_t at = 0; (at = line.find('-', at)) != std::string_view::npos; ++at) {
    if (at + 7 >= line.size() || (line[at + 1] != 'b' && line[at + 1] != 'B')) continue;
    if (lowercase(line.substr(at, 6)) != "-bench") continue;
    for (const std::string_view program : {"hipblaslt", "rocblas"}) {
      if (at < program.size()) continue;
      const std::string_view command = line.substr(at - program.size());
      if (lowercase(command.substr(0, program.size())) != program) continue;
      const std::size_t end = command.find_first_of(" \t");
      if (end != std::string_view::npos && starts_with(trimmed(command.substr(end)), "-")) {
        return command;
      }
    }
  }
  return {};
}

/// The flags of a command, each with its value.
class BenchFlags {
 public:
  explicit BenchFlags(std::string_view command) : rest_(command) { advance(); }

  /// A flag with no value, such as `--bias_vector`, gets an empty one. False at the end.
  bool next(std::string_view& name, std::string_view& value) {
    while (!word_.empty() && !is_flag()) advance();
    if (word_.empty()) return false;
    name = word_.substr(word_[1] == '-' ? 2 : 1);
    value = {};
    advance();
    if (const std::size_t equals = name.find('='); equals != std::string_view::npos) {
      value = name.substr(equals + 1);
      name = name.substr(0, equals);
    } else if (!is_flag()) {
      value = word_;
    }
    return true;
  }

 private:
  /// Besides white space, what shells and terminals leave around a word.
  static bool blank(char letter) {
    constexpr std::uint64_t up_to_quote = (std::uint64_t{2} << '"') - 1;
    constexpr std::uint64_t blanks =
        up_to_quote | std::uint64_t{1} << '\'' | std::uint64_t{1} << ';';
    const auto code = static_cast<unsigned char>(letter);
    return code <= ';' && (blanks >> code & 1) != 0;
  }

  void advance() {
    const char* first = rest_.data();
    const char* const last = first + rest_.size();
    while (first != last && blank(*first)) ++first;
    const char* end = first;
    while (end != last && !blank(*end)) ++end;
    word_ = {first, static_cast<std::size_t>(end - first)};
    rest_ = {end, word_.size() == 1 && *first == '#' ? 0 : static_cast<std::size_t>(last - end)};
  }

  /// `-1.0` and `-nan` are values.
  [[nodiscard]] bool is_flag() const {
    return word_.size() > 1 && word_[0] == '-' &&
           (word_[1] == '-' || (word_.size() == 2 && word_[1] > '9'));
  }

  std::string_view rest_;
  std::string_view word_;
};

/// A command while its flags are read.
struct BenchCall {
  explicit BenchCall(bool of_rocblas) : rocblas(of_rocblas), gemm(!of_rocblas) {
    draft.bias = draft.auxiliary = false;
    draft.problem.beta = Scalar::zero;  // The default of both programs.
    if (rocblas) draft.precision = DataType::f32;
  }

  void read(std::string_view text) {
    BenchFlags flags(text);
    for (std::string_view name, value; flags.next(name, value);) {
      if (name == "r" || name == "R") name = "precision";
      if (name == "f" || name == "F" || name == "function") {
        if (rocblas) gemm = read_rocblas_function(value, draft);
        continue;
      }
      if (name == "m" && draft.problem.m != GemmDraft::unset) members.push_back(draft.problem);
      const GemmSetter setter = gemm_setter(name);
      if (setter == nullptr) continue;
      // `true` is right for a flag that takes no value, and an error for one that lost it.
      const Status status = setter(draft, value.empty() ? "true" : value);
      if (status || fault) continue;
      fault = value.empty() ? Error(ErrorCode::bad_file, fmt::format("{} has no value", name))
                            : status.error().at(name);
    }
  }

  LoggedRows finish() {
    std::vector<WorkloadRow> rows;
    if (!gemm) return rows;
    if (fault) return fail(*fault);
    if (!members.empty() && !draft.problem.grouped) {
      return fail(ErrorCode::bad_file, "the line has -m twice, as if two calls were run together");
    }
    members.push_back(draft.problem);
    using G = GemmProblem;
    for (const GemmProblem& member : members) {
      for (const auto size : {&G::m, &G::n, &G::k, &G::lda, &G::ldb, &G::ldc, &G::ldd}) {
        draft.problem.*size = member.*size;
      }
      KERNSEL_ASSIGN(auto row, finish_logged(draft, rocblas));
      rows.push_back(std::move(row));
    }
    return rows;
  }

  bool rocblas;
  bool gemm;
  GemmDraft draft;
  std::vector<GemmProblem> members;  ///< Those before the last, of a grouped GEMM.
  std::optional<Error> fault;
};

/// hipBLASLt logs the sizes and then, from `--alpha` on, flags that few lines differ in. A log of
/// many distinct sizes is read much faster if each such tail is read only once.
class BenchReader {
 public:
  LoggedRows read(std::string_view command) {
    BenchCall call(command[0] == 'r' || command[0] == 'R');
    const std::size_t cut = command.find(" --alpha ");
    if (!call.rocblas && cut != std::string_view::npos && command.size() <= longest_kept &&
        command.find('#') == std::string_view::npos) {
      const BenchCall& tail = tail_of(command.substr(cut));
      if (tail.draft.problem.m == GemmDraft::unset) {
        call = tail;
        command = command.substr(0, cut);
      }
    }
    call.read(command);
    return call.finish();
  }

 private:
  static constexpr std::size_t longest_kept = 4096;
  static constexpr std::size_t max_kept = 4096;

  const BenchCall& tail_of(std::string_view text) {
    if (const auto known = tails_.find(text); known != tails_.end()) return known->second;
    if (tails_.size() == max_kept) tails_.clear();
    BenchCall& tail = tails_.emplace(text, BenchCall(false)).first->second;
    tail.read(text);
    return tail;
  }

  std::map<std::string, BenchCall, std::less<>> tails_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
