#pragma once

#include <optional>
#include <string>
#include <vector>

#include <kernsel/tune/detail/race.hpp>
#include <kernsel/tune/detail/tuning_plan.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Gets one problem's contenders ready to be timed: arguments, reference, priming, output check.
/// Nothing touches the device until a contender has to run.
class Trials {
 public:
  Trials(const TuningPlan& plan, Bench& bench, AnyProblem problem, std::function<StopReason()> stop)
      : plan_(plan), bench_(bench), problem_(std::move(problem)), stop_(std::move(stop)) {}

  /// Only after `qualify`.
  [[nodiscard]] Sampler& sampler() { return *sampler_; }
  /// The solution that others are checked against, if it was chosen for want of a reference.
  [[nodiscard]] const std::string& assumed_reference() const { return assumed_reference_; }
  /// Whether the last error was a priming failure that is to end all tuning.
  [[nodiscard]] bool aborted() const { return aborted_; }

  /// False if the contender failed, which its measurement then says.
  Result<bool> qualify(Contender& contender) {
    if (!sampler_) KERNSEL_TRY(begin());
    for (const auto& [name, trial] : failed_references_) {
      if (name == contender.name()) return settle(contender, trial);
    }
    KERNSEL_TRY(prime(contender));
    KERNSEL_ASSIGN(const Trial trial, bench_.run({Step::first_launch, contender.name()}));
    return settle(contender, trial);
  }

  /// Whether the device runs the plainest solution of some engine, and gets it right.
  bool device_works() {
    if (!begin()) return false;
    for (std::size_t engine = plan_.engines.infos.size(); engine-- > 0;) {
      const auto solution = plan_.plainest(engine, problem_, bench_.device());
      if (!solution) continue;
      const Result<Trial> trial = bench_.run({Step::first_launch, solution->name});
      if (trial && trial->succeeded()) return true;
    }
    return false;
  }

 private:
  using Step = BenchOrder::Step;

  static bool settle(Contender& contender, const Trial& trial) {
    if (!trial.succeeded()) {
      contender.fail_with(trial, trial.failure == FailureReason::build          ? "build"
                                 : trial.failure == FailureReason::wrong_output ? "output check"
                                                                                : "first launch");
      return false;
    }
    const bool usable = std::isfinite(trial.time_us) && trial.time_us > 0;
    contender.first_us = usable ? trial.time_us : 0;
    contender.at_least_us = usable ? trial.at_least_us : 0;
    return true;
  }

  Status begin() {
    KERNSEL_ASSIGN(const Trial made, bench_.run({Step::begin, "", 1, {}, problem_}));
    if (!made.succeeded()) {
      return fail(ErrorCode::runtime, "making the arguments: {}", made.message);
    }
    if (plan_.options.check_outputs) {
      if (!made.has_outputs) {
        return fail(ErrorCode::invalid_value,
                    "the arguments have no output to check: take one from Scratch::output or "
                    "Scratch::in_out, or turn check_outputs off");
      }
      KERNSEL_TRY(made.has_reference                ? run_reference("")
                  : plan_.options.reference.empty() ? assume_reference()
                                                    : run_reference(plan_.options.reference));
    }
    sampler_.emplace(bench_, plan_.options, made.in_place, stop_);
    return {};
  }

  Status run_reference(const std::string& name) {
    if (const auto named = plan_.solution(name);
        named && !plan_.fits(named->engine, named->setting, problem_, bench_.device(), {})) {
      return fail(ErrorCode::invalid_value, "the reference '{}' cannot run this problem", name);
    }
    KERNSEL_ASSIGN(const Trial trial, bench_.run({Step::reference, name}));
    if (trial.succeeded()) return {};
    return fail(ErrorCode::runtime, "the reference{} failed: {}",
                name.empty() ? "" : " '" + name + "'", trial.message);
  }

  Status assume_reference() {
    for (std::size_t engine = plan_.engines.infos.size(); engine-- > 0;) {
      const auto solution = plan_.plainest(engine, problem_, bench_.device());
      if (!solution) continue;
      KERNSEL_ASSIGN(Trial trial, bench_.run({Step::reference, solution->name}));
      if (trial.succeeded()) {
        assumed_reference_ = solution->name;
        return {};
      }
      failed_references_.emplace_back(solution->name, std::move(trial));
    }
    std::string causes;
    for (const auto& [name, trial] : failed_references_) {
      causes += fmt::format("; {}: {}", name, trial.message);
    }
    return fail(ErrorCode::runtime, "no engine's default can serve as the reference, so give one{}",
                causes);
  }

  Status prime(Contender& contender) {
    const Priming policy = plan_.options.priming;
    if (policy == Priming::off || !find_value(contender.setting, benchmarking_knob)) return {};
    const auto needs =
        plan_.engines.needs(contender.engine, problem_, bench_.device(), primed(contender.setting));
    if (const auto bar =
            plan_.bar(contender.engine, contender.setting, problem_, bench_.device(), needs)) {
      contender.not_primed = "the priming run " + bar->reason;
      return {};
    }
    KERNSEL_ASSIGN(const Trial trial, bench_.run({Step::prime, contender.name()}));
    contender.primed = trial.succeeded();
    contender.not_primed = trial.message;
    aborted_ = !contender.primed && policy == Priming::abort_on_failure;
    if (!aborted_) return {};
    return fail(ErrorCode::runtime, "priming {} failed: {}", contender.name(), trial.message);
  }

  const TuningPlan& plan_;
  Bench& bench_;
  AnyProblem problem_;
  std::function<StopReason()> stop_;
  std::optional<Sampler> sampler_;
  std::string assumed_reference_;
  std::vector<std::pair<std::string, Trial>> failed_references_;
  bool aborted_ = false;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
