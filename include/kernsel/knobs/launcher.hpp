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

/// Its first argument is the state of the launcher.
template <class Problem, class Args>
using LaunchFunction = Status (*)(const void*, const Problem&, const Args&, AnyStream, Workspace);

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
    static_assert(std::is_invocable_v<const Launch&, const Problem&, const Args&, AnyStream,
                                      const Workspace&, const Knobs&...>,
                  "a launch takes the problem, the arguments, the stream, a kernsel::Workspace if "
                  "it wants one, and then each knob in the order declared");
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
      : call_(&call<Launch>), state_(std::make_shared<Launch>(std::move(launch))) {}

  Launcher(detail::LaunchFunction<Problem, Args> function, std::shared_ptr<const void> state)
      : call_(function), state_(std::move(state)) {}

  explicit operator bool() const { return call_ != nullptr; }

  /// `ErrorCode::refused` means that no work was queued.
  Status operator()(const Problem& problem, const Args& args, AnyStream stream,
                    Workspace workspace) const {
    return call_(state_.get(), problem, args, stream, workspace);
  }

 private:
  template <class Launch>
  static Status call(const void* state, const Problem& problem, const Args& args, AnyStream stream,
                     Workspace workspace) {
    return detail::call_launch(*static_cast<const Launch*>(state), problem, args, stream,
                               workspace);
  }

  detail::LaunchFunction<Problem, Args> call_ = nullptr;
  std::shared_ptr<const void> state_;
};

KERNSEL_DETAIL_END_NAMESPACE
