#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <type_traits>
#include <utility>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// A vector of plain values that allocates only beyond `Inline` of them, and leaves new values
/// uninitialised.
template <class T, std::size_t Inline>
class SmallVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using value_type = T;
  using const_iterator = const T*;

  // Not defaulted, which would let `SmallVector{}` clear the whole buffer.
  SmallVector() {}
  explicit SmallVector(std::size_t size) { resize(size); }
  SmallVector(const SmallVector& other) { *this = other; }
  SmallVector(SmallVector&& other) noexcept { *this = std::move(other); }
  ~SmallVector() = default;

  SmallVector& operator=(const SmallVector& other) {
    if (this == &other) return *this;
    resize(other.size_);
    std::copy_n(other.data(), size_, data());
    return *this;
  }

  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this == &other) return *this;
    heap_ = std::move(other.heap_);
    size_ = std::exchange(other.size_, 0);
    capacity_ = std::exchange(other.capacity_, Inline);
    data_ = heap_ ? heap_.get() : reinterpret_cast<T*>(inline_);
    if (!heap_) std::memcpy(inline_, other.inline_, size_ * sizeof(T));
    other.data_ = reinterpret_cast<T*>(other.inline_);
    return *this;
  }

  void resize(std::size_t size) {
    if (size > capacity_) grow(size);
    size_ = size;
  }

  void push_back(const T& value) {
    resize(size_ + 1);
    data()[size_ - 1] = value;
  }

  [[nodiscard]] T* data() { return data_; }
  [[nodiscard]] const T* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] T* begin() { return data(); }
  [[nodiscard]] T* end() { return data() + size_; }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] const T* end() const { return data() + size_; }
  [[nodiscard]] const T& front() const { return *data(); }
  [[nodiscard]] const T& back() const { return data()[size_ - 1]; }
  T& operator[](std::size_t position) { return data()[position]; }
  const T& operator[](std::size_t position) const { return data()[position]; }

 private:
  [[gnu::noinline]] void grow(std::size_t size) {
    capacity_ = std::max(size, 2 * capacity_);
    std::unique_ptr<T[]> larger(new T[capacity_]);
    std::memcpy(larger.get(), data(), size_ * sizeof(T));
    heap_ = std::move(larger);
    data_ = heap_.get();
  }

  T* data_ = reinterpret_cast<T*>(inline_);
  std::size_t size_ = 0;
  std::size_t capacity_ = Inline;
  std::unique_ptr<T[]> heap_;
  alignas(T) unsigned char inline_[Inline * sizeof(T)];
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
