#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <kernsel/core/detail/on_use.hpp>
#include <kernsel/dispatch/detail/launch_counters.hpp>
#include <kernsel/dispatch/detail/misses.hpp>
#include <kernsel/dispatch/detail/walk.hpp>
#include <kernsel/dispatch/detail/workspaces.hpp>
#include <kernsel/runtime/runtime.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

KERNSEL_DETAIL_ON_USE
class PolicyDispatch final : public DispatchCore {
 public:
  PolicyDispatch(Schema schema, std::vector<AnyEngine> engines, SharedRuntime given, Device device,
                 DispatchOptions options)
      : DispatchCore(std::move(given)),
        configuration_(std::move(schema), std::move(engines), std::move(device), std::move(options),
                       generation),
        misses_(configuration_.options()) {}

  Status use(Policy policy) override { return configuration_.use(std::move(policy)); }
  void use(Overrides overrides) override { configuration_.use(std::move(overrides)); }
  void use_tuned(const Policy& tuned) override { configuration_.use_tuned(tuned); }
  Status reload_overrides() override { return configuration_.reload_overrides(); }
  Status lift_ban(const std::string& solution) override {
    return configuration_.lift_ban(solution);
  }

  Status pin(const AnyProblem& problem, const std::string& solution) override {
    KERNSEL_TRY(check(problem));
    return configuration_.pin(problem, solution, Pins<>::Place::first);
  }

  void update_bans(const std::vector<Ban>& found, const HasPassed& has_passed) override {
    configuration_.update_bans(found, has_passed);
  }

  Status check_fresh(const std::vector<const Solution*>& solutions) override {
    std::string cause = "it has no solution for " + device().name();
    for (const Solution* solution : solutions) {
      const auto entry =
          find_fresh(*catalog(), std::string(solution->name), solution->engine_version, true);
      if (entry) return {};
      cause = fmt::format("all {} of its solutions are stale, as {} is: {}", solutions.size(),
                          solution->name, entry.error().message());
    }
    return fail(ErrorCode::no_solution, "the library is refused: {}", cause);
  }

  Status status() const override { return configuration_.status(); }
  const Schema& schema() const override { return configuration_.schema(); }
  const Device& device() const override { return catalog()->device(); }
  const DispatchOptions& options() const override { return configuration_.options(); }
  PolicyChain policies() const override { return configuration_.snapshot()->chain; }
  std::vector<Miss<AnyProblem>> misses() const override { return misses_.recorded(); }
  std::vector<std::string> warnings() const override { return configuration_.warnings().kept(); }
  const std::shared_ptr<Catalog<>>& catalog() const override { return configuration_.catalog(); }
  std::string solution_of(const AnyLauncher* launcher) const override {
    return catalog()->name_of(launcher);
  }

  std::vector<Ban> bans() const override {
    const auto snapshot = configuration_.snapshot();
    std::vector<Ban> all;
    for (const auto& each : snapshot->bans->by_name()) all.push_back(each.second);
    return all;
  }

  SolutionGate gate() const override {
    return [this, snapshot = configuration_.snapshot()](
               const AnyProblem& problem, std::size_t engine, const Setting& setting) {
      return configuration_.permits(*snapshot, problem, engine, setting);
    };
  }

  void on_miss(Tune tune) override {
    const std::lock_guard lock(tune_mutex_);
    tune_ = tune ? std::make_shared<Tune>(std::move(tune)) : nullptr;
    configuration_.forget_picks();
  }

  Result<std::vector<Pick>> rank(const Question& question, std::size_t count) override {
    KERNSEL_TRY(check(question.problem));
    Walk<> walk(configuration_, question);
    std::vector<Pick> picks;
    while (picks.size() < count) {
      const auto offer = next_usable(walk);
      if (!offer) break;
      picks.push_back(offer->pick());
    }
    if (picks.empty() && count != 0) return none_can_run(question);
    return picks;
  }

  std::string explain(const Question& question) override {
    if (const Status valid = check(question.problem); !valid) {
      return fmt::format("{}\n", valid.error().message());
    }
    Walk<> walk(configuration_, question, true);
    const auto offer = next_usable(walk);
    if (!offer) return fmt::format("{}\n", walk.none_can_run().value().message());
    const std::string score = offer->score == 0 ? "" : fmt::format(", score {:g}", offer->score);
    walk.note(fmt::format("{} is chosen ({}{}, {} bytes of workspace)", offer->entry->name,
                          name_of(offer->origin), score, offer->needs.workspace));
    return fmt::format("{} runs {}, chosen by {}{}\n", walk.subject(), offer->entry->name,
                       offer->policy->info.name, walk.account());
  }

