#pragma once

#include <optional>
#include <string>
#include <vector>

#include <kernsel/tune/detail/race.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Holds one problem's solutions against its reference. Nothing touches the device until it must.
class Checker {
 public:
  /// `is_planned`: the problem will be visited again, and large buffers are checked in part.
  Checker(TuningRun& run, AnyProblem problem, bool is_planned, std::function<StopReason()> stop)
      : run_(run),
        setup_(run.setup),
        problem_(std::move(problem)),
        is_planned_(is_planned),
        stop_(std::move(stop)) {}

  /// Makes the arguments and runs the reference, once.
  Status begin() {
    if (sampler_) return {};
    BenchOrder order{Step::begin, "", 1, {}, problem_};
    order.flags.keeps_problem = is_planned_;
    KERNSEL_ASSIGN(const Reading made, run_.order(order));
    if (!made.succeeded())
      return fail(ErrorCode::runtime, "making the arguments: {}", made.message);
    if (setup_.options.check_outputs) {
      if (!made.has_outputs) {
        return fail(ErrorCode::invalid_value,
                    "the arguments have no output to check: take one from Scratch::output or "
                    "Scratch::in_out, or turn check_outputs off");
      }
      KERNSEL_TRY(made.has_reference                 ? run_reference("")
                  : setup_.options.reference.empty() ? assume_reference()
                                                     : run_reference(setup_.options.reference));
    }
    checks_partly_ = is_planned_ && made.is_large;
    sampler_.emplace(run_, made.in_place, checks_partly_, stop_);
    return {};
  }

  // These three are for after `begin`.
  [[nodiscard]] Sampler& sampler() { return *sampler_; }
  /// Empty if nothing is checked.
  [[nodiscard]] const std::string& signature() const { return signature_; }
  [[nodiscard]] bool checks_partly() const { return checks_partly_; }

  /// The solution that others are checked against, if it was chosen for want of a reference.
  [[nodiscard]] const std::string& assumed_reference() const { return assumed_reference_; }

  /// Primes it and checks one launch. Here and below, false means that the candidate failed, which
  /// its measurement then says.
  Result<bool> check(TunedCandidate& candidate, bool builds_again = false) {
    KERNSEL_TRY(begin());
    for (const auto& [name, reading] : failed_references_) {
      if (name == candidate.name()) return passes(candidate, reading, "");
    }
    KERNSEL_TRY(prime(candidate));
    BenchOrder order{Step::check, candidate.name()};
    order.flags.partly = checks_partly_;
    order.flags.builds_again = builds_again;
    KERNSEL_ASSIGN(const Reading reading, run_.order(order));
    const bool usable = std::isfinite(reading.time_us) && reading.time_us > 0;
    candidate.first_us = usable ? reading.time_us : 0;
    candidate.at_least_us = usable ? reading.at_least_us : 0;
    return passes(candidate, reading, "");
  }

  /// Checks what its samples have left.
  Result<bool> inspect(TunedCandidate& candidate) {
    BenchOrder order{Step::inspect, candidate.name()};
    order.flags.partly = checks_partly_;
    KERNSEL_ASSIGN(const Reading reading, run_.order(order));
    return passes(candidate, reading, " after timing");
  }

  /// Checks several launches of each in full, in turn, and many more of one that is banned.
  Status confirm(const std::vector<TunedCandidate*>& candidates) {
    if (!setup_.options.check_outputs) return {};
    KERNSEL_TRY(begin());
    std::vector<std::pair<TunedCandidate*, double>> waiting;
    waiting.reserve(candidates.size());
    for (TunedCandidate* candidate : candidates) waiting.emplace_back(candidate, 0);
    for (int launches = 1; !waiting.empty(); ++launches) {
      for (auto& [candidate, spent_us] : std::exchange(waiting, {})) {
        const auto start = std::chrono::steady_clock::now();
        KERNSEL_ASSIGN(const Reading reading, run_.order({Step::check, candidate->name()}));
        if (!passes(*candidate, reading, " of a later launch")) continue;
        spent_us += 1e6 * Seconds(std::chrono::steady_clock::now() - start).count();
        const Effort effort = run_.is_banned(candidate->name()) ? suspicious : usual;
        candidate->is_confirmed =
            launches >= effort.most || (launches >= effort.fewest && spent_us > effort.time_us);
        if (!candidate->is_confirmed) waiting.emplace_back(candidate, spent_us);
      }
    }
    return {};
  }

