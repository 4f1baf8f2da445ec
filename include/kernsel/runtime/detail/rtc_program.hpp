#pragma once

#include <type_traits>

#include <kernsel/knobs/setting.hpp>
#include <kernsel/runtime/detail/gpu_kernel.hpp>

// RtcProgram, RtcKernel and RtcGrid for either platform. A `Platform` has the types `Extent`,
// `Stream` and `Function`, and gives its `calls()` and a function of its `linked_compiler()`.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

struct RtcState;

KERNSEL_DETAIL_INLINE std::shared_ptr<RtcState> make_rtc_state(const GpuCalls& calls,
                                                               const void* linked_compiler,
                                                               RtcFile source, RtcOptions options);
KERNSEL_DETAIL_INLINE Result<RtcCode> rtc_code(RtcState& state, const Device& device,
                                               const std::string& kernel,
                                               const Setting& definitions);
KERNSEL_DETAIL_INLINE Result<GpuKernel> rtc_kernel(RtcState& state, const Device& device,
                                                   const std::string& kernel,
                                                   const Setting& definitions);

template <class Platform>
struct RtcGridOn {
  typename Platform::Extent blocks;
  typename Platform::Extent threads;  ///< Of one block.
  std::uint32_t lds_bytes = 0;
};

/// A compiled kernel, loaded on one GPU. Copies share it.
template <class Platform>
class RtcKernelOn {
 public:
  RtcKernelOn(typename Platform::Function function, std::shared_ptr<void> module)
      : kernel_{&Platform::calls(), function, std::move(module)} {}

  /// Each argument must have exactly the type of the kernel's parameter: nothing converts them.
  template <class... Arguments>
  Status launch(const RtcGridOn<Platform>& grid, typename Platform::Stream stream,
                Arguments... arguments) const {
    static_assert((std::is_trivially_copyable_v<Arguments> && ...),
                  "a kernel's arguments are copied as bytes");
    std::array<void*, sizeof...(Arguments) + 1> pointers{&arguments..., nullptr};
    return kernel_.launch({{grid.blocks.x, grid.blocks.y, grid.blocks.z},
                           {grid.threads.x, grid.threads.y, grid.threads.z},
                           grid.lds_bytes},
                          stream, pointers.data());
  }

  [[nodiscard]] typename Platform::Function function() const {
    return static_cast<typename Platform::Function>(kernel_.function);
  }

 private:
  GpuKernel kernel_;
};

/// Source text that is compiled once for each set of definitions. It is thread-safe, threads
/// compile at the same time, and copies share what is loaded.
template <class Platform>
class RtcProgramOn {
 public:
  explicit RtcProgramOn(RtcFile source, RtcOptions options = {})
      : state_(make_rtc_state(Platform::calls(), Platform::linked_compiler(), std::move(source),
                              std::move(options))) {}

  /// Compiles `kernel`, a name such as `scale` or `scale<float>`, or finds it in the cache. Each
  /// knob is a macro in capitals: `tile_m` is `TILE_M`. This needs no GPU and does not start HIP or
  /// CUDA, so it can fill a cache, also before an isolated tuner is made.
  [[nodiscard]] Result<RtcCode> compile(const Device& device, const std::string& kernel,
                                        const Setting& definitions = {}) const {
    return rtc_code(*state_, device, kernel, definitions);
  }

  /// The same, loaded on the calling thread's current GPU, which `device` describes. Call it from
  /// an engine's `prepare`, and keep the kernel: asking again is quick, but not free.
  [[nodiscard]] Result<RtcKernelOn<Platform>> kernel(const Device& device, const std::string& name,
                                                     const Setting& definitions = {}) const {
    KERNSEL_ASSIGN(GpuKernel loaded, rtc_kernel(*state_, device, name, definitions));
    return RtcKernelOn<Platform>(static_cast<typename Platform::Function>(loaded.function),
                                 std::move(loaded.module));
  }

 private:
  std::shared_ptr<RtcState> state_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/runtime/detail/rtc_program_body.hpp>
#endif
