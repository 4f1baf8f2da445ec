#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// A read-only view of contiguous values, which C++17 lacks.
template <class T>
class Span {
 public:
  using value_type = T;

  constexpr Span() = default;
  constexpr Span(const T* data, std::size_t size) : data_(data), size_(size) {}

  template <class Container, class = std::enable_if_t<std::is_convertible_v<
                                 decltype(std::declval<const Container&>().data()), const T*>>>
  constexpr Span(const Container& values) : data_(values.data()), size_(values.size()) {}

  [[nodiscard]] constexpr const T* data() const { return data_; }
  [[nodiscard]] constexpr std::size_t size() const { return size_; }
  [[nodiscard]] constexpr bool empty() const { return size_ == 0; }
  [[nodiscard]] constexpr const T* begin() const { return data_; }
  [[nodiscard]] constexpr const T* end() const { return data_ + size_; }
  [[nodiscard]] constexpr const T& front() const { return data_[0]; }
  [[nodiscard]] constexpr const T& back() const { return data_[size_ - 1]; }
  constexpr const T& operator[](std::size_t position) const { return data_[position]; }

  [[nodiscard]] constexpr Span subspan(std::size_t first, std::size_t count) const {
    return {data_ + first, count};
  }

 private:
  const T* data_ = nullptr;
  std::size_t size_ = 0;
};

KERNSEL_DETAIL_END_NAMESPACE