  Dispatched dispatch(const Question& question, const LaunchSite& site,
                      const std::optional<Refused>& refused) override {
    if (Status valid = check(question.problem); !valid) return {std::move(valid)};
    const Result<bool> capturing = is_capturing(site.stream);
    if (!capturing) return {fail(capturing.error())};

    Dispatched dispatched{{}, generation.load(std::memory_order_acquire)};
    Walk<> walk(configuration_, question);
    std::optional<Walk<>::Offer> offer = next_usable(walk);
    const Misses<>::Tuning tuning = is_miss(offer)
                                        ? handle_miss(question, site, walk, offer, *capturing)
                                        : Misses<>::Tuning::never;
    if (tuning == Misses<>::Tuning::now) return dispatch(question, site, refused);
    if (!offer) return {none_can_run(question)};

    bool settled = tuning == Misses<>::Tuning::never;  // The next call would make the same pick.
    ErrorCode code = ErrorCode::no_solution;
    for (; offer; offer = next_usable(walk)) {
      const Result<Ready> ready = prepare(question, *offer->entry, offer->needs, *capturing);
      // A refusal at launch may be due to this call's arguments, so the cache keeps the solution.
      if (ready && settled) dispatched = {{}, dispatched.generation, *ready, offer->origin};
      settled = settled && offer->entry->failure().has_value();

      bool may_try_another = true;
      const Status tried = [&]() -> Status {
        KERNSEL_TRY(ready);
        if (refused && refused->launcher == ready->launcher) return fail(refused->error);
        return attempt(question, site, *ready, may_try_another);
      }();
      if (tried) {
        if (!site.only_prepares) counters.add(offer->origin);
        return dispatched;
      }
      const Error error = tried.error().at(offer->entry->name);
      if (!may_try_another) return {fail(error)};
      if (error.code() == ErrorCode::runtime) code = error.code();
      report_not_run(walk, error);
      if (configuration_.options().frozen) break;
    }
    return {walk.none_can_run(code)};
  }

  Status run(const std::string& solution, const Question& question,
             const LaunchSite& site) override {
    KERNSEL_TRY(check(question.problem));
    KERNSEL_ASSIGN(Catalog<>::Entry* const entry, catalog()->find(solution));
    const Result<Needs> needs =
        Walk<>(configuration_, question).admit(entry->engine, entry->setting);
    if (!needs) return fail(needs.error().code(), "{} {}", entry->name, needs.error().message());
    KERNSEL_ASSIGN(const bool capturing, is_capturing(site.stream));
    const Result<Ready> ready = prepare(question, *entry, *needs, capturing);
    bool unused = false;
    const Status status = ready ? attempt(question, site, *ready, unused) : fail(ready.error());
    return status ? status : fail(status.error().at(entry->name));
  }

 private:
  Status check(const AnyProblem& problem) const {
    KERNSEL_TRY(status());
    if (problem.values.size() == schema().fields.size()) return {};
    return fail(ErrorCode::invalid_value, "the problem has {} values, and the engines' have {}",
                problem.values.size(), schema().fields.size());
  }

  /// Walks again for the policies' reasons, which are too slow to gather for every request.
  Failure none_can_run(const Question& question) {
    Walk<> walk(configuration_, question, true);
    static_cast<void>(next_usable(walk));
    return walk.none_can_run();
  }

  /// After a failure, `may_try_another` says that nothing was queued and that the stream is sound.
  Status attempt(const Question& question, const LaunchSite& site, Ready ready,
                 bool& may_try_another) {
    may_try_another = false;
    const auto launch = [&](Workspace workspace) {
      if (site.only_prepares) return Status();
      const AnyLauncher& launcher = *ready.launcher;
      Status status = question.typed != nullptr
                          ? launcher.target()(question.typed, site.args, site.stream, workspace)
                          : launcher(question.problem, site.args, site.stream, workspace);
      may_try_another = !status && status.error().code() == ErrorCode::refused;
      return status;
    };
    if (site.workspace != nullptr) return launch(*site.workspace);
    if (ready.workspace == 0) return launch({});
    return with_own_workspace(site.stream, ready.workspace, may_try_another, launch);
  }

