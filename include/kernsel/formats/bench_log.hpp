#pragma once

#include <kernsel/formats/gemm_columns.hpp>

// The command lines that hipBLASLt and rocBLAS log, one for each call.

namespace kernsel::detail {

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

/// A line mostly has the flags of the one before, in the same places, which saves looking them up.
class FlagSetters {
 public:
  GemmSetter at(std::size_t position, std::string_view name) {
    auto& [known, setter] = last_[position % last_.size()];
    if (known != name) {
      known = name;
      setter = gemm_setter(name);
    }
    return setter;
  }

 private:
  std::array<std::pair<std::string, GemmSetter>, 64> last_{};
};

inline LoggedRows read_bench_command(std::string_view command, FlagSetters& setters) {
  const bool rocblas = command[0] == 'r' || command[0] == 'R';
  GemmDraft draft;
  draft.bias = draft.auxiliary = false;
  draft.problem.beta = Scalar::zero;  // The defaults of both programs.
  draft.precision = rocblas ? DataType::f32 : DataType::none;
  std::vector<GemmProblem> members;
  std::optional<Error> fault;
  bool gemm = !rocblas;
  BenchFlags flags(command);
  std::size_t position = 0;
  for (std::string_view name, value; flags.next(name, value);) {
    if (name.size() == 1 && (name[0] | 0x20) == 'r') name = "precision";
    if (name == "f" || name == "F" || name == "function") {
      if (rocblas) gemm = read_rocblas_function(value, draft);
      continue;
    }
    if (name == "m" && draft.problem.m != GemmDraft::unset) members.push_back(draft.problem);
    const GemmSetter setter = setters.at(position++, name);
    if (setter == nullptr) continue;
    // `true` is right for a flag that takes no value, and an error for one that lost it.
    const Status status = setter(draft, value.empty() ? "true" : value);
    if (!status && !fault) {
      fault = value.empty() ? Error(ErrorCode::bad_file, fmt::format("{} has no value", name))
                            : status.error().at(name);
    }
  }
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

}  // namespace kernsel::detail
