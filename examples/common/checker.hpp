// Runs every admitted solution of a library on a problem, and compares each result with a
// reference.
#pragma once

#include <cstdio>
#include <set>
#include <string>
#include <vector>

#include <kernsel/runtime/hip.hpp>

#include "admitted.hpp"
#include "exit_status.hpp"
#include "verify.hpp"

namespace gpu {

/// Elements with NaN all round them, so that a stray read spoils a result and a stray write shows.
class Guarded {
 public:
  /// `offset` elements are skipped, to spoil the alignment.
  static kernsel::Result<Guarded> create(kernsel::Runtime& runtime, DataType type,
                                         std::int64_t count, int offset) {
    Guarded made;
    made.start_ = (guard + offset) * bytes_of(type);
    made.total_ = count + offset + 2 * guard;
    const auto bytes = static_cast<std::size_t>(made.total_ * bytes_of(type));
    KERNSEL_ASSIGN(made.buffer_, runtime.allocate(bytes));
    KERNSEL_TRY(runtime.fill(made.buffer_.data(), 0xFF, bytes, nullptr));
    return made;
  }

  [[nodiscard]] void* data() const { return buffer_.as<char>() + start_; }
  [[nodiscard]] const kernsel::Buffer& whole() const { return buffer_; }
  [[nodiscard]] std::int64_t whole_count() const { return total_; }

 private:
  static constexpr std::int64_t guard = 1024;

  kernsel::Buffer buffer_;
  std::int64_t start_ = 0;
  std::int64_t total_ = 0;
};

/// Where a solution's result goes, and what it should be.
struct Expectation {
  std::string label;
  DataType type;
  const Guarded& got;
  const Guarded& before;  ///< What `got` holds when a solution starts.
  const Guarded& wanted;
  Tolerance tolerance;
};

template <class Problem, class Args>
class Checker {
 public:
  Checker(kernsel::SharedRuntime runtime, std::vector<kernsel::Engine<Problem, Args>> engines)
      : runtime_(std::move(runtime)), engines_(std::move(engines)) {}

  [[nodiscard]] kernsel::Runtime& runtime() const { return *runtime_; }

  /// A wrong result is printed and counted. Only a failure of the GPU is returned.
  kernsel::Status check(const kernsel::Request<Problem>& request, const Args& args,
                        const Expectation& expected) {
    const kernsel::Device& device = runtime_->device();
    KERNSEL_ASSIGN(const std::vector<Admitted> solutions, admitted(engines_, request, device));
    const int earlier_runs = runs_;
    for (const Admitted& solution : solutions) {
      const auto& engine = engines_[solution.engine];
      KERNSEL_ASSIGN(const auto launcher, engine.prepare(device, solution.setting));
      KERNSEL_ASSIGN(const kernsel::Workspace workspace, dirty_workspace(solution.needs.workspace));
      // A vendor's engine may round partial sums, and learns of padding only at the launch.
      const bool is_vendor = kernsel::AnyEngine(engine).binds();
      Expectation own = expected;
      if (is_vendor) own.tolerance.absolute *= 8;
      const kernsel::Status checked = check_launch(
          solution.name, own, [&] { return launcher(request.problem, args, nullptr, workspace); });
      if (is_vendor && !checked && checked.error().code() == kernsel::ErrorCode::refused) {
        ++refused_;
      } else {
        KERNSEL_TRY(checked);
      }
    }
    if (runs_ == earlier_runs) report("no solution ran", expected);
    return {};
  }

  /// Prints a summary, and fails if any result was wrong or there was none.
  kernsel::Status finish() const {
    if (runs_ == 0) return kernsel::fail(kernsel::ErrorCode::runtime, "no solution was run");
    fmt::print("{}, waves of {}: {} runs of {} solutions, {} refused, {} wrong\n",
               runtime_->device().name(), runtime_->device().wavefront, runs_, solutions_.size(),
               refused_, wrong_);
    if (wrong_ == 0) return {};
    return kernsel::fail(kernsel::ErrorCode::runtime, "{} results are wrong", wrong_);
  }

