#pragma once

#include <kernsel/runtime/detail/gpu_calls.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Sets the calling thread up for calls on one GPU, and afterwards puts it back as it was.
class GpuScope {
 public:
  explicit GpuScope(const GpuCalls& calls) : calls_(calls) {}
  GpuScope(const GpuScope&) = delete;
  GpuScope& operator=(const GpuScope&) = delete;
  ~GpuScope() {
    if (earlier_gpu_ >= 0) calls_.pass_over(calls_.set_device(earlier_gpu_));
    if (relaxed_) calls_.pass_over(calls_.exchange_capture_mode(&earlier_mode_));
  }

  /// In the default mode, allocating or waiting would spoil another thread's capture.
  Status relax_capture() {
    KERNSEL_TRY(calls_.status_of("ThreadExchangeStreamCaptureMode",
                                 calls_.exchange_capture_mode(&earlier_mode_)));
    relaxed_ = true;
    return {};
  }

  Status enter(int ordinal) {
    KERNSEL_TRY(relax_capture());
    int current = 0;
    KERNSEL_TRY(calls_.status_of("GetDevice", calls_.get_device(&current)));
    if (current == ordinal) return {};
    KERNSEL_TRY(calls_.status_of("SetDevice", calls_.set_device(ordinal)));
    earlier_gpu_ = current;
    return {};
  }

 private:
  static constexpr int relaxed_mode = 2;  // On both platforms.

  const GpuCalls& calls_;
  int earlier_gpu_ = -1;
  bool relaxed_ = false;
  int earlier_mode_ = relaxed_mode;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