  Result<bool> is_capturing(AnyStream stream) const {
    return runtime ? runtime->is_capturing(stream) : false;
  }

  /// Passes over what could not be prepared, unless frozen: another process may have managed to.
  std::optional<Walk<>::Offer> next_usable(Walk<>& walk) const {
    for (;;) {
      const auto offer = walk.next();
      const std::optional<Error> failure = offer ? offer->entry->failure() : std::nullopt;
      if (!failure || configuration_.options().frozen) return offer;
      walk.note(std::string(failure->at(not_prepared).at(offer->entry->name).message()));
    }
  }

  Result<Ready> prepare(const Question& question, Catalog<>::Entry& entry, const Needs& needs,
                        bool capturing) {
    if (capturing && !entry.is_prepared() &&
        (needs.notes & Notes::runtime_compilation) != Notes::none) {
      return fail(ErrorCode::refused, "it cannot be compiled during capture: call prepare first");
    }
    std::shared_ptr<void> current;
    if (runtime && (!entry.is_prepared() || catalog()->engine(entry.engine).binds())) {
      KERNSEL_ASSIGN(current, make_current(*runtime));
    }
    const Result<const AnyLauncher*> launcher =
        catalog()->launcher(entry, question.problem, question.typed);
    if (!launcher) return fail(launcher.error().at(not_prepared));
    return Ready{*launcher, needs.workspace};
  }

  void report_not_run(Walk<>& walk, const Error& error) const {
    walk.note(std::string(error.message()));
    if (configuration_.options().frozen) walk.note("a frozen dispatcher tries no other solution");
    configuration_.warnings().warn(fmt::format("a pick did not run: {}", error.message()));
  }

  /// With nothing to run, tuning may yet show that a banned solution is right for this problem.
  bool is_miss(const std::optional<Walk<>::Offer>& offer) const {
    if (!offer) return !configuration_.snapshot()->bans->by_name().empty();
    return offer->origin != Origin::exact && offer->origin != Origin::range;
  }

  Misses<>::Tuning handle_miss(const Question& question, const LaunchSite& site, const Walk<>& walk,
                               const std::optional<Walk<>::Offer>& offer, bool capturing) {
    const DispatchOptions& options = configuration_.options();
    if (offer && !misses_.record({{question.problem, walk.limits()},
                                  offer->entry->name,
                                  offer->origin,
                                  capturing,
                                  offer->confidence})) {
      configuration_.warnings().warn(
          fmt::format("only the first {} misses are recorded", options.max_misses));
    }
    const bool is_sure = offer && options.tune_below_confidence < 1 &&
                         offer->confidence >= options.tune_below_confidence;
    if (!options.tune_on_miss || options.frozen || is_sure) return Misses<>::Tuning::never;
    std::unique_lock lock(tune_mutex_);
    const std::shared_ptr<const Tune> tune = tune_;
    lock.unlock();
    if (!tune) return Misses<>::Tuning::never;

    const bool must_wait = capturing || site.only_prepares;
    const Misses<>::Turn turn = misses_.ask_to_tune(question.problem, walk.limits(), must_wait);
    if (turn.tuning != Misses<>::Tuning::now) return turn.tuning;
    const Status pinned = catching([&]() -> Status {
      KERNSEL_ASSIGN(const std::string winner,
                     (*tune)({question.typed, question.problem, walk.limits()}, site, turn.budget));
      // Any earlier pins were not admitted under these limits, and still lead under others.
      return configuration_.pin(question.problem, winner, Pins<>::Place::last);
    });
    misses_.end_tuning();
    if (!pinned) {
      configuration_.warnings().warn(
          fmt::format("tuning {} failed: {}", walk.subject(), pinned.error().message()));
    }
    return Misses<>::Tuning::now;
  }

  static constexpr const char* not_prepared = "it could not be prepared";

  Configuration<> configuration_;
  Misses<> misses_;

  std::mutex tune_mutex_;
  std::shared_ptr<const Tune> tune_;
};

KERNSEL_DETAIL_DEFERRED_BODY
std::unique_ptr<DispatchCore> make_dispatch_core(Schema schema, std::vector<AnyEngine> engines,
                                                 SharedRuntime runtime, Device device,
                                                 DispatchOptions options) {
  return std::make_unique<PolicyDispatch<>>(std::move(schema), std::move(engines),
                                            std::move(runtime), std::move(device),
                                            std::move(options));
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
