#pragma once

#include <cstddef>
#include <cstdint>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// A stream of any runtime. Streams are pointers, and this converts to and from any pointer, so a
/// launch declares the type that it knows, such as `hipStream_t`.
class AnyStream {
 public:
  constexpr AnyStream(std::nullptr_t = nullptr) {}
  template <class T>
  constexpr AnyStream(T* stream) : stream_(stream) {}

  template <class T>
  operator T*() const {
    return static_cast<T*>(stream_);
  }

 private:
  void* stream_ = nullptr;
};

/// Scratch memory for one launch: at least what the solution's `Needs` ask for, contents unknown.
struct Workspace {
  void* data = nullptr;
  std::uint64_t bytes = 0;

  template <class T>
  [[nodiscard]] T* as() const {
    return static_cast<T*>(data);
  }
};

KERNSEL_DETAIL_END_NAMESPACE
