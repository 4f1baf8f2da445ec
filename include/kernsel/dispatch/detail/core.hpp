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

/// A pick as the cache holds it.
struct Ready {
  const void* launcher;
  std::uint64_t workspace;
};

/// One call of a dispatcher, with its types erased.
struct Call {
  const void* problem;
  const void* args;  ///< Null to make everything ready and launch nothing.
  AnyStream stream;
  const Workspace* workspace;  ///< Null for the dispatcher's own.
  Status (*launch)(const void* launcher, const Call& call, Workspace workspace);
};

/// A solution that was tried and queued nothing.
struct Refused {
  const void* launcher;
  Error error;
};

/// The part of a dispatcher that does not depend on its types.
KERNSEL_DETAIL_ON_USE
class DispatchCore {
 public:
  using Tune = std::function<Result<std::string>(const Call&, const Limits&,
                                                 std::chrono::milliseconds budget)>;

  struct Dispatched {
    Status status;
    std::uint32_t generation = 0;
    std::optional<Ready> to_cache = {};
    Origin origin = Origin::fallback;
  };

  DispatchCore(Schema schema, std::unique_ptr<const AnyEngines> engines, SharedRuntime runtime,
               Device device, DispatchOptions options)
      : runtime_(std::move(runtime)),
        configuration_(std::move(schema), std::move(engines), std::move(device),
                       std::move(options)),
        misses_(configuration_.options()) {}

  [[nodiscard]] const SharedRuntime& runtime() const { return runtime_; }
  [[nodiscard]] Configuration<>& configuration() { return configuration_; }
  [[nodiscard]] LaunchCounters& counters() { return counters_; }
  [[nodiscard]] Workspaces<>& workspaces() { return workspaces_; }
  [[nodiscard]] const Misses<>& misses() const { return misses_; }

  void on_miss(Tune tune) {
    const std::lock_guard lock(tune_mutex_);
    tune_ = tune ? std::make_shared<Tune>(std::move(tune)) : nullptr;
    configuration_.forget_picks();
  }

  Result<std::vector<Pick>> rank(const Question& question, std::size_t count) {
    KERNSEL_TRY(configuration_.status());
    Walk<> walk(configuration_, question);
    std::vector<Pick> picks;
    while (picks.size() < count) {
      const auto offer = next_usable(walk);
      if (!offer) break;
      picks.push_back(offer->pick());
    }
    if (picks.empty() && count != 0) return walk.none_can_run();
    return picks;
  }

