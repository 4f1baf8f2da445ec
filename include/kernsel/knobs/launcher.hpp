#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include <kernsel/core/error.hpp>
#include <kernsel/core/stream.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

namespace detail {

using LaunchFunction = Status (*)(const void* state, const void* problem, const void* args,
                                  AnyStream, Workspace);

/// A launcher of any types. The problem and arguments are those of its engine.
struct LaunchTarget {
  LaunchFunction call = nullptr;
  std::shared_ptr<const void> state;

  Status operator()(const void* problem, const void* args, AnyStream stream,
                    Workspace workspace) const {
    return call(state.get(), problem, args, stream, workspace);
  }
};

#define KERNSEL_DETAIL_LAUNCH_FORM                                                                \
  "a launch takes the problem, the arguments, the stream, a kernsel::Workspace if it wants one, " \
  "and then the struct of knobs, or else each knob in order"

template <class Launch, class Problem, class Args, class... Knobs>
using IsLaunch = std::disjunction<
    std::is_invocable<const Launch&, const Problem&, const Args&, AnyStream, const Knobs&...>,
    std::is_invocable<const Launch&, const Problem&, const Args&, AnyStream, const Workspace&,
                      const Knobs&...>>;

/// Calls a user's launch, which may leave out the workspace and may return nothing.
template <class Launch, class Problem, class Args, class... Knobs>
Status call_launch(const Launch& launch, const Problem& problem, const Args& args, AnyStream stream,
                   [[maybe_unused]] Workspace workspace, const Knobs&... knobs) {
  const auto call = [&](const auto&... rest) -> Status {
    if constexpr (std::is_void_v<decltype(launch(problem, args, stream, rest...))>) {
      launch(problem, args, stream, rest...);
      return {};
    } else {
      return launch(problem, args, stream, rest...);
    }
  };
  if constexpr (std::is_invocable_v<const Launch&, const Problem&, const Args&, AnyStream,
                                    const Knobs&...>) {
    return call(knobs...);
  } else {
    static_assert(IsLaunch<Launch, Problem, Args, Knobs...>::value, KERNSEL_DETAIL_LAUNCH_FORM);
    return call(workspace, knobs...);
  }
}

}  // namespace detail

/// A solution made ready to run. Calling it is one indirect call, and copies share its state.
template <class Problem, class Args>
class Launcher {
 public:
  Launcher() = default;

  /// From a callable that takes a problem, arguments, a stream and, if it wants, a workspace.
  template <class Launch,
            class = std::enable_if_t<std::disjunction_v<
                std::is_invocable<Launch, const Problem&, const Args&, AnyStream>,
                std::is_invocable<Launch, const Problem&, const Args&, AnyStream, Workspace>>>>
  explicit Launcher(Launch launch)
      : target_{&call<Launch>, std::make_shared<Launch>(std::move(launch))} {}

  explicit Launcher(detail::LaunchTarget target) : target_(std::move(target)) {}

  explicit operator bool() const { return target_.call != nullptr; }

  /// `ErrorCode::refused` means that no work was queued.
  Status operator()(const Problem& problem, const Args& args, AnyStream stream,
                    Workspace workspace) const {
    return target_(&problem, &args, stream, workspace);
  }

  [[nodiscard]] const detail::LaunchTarget& target() const { return target_; }

 private:
  template <class Launch>
  static Status call(const void* state, const void* problem, const void* args, AnyStream stream,
                     Workspace workspace) {
    return detail::call_launch(*static_cast<const Launch*>(state),
                               *static_cast<const Problem*>(problem),
                               *static_cast<const Args*>(args), stream, workspace);
  }

  detail::LaunchTarget target_;
};

KERNSEL_DETAIL_END_NAMESPACE
