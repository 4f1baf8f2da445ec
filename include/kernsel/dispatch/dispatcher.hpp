#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include <kernsel/dispatch/detail/core.hpp>
#include <kernsel/dispatch/detail/pick_cache.hpp>
#include <kernsel/dispatch/environment.hpp>
#include <kernsel/knobs/engine.hpp>
#include <kernsel/policy/library_policy.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

namespace detail {
struct DispatcherAccess;
}

// Defined in tree/library_file.hpp, which every header that makes a library includes.
template <class Problem, class From>
Result<Library<Problem>> library_as(const Library<From>& library);
template <class From>
Result<Library<AnyProblem>> library_as(const Schema& schema, const Library<From>& library);

/// Picks one of its engines' solutions for each problem, and launches it on one device. Every
/// member may be called from any thread at any time. A repeated request takes no lock and
/// allocates nothing.
template <class Problem, class Args>
class Dispatcher {
  static constexpr bool is_untyped = std::is_same_v<Problem, AnyProblem>;

 public:
  using Engines = std::vector<std::conditional_t<is_untyped, AnyEngine, Engine<Problem, Args>>>;
  /// Tunes a request within the budget, without harming `args`, and returns the winner's name.
  using Tune = std::function<Result<std::string>(const Request<Problem>&, const Args&, AnyStream,
                                                 std::chrono::milliseconds budget)>;

  /// `runtime` is not null.
  Dispatcher(const SharedRuntime& runtime, Engines engines, DispatchOptions options = {})
      : Dispatcher(runtime, runtime->device(), std::move(engines), std::move(options)) {}

  /// With no runtime, it has no workspace of its own and cannot tell that a stream is capturing.
  Dispatcher(Device device, Engines engines, DispatchOptions options = {})
      : Dispatcher(nullptr, std::move(device), std::move(engines), std::move(options)) {}

  /// Selects and launches. If a solution refuses before it has queued any work, the next is tried.
  /// The dispatcher supplies any workspace, up to the request's limit.
  Status operator()(const Problem& problem, const Args& args, AnyStream stream) const {
    return dispatch(problem, no_limits, args, stream, nullptr);
  }

  // The forms that take a Request are templates only so that `{8, 64}` is taken for a problem.
  template <class = void>
  Status operator()(const Request<Problem>& request, const Args& args, AnyStream stream) const {
    return dispatch(request.problem, request.limits, args, stream, nullptr);
  }

  /// The same with the caller's workspace, which limits the choice to solutions that fit in it.
  Status operator()(const Problem& problem, const Args& args, AnyStream stream,
                    Workspace workspace) const {
    return dispatch(problem, no_limits, args, stream, &workspace);
  }

  template <class = void>
  Status operator()(const Request<Problem>& request, const Args& args, AnyStream stream,
                    Workspace workspace) const {
    return dispatch(request.problem, request.limits, args, stream, &workspace);
  }

  /// Launches a solution by name, if it is admitted. It is neither cached nor counted.
  Status launch(const std::string& solution, const Request<Problem>& request, const Args& args,
                AnyStream stream, std::optional<Workspace> workspace = std::nullopt) const {
    const Problem& whole = detail::completed(request.problem);
    if (forget_error_ != nullptr) forget_error_();
    const detail::LaunchSite site{erased(args), stream, workspace ? &*workspace : nullptr};
    return core_->run(solution, ask(whole, request.limits, site), site);
  }

  /// Does all that a first launch on this stream would, such as compiling the pick and allocating
  /// its workspace, and launches nothing. Call it before capturing a graph.
  Status prepare(const Request<Problem>& request, AnyStream stream) const {
    const Problem& whole = detail::completed(request.problem);
    const detail::LaunchSite site{nullptr, stream, nullptr, true};
    return core_->dispatch(ask(whole, request.limits, site), site, std::nullopt).status;
  }

