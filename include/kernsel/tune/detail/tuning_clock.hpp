#pragma once

#include <algorithm>
#include <chrono>

#include <kernsel/tune/tune_options.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Keeps one call's budgets of time, and tells the caller how far it has come.
class TuningClock {
 public:
  TuningClock(const TuneOptions& options, std::size_t problem_count)
      : limit(options.budget.time), options_(options) {
    progress_.problem_count = problem_count;
  }

  /// Once it is true it stays true, whatever the caller's function goes on to say.
  [[nodiscard]] bool cancelled() {
    return cancelled_ = cancelled_ || (options_.cancelled && options_.cancelled());
  }

  [[nodiscard]] bool over() { return cancelled() || elapsed() >= limit; }

  [[nodiscard]] Seconds left() const { return std::max(Seconds(0), limit - elapsed()); }
  [[nodiscard]] Seconds elapsed() const { return std::chrono::steady_clock::now() - start_; }

  Seconds limit;  ///< For the whole call.

  /// Why the current problem must stop, or `StopReason::none`.
  [[nodiscard]] StopReason interruption() {
    if (cancelled()) return StopReason::cancelled;
    const bool late = over() || elapsed() - problem_start_ >= options_.budget.time_per_problem;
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
    problem_start_ = elapsed();
    tell(0);
  }

 private:
  void tell(double fraction) {
    if (!options_.progress) return;
    progress_.elapsed = elapsed();
    const double left =
        static_cast<double>(progress_.problem_count - progress_.problems_done) - fraction;
    if (const double done = measured_problems_ + fraction; done > 0) {
      const Seconds each = std::min(progress_.elapsed / done, options_.budget.time_per_problem);
      progress_.left = std::max(Seconds(0), std::min(each * left, limit - progress_.elapsed));
    }
    options_.progress(progress_);
  }

  const TuneOptions& options_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Seconds problem_start_{0};
  double measured_problems_ = 0;
  bool measuring_ = false;
  bool cancelled_ = false;
  TuneProgress progress_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
