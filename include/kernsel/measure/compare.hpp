#pragma once

#include <functional>
#include <vector>

#include <kernsel/core/log.hpp>
#include <kernsel/core/span.hpp>
#include <kernsel/measure/detail/comparison.hpp>
#include <kernsel/runtime/runtime.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Gives the differences of each comparison, in order.
using CompareList = std::function<Result<std::vector<Differences>>(Span<Comparison>)>;

}  // namespace detail

/// Where outputs are compared. Only `compare_on_host` and `compare_on_gpu` make one.
using Comparer = std::function<Result<detail::CompareList>(Runtime&, AnyStream, const Logger&)>;

/// Copies both arrays to the host, a piece at a time.
[[nodiscard]] KERNSEL_DETAIL_INLINE Comparer compare_on_host();

/// Compares outputs where they are, with a kernel that hipRTC or NVRTC compiles at its first use.
/// If that cannot be done, it warns and compares on the host.
[[nodiscard]] KERNSEL_DETAIL_INLINE Comparer compare_on_gpu();

namespace detail {

/// A comparer at work on one stream, for one thread at a time. The runtime must outlive it.
class StreamComparer {
 public:
  /// Calls nothing yet: the comparer is set up by the first comparison.
  StreamComparer(Comparer comparer, Runtime& runtime, AnyStream stream, Logger logger = {})
      : comparer_(std::move(comparer)),
        runtime_(&runtime),
        stream_(stream),
        logger_(std::move(logger)) {}

  /// Carries out all the comparisons after what the stream holds, and waits for them. On a GPU
  /// that is one launch, one copy and one wait, so pass everything in one call. It fails unless
  /// every element was looked at.
  KERNSEL_DETAIL_INLINE Result<std::vector<Differences>> compare(Span<Comparison> comparisons);

 private:
  Comparer comparer_;
  Runtime* runtime_;
  AnyStream stream_;
  Logger logger_;
  CompareList compare_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/measure/detail/compare_body.hpp>
#endif