 private:
  kernsel::Result<kernsel::Workspace> dirty_workspace(std::uint64_t bytes) {
    if (workspace_.size() < bytes) {
      KERNSEL_ASSIGN(workspace_, runtime_->allocate(bytes));
    }
    KERNSEL_TRY(runtime_->fill(workspace_.data(), 0x7F, bytes, nullptr));
    return kernsel::Workspace{workspace_.data(), bytes};
  }

  kernsel::Status check_launch(const std::string& name, const Expectation& expected,
                               const std::function<kernsel::Status()>& launch) {
    if (findings_.size() == 0) {
      KERNSEL_ASSIGN(findings_, runtime_->allocate(sizeof(Findings)));
    }
    const kernsel::Buffer& got = expected.got.whole();
    KERNSEL_TRY(runtime_->copy(got.data(), expected.before.whole().data(), got.size(), nullptr));
    KERNSEL_TRY(runtime_->fill(findings_.data(), 0, sizeof(Findings), nullptr));
    kernsel::Status ran = launch();
    if (ran) ran = runtime_->synchronize(nullptr);
    if (!ran) return kernsel::fail(ran.error().at(name).at(expected.label));
    const std::int64_t count = expected.got.whole_count();
    KERNSEL_TRY(compare(expected.type, got.data(), expected.wanted.whole().data(),
                        expected.before.whole().data(), count, expected.tolerance,
                        findings_.as<Findings>(), nullptr));
    Findings found{};
    KERNSEL_TRY(runtime_->copy(&found, findings_.data(), sizeof found, nullptr));
    KERNSEL_TRY(runtime_->synchronize(nullptr));
    if (found.compared != static_cast<unsigned long long>(count)) {
      return kernsel::fail(kernsel::ErrorCode::runtime, "{}: {} of {} elements were compared",
                           expected.label, found.compared, count);
    }
    if (found.written == 0) {
      return kernsel::fail(kernsel::ErrorCode::runtime, "{}: the reference wrote nothing",
                           expected.label);
    }
    ++runs_;
    solutions_.insert(name);
    if (found.differs != 0) report(name + " is wrong", expected);
    return {};
  }

  void report(const std::string& fault, const Expectation& expected) {
    ++wrong_;
    fmt::print("{}: {}\n", expected.label, fault);
  }

  kernsel::SharedRuntime runtime_;
  std::vector<kernsel::Engine<Problem, Args>> engines_;
  std::set<std::string> solutions_;
  kernsel::Buffer workspace_;
  kernsel::Buffer findings_;
  int runs_ = 0;
  int refused_ = 0;
  int wrong_ = 0;
};

/// Checks every kind of the small and the other cases, and the huge ones as they are. `check` and
/// `check_each_kind` are those of the namespace of `Case`.
template <class Problem, class Args, class Case>
kernsel::Status check_cases(Checker<Problem, Args> checker, bool only_small,
                            const std::vector<Case>& small, const std::vector<Case>& others,
                            const std::vector<Case>& huge) {
  KERNSEL_TRY(check_each_kind(checker, small));
  if (only_small) return checker.finish();
  KERNSEL_TRY(check_each_kind(checker, others));
  for (const Case& each : huge) KERNSEL_TRY(check(checker, each));
  return checker.finish();
}

inline kernsel::Result<bool> wants_small(const std::vector<std::string>& arguments) {
  if (arguments.empty()) return false;
  if (arguments == std::vector<std::string>{"--small"}) return true;
  return kernsel::fail(kernsel::ErrorCode::invalid_value, "give --small, or no argument");
}

/// Whether the GPU has this much memory free. If not, says which check is left out.
inline bool has_room(std::int64_t bytes, const std::string& label) {
  std::size_t available = 0;
  std::size_t total = 0;
  if (hipMemGetInfo(&available, &total) == hipSuccess &&
      static_cast<std::size_t>(bytes) < available) {
    return true;
  }
  fmt::print("{}: left out, since it needs {} MiB\n", label, bytes >> 20U);
  return false;
}

}  // namespace gpu
