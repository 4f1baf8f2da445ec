#pragma once

#include <chrono>

#include <kernsel/core/ban.hpp>
#include <kernsel/core/solution.hpp>
#include <kernsel/dispatch/detail/launch_counters.hpp>
#include <kernsel/dispatch/detail/workspaces.hpp>
#include <kernsel/dispatch/miss.hpp>
#include <kernsel/dispatch/options.hpp>
#include <kernsel/dispatch/pick.hpp>
#include <kernsel/knobs/any_engine.hpp>
#include <kernsel/knobs/detail/catalog_declaration.hpp>
#include <kernsel/policy/chain.hpp>
#include <kernsel/runtime/runtime.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

template <int>
class Catalog;

/// A request, with its problem both as typed engines take it and as the policies do.
struct Question {
  TypedProblem typed;  ///< Null in an untyped dispatcher.
  AnyProblem problem;
  Limits limits;
};

/// Where and with what to launch.
struct LaunchSite {
  AnyArgs args;
  AnyStream stream;
  const Workspace* workspace;  ///< Null for the dispatcher's own.
  bool only_prepares = false;
};

/// A pick as the cache holds it.
struct Ready {
  const AnyLauncher* launcher;
  std::uint64_t workspace;
};

/// A solution that was tried and queued nothing.
struct Refused {
  const AnyLauncher* launcher;
  Error error;
};

using HasPassed = std::function<bool(const std::string& solution, const AnyProblem&)>;
/// Fails, in words that follow the solution's name, if the dispatcher keeps it from the problem.
using SolutionGate = std::function<Status(const AnyProblem&, std::size_t engine, const Setting&)>;

/// A dispatcher without its types. What a warm launch reads is here, and the rest is in the body.
class DispatchCore {
 public:
  using Tune = std::function<Result<std::string>(const Question&, const LaunchSite&,
                                                 std::chrono::milliseconds budget)>;

  struct Dispatched {
    Status status;
    std::uint32_t generation = 0;
    std::optional<Ready> to_cache = {};
    Origin origin = Origin::fallback;
  };

  explicit DispatchCore(SharedRuntime given) : runtime(std::move(given)) {}
  virtual ~DispatchCore() = default;

  /// Changes after each change of the configuration, and so tells stale cached picks from fresh.
  /// Every launch reads it, so it shares no cache line with anything that is written often.
  alignas(64) std::atomic<std::uint32_t> generation{0};
  const SharedRuntime runtime;
  LaunchCounters counters;
  Workspaces<> workspaces;

  /// Calls `launch(workspace)` with the stream's own workspace. If that cannot be had,
  /// `may_try_another` says whether the stream is sound.
  template <class Launch>
  [[gnu::always_inline]] Status with_own_workspace(AnyStream stream, std::uint64_t bytes,
                                                   bool& may_try_another, const Launch& launch) {
    const Result<bool> capturing = runtime->is_capturing(stream);
    if (!capturing) return fail(capturing.error());
    auto lease = workspaces.lease(stream);
    Workspace own = lease.current();
    if (*capturing || own.bytes < bytes) {
      const Result<Workspace> reserved = lease.reserve(*runtime, bytes, *capturing);
      may_try_another = !reserved;
      if (!reserved) return fail(reserved.error());
      own = *reserved;
    }
    return launch(own);
  }

  /// Selects and launches, without the cache.
  virtual Dispatched dispatch(const Question& question, const LaunchSite& site,
                              const std::optional<Refused>& refused) = 0;
  /// Launches the solution with this name, if it is admitted.
  virtual Status run(const std::string& solution, const Question& question,
                     const LaunchSite& site) = 0;
  virtual Result<std::vector<Pick>> rank(const Question& question, std::size_t count) = 0;
  virtual std::string explain(const Question& question) = 0;

  virtual Status use(Policy policy) = 0;
  virtual void use(Overrides overrides) = 0;
  virtual void use_tuned(const Policy& tuned) = 0;
  /// Fails if none of a library's solutions for this device is one of the engines' today.
  virtual Status check_fresh(const std::vector<const Solution*>& solutions) = 0;
  virtual Status reload_overrides() = 0;
  virtual Status pin(const AnyProblem& problem, const std::string& solution) = 0;
  virtual void update_bans(const std::vector<Ban>& found, const HasPassed& has_passed) = 0;
  virtual Status lift_ban(const std::string& solution) = 0;
  virtual void on_miss(Tune tune) = 0;

  virtual Status status() const = 0;
  [[nodiscard]] virtual const Schema& schema() const = 0;
  [[nodiscard]] virtual const Device& device() const = 0;
  [[nodiscard]] virtual const DispatchOptions& options() const = 0;
  [[nodiscard]] virtual PolicyChain policies() const = 0;
  [[nodiscard]] virtual std::vector<Ban> bans() const = 0;
  [[nodiscard]] virtual std::vector<Miss<AnyProblem>> misses() const = 0;
  [[nodiscard]] virtual std::vector<std::string> warnings() const = 0;
  [[nodiscard]] virtual std::string solution_of(const AnyLauncher* launcher) const = 0;
  /// For its tuner, which is held to the options and the rules as they are now.
  [[nodiscard]] virtual const std::shared_ptr<Catalog<>>& catalog() const = 0;
  [[nodiscard]] virtual SolutionGate gate() const = 0;
};

KERNSEL_DETAIL_DEFERRED
std::unique_ptr<DispatchCore> make_dispatch_core(Schema schema, std::vector<AnyEngine> engines,
                                                 SharedRuntime runtime, Device device,
                                                 DispatchOptions options);

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
