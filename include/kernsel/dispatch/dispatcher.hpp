#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include <kernsel/core/key.hpp>
#include <kernsel/dispatch/core.hpp>
#include <kernsel/knobs/engine.hpp>
#include <kernsel/policy/library_policy.hpp>
#include <kernsel/tree/cache.hpp>
#include <kernsel/tree/library_file.hpp>

namespace kernsel {
namespace detail {

template <class Problem, class Args>
class TypedEngines final : public AnyEngines {
 public:
  explicit TypedEngines(std::vector<Engine<Problem, Args>> engines)
      : engines_(std::move(engines)) {}

  [[nodiscard]] std::vector<const EngineInfo*> infos() const override {
    std::vector<const EngineInfo*> result;
    result.reserve(engines_.size());
    for (const auto& engine : engines_) result.push_back(&engine.info());
    return result;
  }

  [[nodiscard]] std::optional<Needs> needs(std::size_t engine, const void* problem,
                                           const Device& device,
                                           const Setting& setting) const override {
    return engines_[engine].needs(*static_cast<const Problem*>(problem), device, setting);
  }

  Result<std::shared_ptr<const void>> prepare(std::size_t engine, const Device& device,
                                              const Setting& setting) const override {
    KERNSEL_ASSIGN(auto launcher, engines_[engine].prepare(device, setting));
    return std::shared_ptr<const void>(
        std::make_shared<Launcher<Problem, Args>>(std::move(launcher)));
  }

 private:
  std::vector<Engine<Problem, Args>> engines_;
};

}  // namespace detail

/// Picks one of its engines' solutions for each problem, and launches it on one device. Every
/// member may be called from any thread at any time. A repeated request takes no lock and
/// allocates nothing.
template <class Problem, class Args>
class Dispatcher {
 public:
  using Engines = std::vector<Engine<Problem, Args>>;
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
    return dispatch(problem, own_limits({}), args, stream, nullptr);
  }

  Status operator()(const Request<Problem>& request, const Args& args, AnyStream stream) const {
    return dispatch(request.problem, own_limits(request.limits), args, stream, nullptr);
  }

  /// The same with the caller's workspace, which limits the choice to solutions that fit in it.
  Status operator()(const Problem& problem, const Args& args, AnyStream stream,
                    Workspace workspace) const {
    return dispatch(problem, within({}, workspace), args, stream, &workspace);
  }

  Status operator()(const Request<Problem>& request, const Args& args, AnyStream stream,
                    Workspace workspace) const {
    return dispatch(request.problem, within(request.limits, workspace), args, stream, &workspace);
  }

  /// Launches a solution by name, if it is admitted. It is neither cached nor counted.
  Status run(const std::string& solution, const Request<Problem>& request, const Args& args,
             AnyStream stream, std::optional<Workspace> workspace = std::nullopt) const {
    const Problem& whole = detail::completed(request.problem);
    const Limits limits =
        workspace ? within(request.limits, *workspace) : own_limits(request.limits);
    return core_->run(solution, {&whole, &args, stream, workspace ? &*workspace : nullptr, launch},
                      ask(whole, limits));
  }

  /// Does all that a first launch on this stream would, such as compiling the pick and allocating
  /// its workspace, and launches nothing. Call it before capturing a graph.
  Status prepare(const Request<Problem>& request, AnyStream stream) const {
    const Problem& whole = detail::completed(request.problem);
    const detail::Call call{&whole, nullptr, stream, nullptr, launch};
    return core_->dispatch(call, ask(whole, own_limits(request.limits)), std::nullopt).status;
  }

  Result<Pick> select(const Problem& problem) const { return select(Request<Problem>{problem}); }
  Result<Pick> select(const Request<Problem>& request) const {
    KERNSEL_ASSIGN(std::vector<Pick> picks, rank(request, 1));
    return std::move(picks.front());
  }

