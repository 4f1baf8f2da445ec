#pragma once

#include <atomic>
#include <string_view>

#include <kernsel/runtime/runtime.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace testing {

/// For tests: wraps a runtime, counts its calls, and can make one fail, pretend that every stream
/// is capturing, or pose as another device. It must outlive its timers.
class TestRuntime final : public Runtime {
 public:
  explicit TestRuntime(SharedRuntime real) : real_(std::move(real)), device_(real_->device()) {}
  TestRuntime(SharedRuntime real, Device device)
      : real_(std::move(real)), device_(std::move(device)) {}

  /// Makes one call fail: the next for 0, the one after it for 1, and so on.
  void fail_call(std::int64_t position) { failing_ = calls_ + position; }
  /// Whether the call chosen with fail_call has been made.
  [[nodiscard]] bool has_failed() const { return failing_ >= 0 && calls_ > failing_; }
  [[nodiscard]] std::int64_t calls() const { return calls_; }
  [[nodiscard]] std::int64_t allocations() const { return allocations_; }

  /// While this is set, allocating, synchronising and timing fail, as they do on a GPU.
  void set_capturing(bool capturing) { capturing_ = capturing; }

  [[nodiscard]] const Device& device() const override { return device_; }

  Result<Versions> versions() const override {
    KERNSEL_TRY(enter("versions"));
    return real_->versions();
  }

  Result<OwnedStream> create_stream() override {
    KERNSEL_TRY(enter("create_stream"));
    return real_->create_stream();
  }

  Status synchronize(AnyStream stream) override {
    KERNSEL_TRY(enter_outside_capture("synchronize"));
    return real_->synchronize(stream);
  }

  Result<bool> is_capturing(AnyStream stream) override {
    KERNSEL_TRY(enter("is_capturing"));
    return capturing_ ? Result<bool>(true) : real_->is_capturing(stream);
  }

  Result<Buffer> allocate(std::size_t bytes) override {
    ++allocations_;
    KERNSEL_TRY(enter_outside_capture("allocate"));
    return real_->allocate(bytes);
  }

  Status copy(void* to, const void* from, std::size_t bytes, AnyStream stream) override {
    KERNSEL_TRY(enter("copy"));
    return real_->copy(to, from, bytes, stream);
  }

  Status fill(void* to, std::uint8_t value, std::size_t bytes, AnyStream stream) override {
    KERNSEL_TRY(enter("fill"));
    return real_->fill(to, value, bytes, stream);
  }

  Result<std::unique_ptr<Timer>> create_timer() override {
    KERNSEL_TRY(enter("create_timer"));
    KERNSEL_ASSIGN(auto timer, real_->create_timer());
    return std::unique_ptr<Timer>(new CountedTimer(*this, std::move(timer)));
  }

 private:
  class CountedTimer final : public Timer {
   public:
    CountedTimer(const TestRuntime& runtime, std::unique_ptr<Timer> real)
        : runtime_(runtime), real_(std::move(real)) {}

    Result<Sample> time(AnyStream stream, const std::function<Status()>& work,
                        SampleOptions options) override {
      KERNSEL_TRY(runtime_.enter_outside_capture("time"));
      return real_->time(stream, work, options);
    }

   private:
    const TestRuntime& runtime_;
    std::unique_ptr<Timer> real_;
  };

  Result<std::shared_ptr<void>> become_current() override { return detail::make_current(*real_); }
  [[nodiscard]] detail::ForgetError error_forgetter() const override {
    return detail::error_forgetter(*real_);
  }
  Result<detail::BuiltKernel> build(const std::string& source, const std::string& name) override {
    return detail::build_kernel(*real_, source, name);
  }

  Status enter(std::string_view call) const {
    if (calls_++ == failing_) return fail(ErrorCode::runtime, "{} was made to fail", call);
    return {};
  }

  Status enter_outside_capture(std::string_view call) const {
    KERNSEL_TRY(enter(call));
    if (capturing_) return fail(ErrorCode::runtime, "{} is not allowed during capture", call);
    return {};
  }

  SharedRuntime real_;
  Device device_;
  mutable std::atomic<std::int64_t> calls_{0};
  std::atomic<std::int64_t> allocations_{0};
  std::atomic<std::int64_t> failing_{-1};
  std::atomic<bool> capturing_{false};
};

}  // namespace testing
KERNSEL_DETAIL_END_NAMESPACE
