#pragma once

#include <algorithm>
#include <mutex>
#include <string>
#include <vector>

#include <kernsel/core/detail/on_use.hpp>
#include <kernsel/core/log.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Passes each different warning to a logger once, and keeps it for those who have no logger.
KERNSEL_DETAIL_ON_USE
class Warnings {
 public:
  static constexpr std::size_t max_kept = 256;

  explicit Warnings(Logger logger) : logger_(std::move(logger)) {}

  void report(Severity severity, std::string_view message) {
    if (severity != Severity::info) {
      const std::lock_guard lock(mutex_);
      if (std::find(kept_.begin(), kept_.end(), message) != kept_.end()) return;
      if (kept_.size() == max_kept) kept_.erase(kept_.begin() + max_kept / 2);
      kept_.emplace_back(message);
    }
    log(logger_, severity, message);
  }

  void warn(std::string_view message) { report(Severity::warning, message); }

  /// The earliest, which are about the configuration, and the latest.
  [[nodiscard]] std::vector<std::string> kept() const {
    const std::lock_guard lock(mutex_);
    return kept_;
  }

 private:
  Logger logger_;
  mutable std::mutex mutex_;
  std::vector<std::string> kept_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