  Result<Pick> find_best_solution(const Problem& problem) const {
    return find_best_solution(Request<Problem>{problem});
  }
  template <class = void>
  Result<Pick> find_best_solution(const Request<Problem>& request) const {
    KERNSEL_ASSIGN(std::vector<Pick> picks, find_top_solutions(request, 1));
    return std::move(picks.front());
  }

  /// Up to `count` solutions, in the order in which a launch would try them.
  Result<std::vector<Pick>> find_top_solutions(const Request<Problem>& request,
                                               std::size_t count) const {
    const Problem& whole = detail::completed(request.problem);
    return core_->rank(ask(whole, request.limits), count);
  }

  /// Which policy decides, and why the policies and solutions ahead of it do not.
  [[nodiscard]] std::string explain(const Problem& problem) const {
    return explain(Request<Problem>{problem});
  }
  template <class = void>
  [[nodiscard]] std::string explain(const Request<Problem>& request) const {
    const Problem& whole = detail::completed(request.problem);
    return core_->explain(ask(whole, request.limits));
  }

  /// Replaces the library, and what was tuned on top of it. Its solutions are matched to the
  /// engines by name, and one that is stale is skipped with a warning. The fields of a library of
  /// another problem type, such as a learned one, are matched by name too.
  template <class From>
  Status use(const Library<From>& library, SelectOptions options = {}) {
    return use(library, Strictness::lenient, std::move(options));
  }

  /// If `strict`, a library that could not answer anything is refused, and nothing changes: one
  /// with no solution for this device, or whose solutions are all stale.
  template <class From>
  Status use(const Library<From>& library, Strictness strictness, SelectOptions options = {}) {
    if (!options.logger) options.logger = this->options().logger;
    KERNSEL_ASSIGN(const Library<Problem> own, as_own(library));
    Selector<Problem> selector(own, device(), std::move(options));
    if (strictness == Strictness::strict) {
      const AnyProblem any{std::vector<std::int64_t>(schema().fields.size(), 1)};
      KERNSEL_ASSIGN(const auto held, selector.find_all_solutions({from_any<Problem>(any)},
                                                                  SearchType::device_only));
      KERNSEL_TRY(core_->check_fresh(held));
    }
    return use(library_policy(library_policy_name, std::move(selector)));
  }

  /// Adds a policy, or replaces the one of its name.
  Status use(Policy policy) { return core_->use(std::move(policy)); }

  /// Replaces the rules given before.
  Status use(Overrides overrides) {
    core_->use(std::move(overrides));
    return {};
  }

  /// Takes what a loader returned. If that is an error, nothing changes.
  template <class Loaded, class... How>
  Status use(Result<Loaded> loaded, How... how) {
    if (!loaded) return fail(loaded.error());
    return use(std::move(*loaded), std::move(how)...);
  }

  /// Reads the options' override file again. If that fails, nothing changes.
  Status reload_overrides() { return core_->reload_overrides(); }

  /// Puts a solution ahead of the library's for one problem.
  Status pin(const Problem& problem, const std::string& solution) {
    return core_->pin(to_any(problem), solution);
  }

  /// The solutions that failed a check, in tuning or when the library was measured.
  [[nodiscard]] std::vector<Ban> bans() const { return core_->bans(); }

  /// Lets a banned solution run again, until tuning or another library bans it anew.
  Status lift_ban(const std::string& solution) { return core_->lift_ban(solution); }

  /// `tune` is called once for each request that misses, by one thread at a time and never during
  /// capture. Its winner is pinned.
  void on_miss(Tune tune) {
    if (!tune) return core_->on_miss(nullptr);
    core_->on_miss([tune = std::move(tune)](const detail::Question& question,
                                            const detail::LaunchSite& site,
                                            std::chrono::milliseconds budget) {
      if constexpr (is_untyped) {
        return tune({question.problem, question.limits}, site.args, site.stream, budget);
      } else {
        return tune({*static_cast<const Problem*>(question.typed), question.limits},
                    *static_cast<const Args*>(site.args), site.stream, budget);
      }
    });
  }