  /// Up to `count` solutions, in the order in which a launch would try them.
  Result<std::vector<Pick>> rank(const Request<Problem>& request, std::size_t count) const {
    const Problem& whole = detail::completed(request.problem);
    return core_->rank(ask(whole, request.limits), count);
  }

  /// Which policy decides, and why the policies and solutions ahead of it do not.
  [[nodiscard]] std::string explain(const Problem& problem) const {
    return explain(Request<Problem>{problem});
  }
  [[nodiscard]] std::string explain(const Request<Problem>& request) const {
    const Problem& whole = detail::completed(request.problem);
    return core_->explain(ask(whole, request.limits));
  }

  /// Replaces the library. Its solutions are matched to the engines by name, and one that is stale
  /// is skipped with a warning.
  Status use(const Library<Problem>& library, SelectOptions options = {}) {
    if (!options.logger) options.logger = this->options().logger;
    return use(library_policy(library_policy_name,
                              Selector<Problem>(library, device(), std::move(options))));
  }

  /// A library whose fields are matched to the problem's by name, such as a learned one.
  Status use(const Library<AnyProblem>& library, SelectOptions options = {}) {
    KERNSEL_ASSIGN(const Library<Problem> typed, library_as<Problem>(library));
    return use(typed, std::move(options));
  }

  /// Adds a policy, or replaces the one of its name.
  Status use(Policy policy) { return configuration().use(std::move(policy)); }

  /// Replaces the rules given before.
  Status use(Overrides overrides) {
    configuration().use(std::move(overrides));
    return {};
  }

  /// Takes what a loader returned. If that is an error, nothing changes.
  template <class Loaded>
  Status use(Result<Loaded> loaded) {
    if (!loaded) return fail(loaded.error());
    return use(std::move(*loaded));
  }

  /// Reads the options' override file again. If that fails, nothing changes.
  Status reload_overrides() { return configuration().reload_overrides(); }

  /// Puts a solution ahead of the library's for one problem.
  Status pin(const Problem& problem, const std::string& solution) {
    return configuration().pin(to_any(problem), solution, detail::Pins::Place::first);
  }

  /// `tune` is called once for each request that misses, by one thread at a time and never during
  /// capture. Its winner is pinned.
  void on_miss(Tune tune) {
    if (!tune) return core_->on_miss(nullptr);
    core_->on_miss([tune = std::move(tune)](const detail::Call& call, const Limits& limits,
                                            std::chrono::milliseconds budget) {
      return tune({*static_cast<const Problem*>(call.problem), limits},
                  *static_cast<const Args*>(call.args), call.stream, budget);
    });
  }

  /// Each problem that has missed, once, in the order met.
  [[nodiscard]] std::vector<Miss<Problem>> misses() const {
    std::vector<Miss<Problem>> typed;
    for (Miss<AnyProblem>& miss : core_->misses().recorded()) {
      typed.push_back({{from_any<Problem>(miss.request.problem), miss.request.limits},
                       std::move(miss.solution),
                       miss.origin,
                       miss.during_capture});
    }
    return typed;
  }

  /// Frees the stream's workspace, but for what a captured graph uses. Its work must be done.
  void release_workspace(AnyStream stream) { core_->workspaces().release(stream); }

  /// Fails if the engines are at fault, as every launch then does.
  Status status() const { return configuration().status(); }
  [[nodiscard]] std::vector<std::string> warnings() const {
    return configuration().warnings().kept();
  }
  [[nodiscard]] Counters counters() const { return core_->counters().read(); }
  [[nodiscard]] PolicyChain policies() const { return configuration().snapshot()->chain; }
  /// As the environment has left them.
  [[nodiscard]] const DispatchOptions& options() const { return configuration().options(); }
  [[nodiscard]] const Engines& engines() const { return engines_; }
  [[nodiscard]] const Device& device() const { return configuration().catalog().device(); }
  /// Null if the dispatcher was made from a device.
  [[nodiscard]] const SharedRuntime& runtime() const { return core_->runtime(); }

