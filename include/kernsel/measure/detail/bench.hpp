#pragma once

#include <cstdint>
#include <limits>
#include <string>

#include <kernsel/knobs/knob.hpp>
#include <kernsel/results/measurement.hpp>
#include <kernsel/runtime/runtime.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// One thing for a bench to do. It is plain data, so it can cross to another process.
struct BenchOrder {
  enum class Step : std::uint8_t {
    begin,      ///< Make the problem's arguments.
    reference,  ///< Keep the outputs of the solution, or of the user's reference if it is unnamed.
    build,      ///< Prepare the solutions, one on each line, on `count` threads.
    prime,
    check,  ///< Launch the solution once and, given a reference, inspect what it did.
    warm_up,
    sample,   ///< Time `count` launches.
    inspect,  ///< Check what the solution has done since it was given fresh outputs.
  };

  struct Flags {
    bool keeps_problem = false;  ///< For `begin`: it will be wanted again.
    bool fresh_outputs = false;  ///< For `sample`: an inspection will follow.
    bool partly = false;         ///< Inspect only part of large buffers.
    bool builds_again = false;   ///< Though an earlier build failed.
  };

  Step step = Step::begin;
  std::string solution = {};
  std::uint32_t count = 1;
  SampleOptions sample = {};
  AnyProblem problem = {};  ///< For `begin`.
  Flags flags = {};
  /// Seconds after which a worker is given up, with no verdict. The tuner's budget sets it.
  double patience = std::numeric_limits<double>::infinity();
};

struct ReadingValues {
  FailureReason failure = FailureReason::none;
  bool refused = false;  ///< The solution declined to run; `failure` is set too.
  /// The launch succeeded and then the device failed, which may or may not be the solution's doing.
  bool is_doubtful = false;
  double time_us = 0;  ///< Of one launch.
  /// What a checked launch took for certain, without loading its code or waiting for a core.
  double at_least_us = 0;
  bool device_only = true;
  // After `begin`.
  bool has_reference = false;
  bool has_outputs = false;
  bool in_place = false;
  bool is_large = false;  ///< A partial inspection leaves something out.
};

/// What came of an order. A solution's failure is a reading; an error is the bench's own.
struct Reading : ReadingValues {
  std::string message;  ///< Why it failed. After `reference`, the signature of what is expected.

  static Reading failed(FailureReason reason, std::string_view why) {
    Reading reading;
    reading.failure = reason;
    // A compiler's log can be too long for a store, and its start says the most.
    reading.message = why.substr(0, 16'384);
    return reading;
  }

  [[nodiscard]] bool succeeded() const { return failure == FailureReason::none; }
};

/// Where solutions run: in this process, or in a worker. It knows no timing rule.
class Bench {
 public:
  virtual ~Bench() = default;
  [[nodiscard]] virtual const Device& device() const = 0;
  [[nodiscard]] virtual const Versions& versions() const = 0;
  /// `ErrorCode::cancelled` means that the order's patience ran out.
  virtual Result<Reading> run(const BenchOrder& order) = 0;
};

/// The same setting, for the run in which an engine fills its own caches.
inline Setting primed(Setting setting) {
  for (Assignment& assignment : setting) {
    if (assignment.knob == benchmarking_knob) assignment.value = 1;
  }
  return setting;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