  /// Each problem that has missed, once, in the order met.
  [[nodiscard]] std::vector<Miss<Problem>> misses() const {
    std::vector<Miss<Problem>> typed;
    for (Miss<AnyProblem>& miss : core_->misses()) {
      typed.push_back({{from_any<Problem>(miss.request.problem), miss.request.limits},
                       std::move(miss.solution),
                       miss.origin,
                       miss.during_capture,
                       miss.confidence});
    }
    return typed;
  }

  /// Frees the stream's workspace, but for what a captured graph uses. Its work must be done.
  void release_workspace(AnyStream stream) { core_->workspaces.release(stream); }

  /// Fails if the engines are at fault, as every launch then does.
  Status status() const { return core_->status(); }
  [[nodiscard]] std::vector<std::string> warnings() const { return core_->warnings(); }
  [[nodiscard]] Counters counters() const { return core_->counters.read(); }
  [[nodiscard]] PolicyChain policies() const { return core_->policies(); }
  /// As the environment has left them.
  [[nodiscard]] const DispatchOptions& options() const { return core_->options(); }
  [[nodiscard]] const Engines& engines() const { return engines_; }
  [[nodiscard]] const Device& device() const { return core_->device(); }
  [[nodiscard]] const Schema& schema() const { return core_->schema(); }
  /// Null if the dispatcher was made from a device.
  [[nodiscard]] const SharedRuntime& runtime() const { return core_->runtime; }

 private:
  friend struct detail::DispatcherAccess;

  struct Picked {
    detail::Ready ready;
    std::uint64_t origin;
  };

  /// Completing a problem can cost more than finding it, so the cache keeps the result.
  struct PickedAndCompleted : Picked {
    Problem whole;
  };

  static constexpr bool caches_whole = [] {
    if constexpr (detail::has_defaults<Problem>) return detail::is_its_own_key<Problem>();
    return false;
  }();
  static constexpr Limits no_limits{};
  using Cached = std::conditional_t<caches_whole, PickedAndCompleted, Picked>;
  using Key = detail::PickKey<Problem>;
  using Cache = detail::PickCache<Key, Cached>;

  Dispatcher(SharedRuntime runtime, Device device, Engines engines, DispatchOptions options)
      : forget_error_(runtime ? detail::error_forgetter(*runtime) : nullptr),
        engines_(std::move(engines)),
        cache_(std::make_unique<Cache>(options.cache_bytes)),
        core_(detail::make_dispatch_core(schema_of_engines(), {engines_.begin(), engines_.end()},
                                         std::move(runtime), std::move(device),
                                         std::move(options))) {}

  [[nodiscard]] Schema schema_of_engines() const {
    if constexpr (is_untyped) {
      return engines_.empty() ? Schema() : engines_.front().schema();
    } else {
      return schema_of<Problem>();
    }
  }

  template <class From>
  Result<Library<Problem>> as_own(const Library<From>& library) const {
    if constexpr (is_untyped) {
      return library_as(schema(), library);
    } else if constexpr (std::is_same_v<From, Problem>) {
      return library;
    } else {
      return library_as<Problem>(library);
    }
  }

  static AnyArgs erased(const Args& args) {
    if constexpr (is_untyped) {
      return args;
    } else {
      return std::addressof(args);
    }
  }

  static detail::Question ask(const Problem& whole, const Limits& limits) {
    return {is_untyped ? nullptr : &whole, to_any(whole), limits};
  }

  /// Narrows the limits to the workspace that is on offer.
  [[nodiscard]] detail::Question ask(const Problem& whole, Limits limits,
                                     const detail::LaunchSite& site) const {
    if (site.workspace == nullptr && runtime() == nullptr) limits.workspace = 0;
    return ask(whole, detail::within(limits, site.workspace));
  }

