#pragma once

#include <algorithm>
#include <chrono>
#include <mutex>
#include <string>
#include <unordered_set>
#include <vector>

#include <kernsel/core/detail/on_use.hpp>
#include <kernsel/dispatch/detail/pins.hpp>
#include <kernsel/dispatch/miss.hpp>
#include <kernsel/dispatch/options.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Records misses, and shares out the budget for tuning them, to one thread at a time.
KERNSEL_DETAIL_ON_USE
class Misses {
 public:
  using Clock = std::chrono::steady_clock;

  enum class Tuning : std::uint8_t {
    never,
    later,  ///< The stream is capturing, or another miss is being tuned.
    now,    ///< The caller tunes, and then calls `end_tuning`.
  };

  struct Turn {
    Tuning tuning = Tuning::never;
    std::chrono::milliseconds budget{0};
  };

  explicit Misses(const DispatchOptions& options)
      : capacity_(options.record_misses ? options.max_misses : 0),
        max_tuned_(options.max_misses),
        budget_(options.tuning_budget),
        budget_per_miss_(options.tuning_budget_per_miss) {}

  /// False if it is left out for want of room.
  bool record(Miss<AnyProblem> miss) {
    if (capacity_ == 0) return true;
    std::string key = bytes_of(miss.request.problem);
    const std::lock_guard lock(mutex_);
    if (recorded_keys_.count(key) != 0) return true;
    if (recorded_.size() == capacity_) return false;
    recorded_keys_.insert(std::move(key));
    recorded_.push_back(std::move(miss));
    return true;
  }

  [[nodiscard]] std::vector<Miss<AnyProblem>> recorded() const {
    const std::lock_guard lock(mutex_);
    return recorded_;
  }

  Turn ask_to_tune(const AnyProblem& problem, const Limits& limits, bool must_wait) {
    std::string key =
        bytes_of(problem).append(reinterpret_cast<const char*>(&limits), sizeof limits);
    const std::lock_guard lock(mutex_);
    const auto left = budget_ - std::chrono::ceil<std::chrono::milliseconds>(spent_);
    const auto budget = std::min(left, budget_per_miss_);
    if (budget.count() <= 0 || tuned_keys_.size() >= max_tuned_ || tuned_keys_.count(key) != 0)
      return {};
    if (must_wait || tuning_) return {Tuning::later};
    tuning_ = true;
    tuned_keys_.insert(std::move(key));
    started_ = Clock::now();
    return {Tuning::now, budget};
  }

  void end_tuning() {
    const std::lock_guard lock(mutex_);
    spent_ += Clock::now() - started_;
    tuning_ = false;
  }

 private:
  std::size_t capacity_;
  std::size_t max_tuned_;
  std::chrono::milliseconds budget_;
  std::chrono::milliseconds budget_per_miss_;
  mutable std::mutex mutex_;
  std::vector<Miss<AnyProblem>> recorded_;
  std::unordered_set<std::string> recorded_keys_;
  std::unordered_set<std::string> tuned_keys_;
  bool tuning_ = false;
  Clock::time_point started_;
  Clock::duration spent_{0};
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
