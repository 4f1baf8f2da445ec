#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string_view>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

enum class Severity : std::uint8_t { info, warning, error };

/// Receives kernsel's messages, possibly from several threads. An empty logger drops them.
using Logger = std::function<void(Severity, std::string_view)>;

namespace detail {

inline void log(const Logger& logger, Severity severity, std::string_view message) {
  if (logger) logger(severity, message);
}

/// Lets a warning through once, however many queries meet its cause.
class Once {
 public:
  [[nodiscard]] bool first() {
    return !done_.load(std::memory_order_relaxed) && !done_.exchange(true);
  }

 private:
  std::atomic<bool> done_{false};
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
