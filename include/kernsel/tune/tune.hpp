#pragma once

#include <chrono>
#include <string>
#include <type_traits>
#include <vector>

#include <kernsel/dispatch/dispatcher.hpp>
#include <kernsel/results/winners.hpp>
#include <kernsel/tune/tuner.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

namespace detail {

struct DispatcherAccess {
  /// It stays where it is when the dispatcher is moved.
  template <class Problem, class Args>
  static DispatchCore& core(Dispatcher<Problem, Args>& dispatcher) {
    return *dispatcher.core_;
  }
};

/// A tuner that runs only what the dispatcher may. A solution is often excluded because it crashes.
KERNSEL_DETAIL_INLINE Result<TunerHandle> tuner_within(DispatchCore& core,
                                                       const AnyMakeArgs& make_args,
                                                       TuneOptions options);
/// Tells the dispatcher of the store's bans, and of those that have ended.
KERNSEL_DETAIL_INLINE Status share_bans(DispatchCore& core, ResultsStore& store,
                                        CacheMode cache_mode);
KERNSEL_DETAIL_INLINE Result<TuneReport> tune_dispatcher(DispatchCore& core,
                                                         const std::vector<AnyProblem>& problems,
                                                         const AnyMakeArgs& make_args,
                                                         ResultsStore& store,
                                                         const TuneOptions& options);
/// Returns the winner's name.
KERNSEL_DETAIL_INLINE Result<std::string> tune_miss(DispatchCore& core,
                                                    const Request<AnyProblem>& request,
                                                    AnyStream stream, Seconds budget,
                                                    const AnyMakeArgs& make_args,
                                                    ResultsStore& store, TuneOptions options);

}  // namespace detail

/// Tunes the problems in this process, and lays an exact table of all the store's winners over the
/// dispatcher's library. `make_args(problem, scratch)` returns a problem's arguments.
template <class Problem, class Args, class MakeArgs>
Result<TuneReport> tune(Dispatcher<Problem, Args>& dispatcher, const std::vector<Problem>& problems,
                        MakeArgs make_args, ResultsStore& store, const TuneOptions& options = {}) {
  return detail::tune_dispatcher(
      detail::DispatcherAccess::core(dispatcher), detail::erase_problems(problems),
      detail::erase_make_args<Problem, Args>(std::move(make_args)), store, options);
}

/// Gives the dispatcher its way to tune a request that misses, within the dispatcher's budget and
/// the request's limits. `make_args` may take `(problem, live_args, scratch)`, to copy scalars or
/// data from the launch that missed. The tuner's buffers are freed after each miss.
template <class Problem, class Args, class MakeArgs>
Status tune_on_miss(Dispatcher<Problem, Args>& dispatcher, MakeArgs make_args, ResultsStore store,
                    const TuneOptions& options = {}) {
  detail::DispatchCore& core = detail::DispatcherAccess::core(dispatcher);
  KERNSEL_TRY(options.status());
  KERNSEL_TRY(detail::share_bans(core, store, options.cache_mode));
  dispatcher.on_miss([&core, make_args, store, options](const Request<Problem>& request,
                                                        const Args& live, AnyStream stream,
                                                        std::chrono::milliseconds budget) mutable {
    const auto make = [&](const Problem& problem, Scratch& scratch) {
      if constexpr (std::is_invocable_v<MakeArgs&, const Problem&, Scratch&>) {
        return make_args(problem, scratch);
      } else {
        return make_args(problem, live, scratch);
      }
    };
    return detail::tune_miss(core, {to_any(request.problem), request.limits}, stream, budget,
                             detail::erase_make_args<Problem, Args>(make), store, options);
  });
  return {};
}

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/tune/detail/tune_body.hpp>
#endif
