#pragma once

#include <functional>
#include <optional>
#include <type_traits>
#include <vector>

#include <kernsel/core/data_type.hpp>
#include <kernsel/core/schema.hpp>
#include <kernsel/measure/tolerance.hpp>
#include <kernsel/runtime/runtime.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

template <class T>
constexpr DataType scratch_type_of() {
  if constexpr (std::is_same_v<T, float>) return DataType::f32;
  if constexpr (std::is_same_v<T, double>) return DataType::f64;
  if constexpr (std::is_integral_v<T>) {
    if (sizeof(T) == 1) return DataType::i8;
    if (sizeof(T) == 4) return DataType::i32;
    if (sizeof(T) == 8) return DataType::i64;
  }
  return DataType::none;
}

enum class Access : std::uint8_t { input, output, in_out };

class LocalBench;
class Operands;

}  // namespace detail

/// What a buffer of the tuner holds.
struct Elements {
  DataType type = DataType::none;  ///< Needed unless it is float, double or an integer.
  /// Host or device memory that is copied to give the first contents. Null gives random values.
  const void* data = nullptr;
  std::optional<Tolerance> tolerance = {};  ///< By default, one that suits the type.
};

/// Gives a problem's arguments their buffers, which belong to the tuner and lie between guards.
/// If one cannot be had, its pointer is null and the problem fails before anything is launched.
class Scratch {
 public:
  Scratch(Runtime& runtime, detail::Operands& operands) : runtime_(runtime), operands_(operands) {}

  [[nodiscard]] const Device& device() const { return runtime_.device(); }

  /// A buffer that solutions read and must not change. `T` may be void if `elements` has a type.
  template <class T = void>
  [[nodiscard]] const T* input(std::uint64_t count, const Elements& elements = {}) {
    return add<T>(detail::Access::input, count, elements);
  }

  template <class T>
  [[nodiscard]] const T* input(const std::vector<T>& values, DataType type = DataType::none) {
    return input<T>(values.size(), {type, values.data()});
  }

  /// A buffer that solutions write. It is poisoned before each one is checked.
  template <class T = void>
  [[nodiscard]] T* output(std::uint64_t count, const Elements& elements = {}) {
    return add<T>(detail::Access::output, count, elements);
  }

  /// A buffer that solutions read and write. It is restored before each launch.
  template <class T = void>
  [[nodiscard]] T* in_out(std::uint64_t count, const Elements& elements = {}) {
    return add<T>(detail::Access::in_out, count, elements);
  }

  /// `compute(stream)` writes the right answer to the outputs, and returns nothing or a `Status`.
  /// It is called after the arguments are made, so it should capture them by value.
  template <class Compute>
  void reference(Compute compute) {
    reference_ = [compute](AnyStream stream) -> Status {
      if constexpr (std::is_void_v<decltype(compute(stream))>) {
        compute(stream);
        return {};
      } else {
        return compute(stream);
      }
    };
  }

 private:
  friend class detail::LocalBench;

  template <class T>
  T* add(detail::Access access, std::uint64_t count, Elements elements) {
    if (elements.type == DataType::none) elements.type = detail::scratch_type_of<T>();
    std::size_t width = 0;
    if constexpr (!std::is_void_v<T>) width = sizeof(T);
    if (error_) return nullptr;
    const Result<void*> added = add(access, count, elements, width);
    if (!added) error_ = added.error();
    return static_cast<T*>(added.value_or(nullptr));
  }

  KERNSEL_DETAIL_INLINE Result<void*> add(detail::Access access, std::uint64_t count,
                                          const Elements& elements, std::size_t width);

  Runtime& runtime_;
  detail::Operands& operands_;
  std::function<Status(AnyStream)> reference_;
  std::optional<Error> error_;  ///< The first failure to make a buffer.
};

/// Makes the arguments for an untyped engine. The tuner keeps them for as long as it launches.
using AnyMakeArgs = std::function<std::shared_ptr<const void>(const AnyProblem&, Scratch&)>;

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/measure/detail/scratch_body.hpp>
#endif
