#pragma once

#include <type_traits>
#include <utility>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

template <class Signature>
class FunctionRef;

/// A callback that is only used during a call, so it owns and allocates nothing.
template <class Return, class... Args>
class FunctionRef<Return(Args...)> {
 public:
  FunctionRef() = default;

  template <class Callable,
            class = std::enable_if_t<!std::is_same_v<Callable, FunctionRef> &&
                                     std::is_invocable_r_v<Return, const Callable&, Args...>>>
  FunctionRef(const Callable& callable)
      : callable_(&callable), call_([](const void* erased, Args... args) -> Return {
          return (*static_cast<const Callable*>(erased))(std::forward<Args>(args)...);
        }) {}

  explicit operator bool() const { return call_ != nullptr; }
  Return operator()(Args... args) const { return call_(callable_, std::forward<Args>(args)...); }

 private:
  const void* callable_ = nullptr;
  Return (*call_)(const void*, Args...) = nullptr;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
