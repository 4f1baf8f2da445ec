#pragma once

#include <cstdint>
#include <string>

#include <kernsel/results/measurement.hpp>
#include <kernsel/runtime/runtime.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// One thing for a bench to do. It is plain data, so it can cross to another process.
struct BenchOrder {
  enum class Step : std::uint8_t {
    begin,      ///< Make the problem's arguments.
    reference,  ///< Keep the outputs of the solution, or of the user's reference if it is unnamed.
    prime,
    first_launch,  ///< Build the solution, launch it once and, given a reference, check it.
    warm_up,
    sample,
  };

  Step step = Step::begin;
  std::string solution = {};
  std::uint32_t launches = 1;
  SampleOptions sample = {};
  AnyProblem problem = {};  ///< For `begin`.
};

struct BenchReading {
  FailureReason failure = FailureReason::none;
  bool refused = false;  ///< The solution declined to run; `failure` is set too.
  double time_us = 0;    ///< Of one launch.
  /// What a first launch took for certain, without loading its code or waiting for a core.
  double at_least_us = 0;
  bool device_only = true;
  bool has_reference = false;  ///< After `begin`: the user gave one.
  bool has_outputs = false;
  bool in_place = false;
};

/// What came of an order. A solution's failure is a trial; an error is the bench's own.
struct Trial : BenchReading {
  std::string message;

  static Trial failed(FailureReason reason, std::string_view why) {
    Trial trial;
    trial.failure = reason;
    // A compiler's log can be too long for a store, and its start says the most.
    trial.message = why.substr(0, 16'384);
    return trial;
  }

  [[nodiscard]] bool succeeded() const { return failure == FailureReason::none; }
};

/// Where solutions run: in this process, or in a worker. It knows no timing rule.
class Bench {
 public:
  virtual ~Bench() = default;
  [[nodiscard]] virtual const Device& device() const = 0;
  [[nodiscard]] virtual const Versions& versions() const = 0;
  virtual Result<Trial> run(const BenchOrder& order) = 0;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