  [[gnu::always_inline]] Status dispatch(const Problem& problem, const Limits& limits,
                                         const Args& args, AnyStream stream,
                                         const Workspace* workspace) const {
    if (forget_error_ != nullptr) forget_error_();
    alignas(Cached) unsigned char room[sizeof(Cached)];  // Spares a problem's initialisers.
    auto& cached = *reinterpret_cast<Cached*>(room);
    if (!cache_->find(Key(problem, limits, workspace),
                      core_->generation.load(std::memory_order_acquire), cached)) {
      return dispatch_anew(problem, limits, {erased(args), stream, workspace}, {});
    }
    if constexpr (caches_whole) {
      return launch_cached(cached, cached.whole, problem, limits, args, stream, workspace);
    } else {
      return launch_cached(cached, detail::completed(problem), problem, limits, args, stream,
                           workspace);
    }
  }

  // As a lambda, g++ would not inline this, and would pass all that it captures through memory.
  [[gnu::always_inline]] Status launch_cached(const Picked& picked, const Problem& whole,
                                              const Problem& problem, const Limits& limits,
                                              const Args& args, AnyStream stream,
                                              const Workspace* workspace) const {
    bool may_try_another = false;
    const AnyLauncher& launcher = *picked.ready.launcher;
    const auto launch_in = [&](Workspace given) {
      if constexpr (is_untyped) {
        return launcher(whole, args, stream, given);
      } else {
        return launcher.target()(&whole, erased(args), stream, given);
      }
    };
    Status status =
        workspace != nullptr || picked.ready.workspace == 0
            ? launch_in(workspace != nullptr ? *workspace : Workspace())
            : core_->with_own_workspace(stream, picked.ready.workspace, may_try_another, launch_in);
    if (status) {
      core_->counters.add(static_cast<Origin>(picked.origin));
    } else {
      recover(problem, limits, {erased(args), stream, workspace}, &launcher, may_try_another,
              status);
    }
    return status;
  }

  [[gnu::noinline]] void recover(const Problem& problem, const Limits& limits,
                                 const detail::LaunchSite& site, const AnyLauncher* launcher,
                                 bool may_try_another, Status& status) const {
    const Error error = status.error();
    status = may_try_another || error.code() == ErrorCode::refused
                 ? dispatch_anew(problem, limits, site, detail::Refused{launcher, error})
                 : fail(error.at(core_->solution_of(launcher)));
  }

  [[gnu::noinline]] Status dispatch_anew(const Problem& problem, const Limits& limits,
                                         const detail::LaunchSite& site,
                                         const std::optional<detail::Refused>& refused) const {
    const Problem& whole = detail::completed(problem);
    const detail::DispatchCore::Dispatched dispatched =
        core_->dispatch(ask(whole, limits, site), site, refused);
    if (dispatched.to_cache && !refused) {
      Cached cached{};
      cached.ready = *dispatched.to_cache;
      cached.origin = static_cast<std::uint64_t>(dispatched.origin);
      if constexpr (caches_whole) cached.whole = whole;
      cache_->insert(Key(problem, limits, site.workspace), dispatched.generation, cached);
    }
    return dispatched.status;
  }

  detail::ForgetError forget_error_;
  Engines engines_;
  std::unique_ptr<Cache> cache_;
  std::unique_ptr<detail::DispatchCore> core_;
};

/// A dispatcher for problem types that are known only at run time.
using AnyDispatcher = Dispatcher<AnyProblem, AnyArgs>;

template <class Where, class Problem, class Args>
Dispatcher(Where, std::initializer_list<Engine<Problem, Args>>, DispatchOptions = {})
    -> Dispatcher<Problem, Args>;
template <class Where, class Problem, class Args>
Dispatcher(Where, std::vector<Engine<Problem, Args>>, DispatchOptions = {})
    -> Dispatcher<Problem, Args>;

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/dispatch/detail/core_body.hpp>
#endif