  std::string explain(const Question& question) {
    if (const Status& valid = configuration_.status(); !valid) {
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

  /// Calls `launch(workspace)` with the stream's own workspace. If that cannot be had,
  /// `may_try_another` says whether the stream is sound.
  template <class Launch>
  [[gnu::always_inline]] Status with_own_workspace(AnyStream stream, std::uint64_t bytes,
                                                   bool& may_try_another, const Launch& launch) {
    const Result<bool> capturing = runtime_->is_capturing(stream);
    if (!capturing) return fail(capturing.error());
    auto lease = workspaces_.lease(stream);
    Workspace own = lease.current();
    if (*capturing || own.bytes < bytes) {
      const Result<Workspace> reserved = lease.reserve(*runtime_, bytes, *capturing);
      may_try_another = !reserved;
      if (!reserved) return fail(reserved.error());
      own = *reserved;
    }
    return launch(own);
  }

  /// Selects and launches, without the cache.
  Dispatched dispatch(const Call& call, const Question& question,
                      const std::optional<Refused>& refused) {
    if (!configuration_.status()) return {configuration_.status()};
    const Result<bool> capturing = is_capturing(call.stream);
    if (!capturing) return {fail(capturing.error())};

    Dispatched dispatched{{}, configuration_.generation()};
    Walk<> walk(configuration_, question);
    std::optional<Walk<>::Offer> offer = next_usable(walk);
    const Misses<>::Tuning tuning = offer && is_miss(*offer)
                                        ? handle_miss(call, question, walk, *offer, *capturing)
                                        : Misses<>::Tuning::never;
    if (tuning == Misses<>::Tuning::now) return dispatch(call, question, refused);

    bool settled = tuning == Misses<>::Tuning::never;  // The next call would make the same pick.
    ErrorCode code = ErrorCode::no_solution;
    for (; offer; offer = next_usable(walk)) {
      const Result<Ready> ready = prepare(*offer->entry, offer->needs, *capturing);
      // A refusal at launch may be due to this call's arguments, so the cache keeps the solution.
      if (ready && settled) dispatched = {{}, dispatched.generation, *ready, offer->origin};
      settled = settled && offer->entry->failure() != nullptr;

      bool may_try_another = true;
      const Status tried = [&]() -> Status {
        KERNSEL_TRY(ready);
        if (refused && refused->launcher == ready->launcher) return fail(refused->error);
        return attempt(call, *ready, may_try_another);
      }();
      if (tried) {
        if (call.args != nullptr) counters_.add(offer->origin);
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

  /// Launches the solution with this name, if it is admitted.
  Status run(const std::string& solution, const Call& call, const Question& question) {
    KERNSEL_TRY(configuration_.status());
    KERNSEL_ASSIGN(Catalog<>::Entry* const entry, configuration_.catalog().find(solution));
    const Result<Needs> needs =
        Walk<>(configuration_, question).admit(entry->engine, entry->setting);
    if (!needs) return fail(needs.error().code(), "{} {}", entry->name, needs.error().message());
    KERNSEL_ASSIGN(const bool capturing, is_capturing(call.stream));
    const Result<Ready> ready = prepare(*entry, *needs, capturing);
    bool unused = false;
    const Status status = ready ? attempt(call, *ready, unused) : fail(ready.error());
    return status ? status : fail(status.error().at(entry->name));
  }

 private:
  /// After a failure, `may_try_another` says that nothing was queued and that the stream is sound.
  Status attempt(const Call& call, Ready ready, bool& may_try_another) {
    may_try_another = false;
    const auto launch = [&](Workspace workspace) {
      Status status =
          call.args != nullptr ? call.launch(ready.launcher, call, workspace) : Status();
      may_try_another = !status && status.error().code() == ErrorCode::refused;
      return status;
    };
    if (call.workspace != nullptr) return launch(*call.workspace);
    if (ready.workspace == 0) return launch({});
    return with_own_workspace(call.stream, ready.workspace, may_try_another, launch);
  }

  Result<bool> is_capturing(AnyStream stream) const {
    return runtime_ ? runtime_->is_capturing(stream) : false;
  }

  /// Passes over what could not be prepared, unless frozen: another process may have managed to.
  std::optional<Walk<>::Offer> next_usable(Walk<>& walk) const {
    for (;;) {
      const auto offer = walk.next();
      const Error* const failure = offer ? offer->entry->failure() : nullptr;
      if (failure == nullptr || configuration_.options().frozen) return offer;
      walk.note(std::string(failure->at(offer->entry->name).message()));
    }
  }

  Result<Ready> prepare(Catalog<>::Entry& entry, const Needs& needs, bool capturing) {
    if (capturing && entry.launcher() == nullptr &&
        (needs.notes & Notes::runtime_compilation) != Notes::none) {
      return fail(ErrorCode::refused, "it cannot be compiled during capture: call prepare first");
    }
    std::shared_ptr<void> current;
    if (runtime_ && entry.launcher() == nullptr) {
      KERNSEL_ASSIGN(current, make_current(*runtime_));
    }
    KERNSEL_ASSIGN(const void* const launcher, configuration_.catalog().prepare(entry));
    return Ready{launcher, needs.workspace};
  }

  void report_not_run(Walk<>& walk, const Error& error) const {
    walk.note(std::string(error.message()));
    if (configuration_.options().frozen) walk.note("a frozen dispatcher tries no other solution");
    configuration_.warnings().warn(fmt::format("a pick did not run: {}", error.message()));
  }

  static bool is_miss(const Walk<>::Offer& offer) {
    return offer.origin != Origin::exact && offer.origin != Origin::range;
  }

  Misses<>::Tuning handle_miss(const Call& call, const Question& question, const Walk<>& walk,
                               const Walk<>::Offer& offer, bool capturing) {
    const DispatchOptions& options = configuration_.options();
    if (!misses_.record(
            {{question.problem, walk.limits()}, offer.entry->name, offer.origin, capturing})) {
      configuration_.warnings().warn(
          fmt::format("only the first {} misses are recorded", options.max_misses));
    }
    if (!options.tune_on_miss || options.frozen) return Misses<>::Tuning::never;
    std::unique_lock lock(tune_mutex_);
    const std::shared_ptr<const Tune> tune = tune_;
    lock.unlock();
    if (!tune) return Misses<>::Tuning::never;

    const bool must_wait = capturing || call.args == nullptr;
    const Misses<>::Turn turn = misses_.ask_to_tune(question.problem, walk.limits(), must_wait);
    if (turn.tuning != Misses<>::Tuning::now) return turn.tuning;
    const Status pinned = catching([&]() -> Status {
      KERNSEL_ASSIGN(const std::string winner, (*tune)(call, walk.limits(), turn.budget));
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

  SharedRuntime runtime_;
  Configuration<> configuration_;
  Misses<> misses_;
  LaunchCounters counters_;
  Workspaces<> workspaces_;
  std::mutex tune_mutex_;
  std::shared_ptr<const Tune> tune_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