  /// Whether the device runs the plainest solution of some engine, and gets it right.
  bool device_works() {
    if (!begin()) return false;
    for (std::size_t engine = setup_.engine_count(); engine-- > 0;) {
      const auto solution = setup_.plainest(engine, problem_);
      if (!solution || run_.hangs_too_often(solution->name)) continue;
      const Result<Reading> reading = run_.order({Step::check, solution->name});
      if (reading && reading->succeeded()) return true;
    }
    return false;
  }

 private:
  using Step = BenchOrder::Step;

  struct Effort {
    int fewest;
    int most;
    double time_us;  ///< Between those two, launches end after so long.
  };
  static constexpr Effort usual{3, 8, 5'000};
  static constexpr Effort suspicious{8, 100, 200'000};

  static bool passes(TunedCandidate& candidate, const Reading& reading, const std::string& when) {
    if (reading.succeeded()) return true;
    candidate.fail_with(reading, reading.failure == FailureReason::build ? "build"
                                 : reading.failure == FailureReason::wrong_output || !when.empty()
                                     ? "output check" + when
                                     : "first launch");
    return false;
  }

  Result<Reading> try_reference(const std::string& name) {
    KERNSEL_ASSIGN(Reading reading, run_.order({Step::reference, name}));
    if (reading.succeeded()) signature_ = reading.message;
    return reading;
  }

  Status run_reference(const std::string& name) {
    if (const auto named = setup_.catalog->find(name);
        named && !setup_.catalog->admit((*named)->engine, (*named)->setting, problem_, {})) {
      return fail(ErrorCode::invalid_value, "the reference '{}' cannot run this problem", name);
    }
    KERNSEL_ASSIGN(const Reading reading,
                   run_.hangs_too_often(name)
                       ? Reading::failed(FailureReason::hung, "it hung on other problems")
                       : try_reference(name));
    if (reading.succeeded()) return {};
    return fail(ErrorCode::runtime, "the reference{} failed: {}",
                name.empty() ? "" : " '" + name + "'", reading.message);
  }

  Status assume_reference() {
    std::string causes;
    for (std::size_t engine = setup_.engine_count(); engine-- > 0;) {
      const auto solution = setup_.plainest(engine, problem_);
      if (!solution || run_.hangs_too_often(solution->name)) continue;
      KERNSEL_ASSIGN(Reading reading, try_reference(solution->name));
      if (reading.succeeded()) {
        assumed_reference_ = solution->name;
        return {};
      }
      // The device is at fault, so no other engine would do better.
      if (reading.is_doubtful)
        return fail(ErrorCode::runtime, "the reference '{}' failed: {}", solution->name,
                    reading.message);
      causes += fmt::format("; {}: {}", solution->name, reading.message);
      failed_references_.emplace_back(solution->name, std::move(reading));
    }
    return fail(ErrorCode::runtime, "no engine's default can serve as the reference, so give one{}",
                causes);
  }

  Status prime(TunedCandidate& candidate) {
    const Priming policy = setup_.options.priming;
    if (policy == Priming::off || candidate.primed ||
        !find_value(candidate.setting, benchmarking_knob))
      return {};
    if (const Admission admitted = setup_.catalog->admit(
            candidate.engine, primed(candidate.setting), problem_, setup_.options.limits);
        !admitted) {
      candidate.not_primed = fmt::format("the priming run {}", admitted.needs.error().message());
      return {};
    }
    KERNSEL_ASSIGN(const Reading reading, run_.order({Step::prime, candidate.name()}));
    candidate.primed = reading.succeeded();
    candidate.not_primed = reading.message;
    if (candidate.primed || policy != Priming::abort_on_failure) return {};
    run_.is_aborted = true;
    return fail(ErrorCode::runtime, "priming {} failed: {}", candidate.name(), reading.message);
  }

  TuningRun& run_;
  const TuningSetup& setup_;
  AnyProblem problem_;
  bool is_planned_;
  std::function<StopReason()> stop_;
  std::optional<Sampler> sampler_;
  bool checks_partly_ = false;
  std::string signature_;
  std::string assumed_reference_;
  std::vector<std::pair<std::string, Reading>> failed_references_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
