#pragma once

#include <algorithm>
#include <chrono>

#include <kernsel/tune/tune_options.hpp>

namespace kernsel::detail {

/// Keeps one call's budgets of time, and tells the caller how far it has come.
class TuningClock {
 public:
  TuningClock(const TuneOptions& options, std::size_t problem_count) : options_(options) {
    progress_.problem_count = problem_count;
  }

  /// Once it is true it stays true, whatever the caller's function goes on to say.
  [[nodiscard]] bool cancelled() {
    return cancelled_ = cancelled_ || (options_.cancelled && options_.cancelled());
  }

  [[nodiscard]] bool over() { return cancelled() || seconds() >= options_.budget.seconds; }

  /// Why the current problem must stop, or `StopReason::none`.
  [[nodiscard]] StopReason interruption() {
    if (cancelled()) return StopReason::cancelled;
    const bool late = over() || seconds() - problem_start_ >= options_.budget.seconds_per_problem;
    return late ? StopReason::time_limit : StopReason::none;
  }

  /// `fraction` is how much of the current problem is done.
  void evaluated(double fraction) {
    ++progress_.evaluations;
    measuring_ = true;
    tell(std::min(fraction, 1.0));
  }

  /// For a process of a job, which learns its share of the problems as it goes.
  void expect_problems(std::size_t count) { progress_.problem_count = count; }

  void finished_problem() {
    ++progress_.problems_done;
    // A problem answered from the store says nothing of how long the others will take.
    if (std::exchange(measuring_, false)) ++measured_problems_;
    problem_start_ = seconds();
    tell(0);
  }

 private:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

  void tell(double fraction) {
    if (!options_.progress) return;
    progress_.seconds = seconds();
    const double left =
        static_cast<double>(progress_.problem_count - progress_.problems_done) - fraction;
    if (const double done = measured_problems_ + fraction; done > 0) {
      const double each = std::min(progress_.seconds / done, options_.budget.seconds_per_problem);
      progress_.seconds_left =
          std::max(0.0, std::min(each * left, options_.budget.seconds - progress_.seconds));
    }
    options_.progress(progress_);
  }

  const TuneOptions& options_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double problem_start_ = 0;
  double measured_problems_ = 0;
  bool measuring_ = false;
  bool cancelled_ = false;
  TuneProgress progress_;
};

}  // namespace kernsel::detail