 private:
  Dispatcher(SharedRuntime runtime, Device device, Engines engines, DispatchOptions options)
      : engines_(std::move(engines)),
        cache_(std::make_unique<detail::Cache>(options.cache_bytes)),
        core_(std::make_unique<detail::DispatchCore>(
            schema_of<Problem>(), std::make_unique<detail::TypedEngines<Problem, Args>>(engines_),
            std::move(runtime), std::move(device), std::move(options))) {}

  [[nodiscard]] detail::Configuration& configuration() const { return core_->configuration(); }

  static detail::Question ask(const Problem& whole, const Limits& limits) {
    return {&whole, to_any(whole), limits};
  }

  static Limits within(Limits limits, Workspace workspace) {
    limits.workspace = std::min(limits.workspace, workspace.data != nullptr ? workspace.bytes : 0);
    if (limits.workspace != 0) {
      limits.alignment = std::min(limits.alignment, alignment_of({workspace.data}));
    }
    return limits;
  }

  [[nodiscard]] Limits own_limits(Limits limits) const {
    if (core_->runtime() == nullptr) limits.workspace = 0;
    return limits;
  }

  static Status launch(const void* launcher, const detail::Call& call, Workspace workspace) {
    return (*static_cast<const Launcher<Problem, Args>*>(launcher))(
        *static_cast<const Problem*>(call.problem), *static_cast<const Args*>(call.args),
        call.stream, workspace);
  }

  [[gnu::always_inline]] Status dispatch(const Problem& problem, const Limits& limits,
                                         const Args& args, AnyStream stream,
                                         const Workspace* workspace) const {
    const auto key = detail::make_key(problem, limits);
    const std::uint32_t generation = configuration().generation();
    detail::Ready ready{};
    const auto hit = cache_->find(detail::Cache::hash(key, generation), key, generation, &ready, 1);
    const Problem& whole = detail::completed(problem);
    const detail::Call call{&whole, &args, stream, workspace, launch};
    if (!hit.found) return dispatch_anew(problem, limits, call, std::nullopt);

    bool may_try_another = false;
    Status status =
        workspace == nullptr && ready.workspace != 0
            ? core_->attempt(call, ready, may_try_another)
            : launch(ready.launcher, call, workspace != nullptr ? *workspace : Workspace());
    if (status) {
      core_->counters().add(static_cast<Origin>(hit.flags));
      return {};
    }
    return recover(problem, limits, call, {ready.launcher, status.error()}, may_try_another);
  }

  [[gnu::noinline]] Status recover(const Problem& problem, const Limits& limits,
                                   const detail::Call& call, const detail::Refused& failed,
                                   bool may_try_another) const {
    if (may_try_another || failed.error.code() == ErrorCode::refused) {
      return dispatch_anew(problem, limits, call, failed);
    }
    return fail(failed.error.at(configuration().catalog().name_of(failed.launcher)));
  }

  [[gnu::noinline]] Status dispatch_anew(const Problem& problem, const Limits& limits,
                                         const detail::Call& call,
                                         const std::optional<detail::Refused>& refused) const {
    const detail::DispatchCore::Outcome outcome =
        core_->dispatch(call, ask(*static_cast<const Problem*>(call.problem), limits), refused);
    if (outcome.to_cache && !refused) {
      const auto key = detail::make_key(problem, limits);
      cache_->insert(detail::Cache::hash(key, outcome.generation), key, outcome.generation,
                     Span<detail::Ready>(&*outcome.to_cache, 1),
                     static_cast<detail::Cache::Flags>(outcome.origin));
    }
    return outcome.status;
  }

  Engines engines_;
  std::unique_ptr<detail::Cache> cache_;
  std::unique_ptr<detail::DispatchCore> core_;
};

template <class Where, class Problem, class Args>
Dispatcher(Where, std::initializer_list<Engine<Problem, Args>>, DispatchOptions = {})
    -> Dispatcher<Problem, Args>;

}  // namespace kernsel
