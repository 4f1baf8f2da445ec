#pragma once

#include <cstddef>
#include <cstring>
#include <map>
#include <vector>

#include <kernsel/measure/compare.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// What the buffers of all a bench's problems share: its stream, comparer and workspace.
class BenchMemory {
 public:
  static constexpr std::size_t guard_bytes = 4096;
  /// NaN in the usual float types, so whatever reads it, or leaves it, gives itself away.
  static constexpr std::uint8_t poison = 0xFF;
  /// Not NaN, which arithmetic in place would leave as it was.
  static constexpr std::uint8_t guard = 0xA5;

  BenchMemory(Runtime& runtime, AnyStream stream, Comparer compare, Logger logger)
      : runtime_(runtime),
        stream_(stream),
        comparer_(std::move(compare), runtime, stream, std::move(logger)) {}

  Status copy(void* to, const void* from, std::size_t bytes) {
    return runtime_.copy(to, from, bytes, stream_);
  }
  Status fill(void* to, std::uint8_t value, std::size_t bytes) {
    return runtime_.fill(to, value, bytes, stream_);
  }
  Status synchronize() { return runtime_.synchronize(stream_); }
  Result<std::vector<Differences>> compare(Span<Comparison> comparisons) {
    return comparer_.compare(comparisons);
  }

  Status reserve(Buffer& buffer, std::size_t bytes) {
    if (buffer.size() >= bytes) return {};
    KERNSEL_TRY(synchronize());
    buffer = {};
    KERNSEL_ASSIGN(buffer, runtime_.allocate(bytes));
    return {};
  }

  /// On both sides of `bytes` at `data`.
  Status lay_guards(std::byte* data, std::size_t bytes) {
    KERNSEL_TRY(fill(data - guard_bytes, guard, guard_bytes));
    return fill(data + bytes, guard, guard_bytes);
  }

  /// With room for guards.
  Result<Workspace> workspace(std::uint64_t bytes) {
    if (bytes == 0) return Workspace{};
    KERNSEL_TRY(reserve(workspace_, bytes + std::min<std::uint64_t>(2 * guard_bytes, ~bytes)));
    return Workspace{workspace_.as<std::byte>() + guard_bytes, bytes};
  }

  /// Floats between -1 and 1, or integers from -4 to 4. One block is repeated; its length is prime,
  /// so no power-of-two stride sees the same values twice, and each buffer starts elsewhere in it.
  Status randomise(std::byte* data, std::size_t bytes, ElementFormat format, std::size_t position) {
    constexpr std::size_t period = 65'521;
    std::vector<std::byte>& block = random_blocks_[{format.bytes, format.bias}];
    if (block.empty()) {
      block.resize(2 * period * format.bytes);
      std::uint64_t state = 1;
      for (std::size_t i = 0; i < period; ++i) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        const double value = static_cast<double>(state >> 11U) * 0x1p-52 - 1;
        const std::uint64_t bits = encode_element(value * (format.bias == 0 ? 4.49 : 1), format);
        std::memcpy(&block[i * format.bytes], &bits, format.bytes);
        std::memcpy(&block[(period + i) * format.bytes], &bits, format.bytes);
      }
    }
    std::size_t filled = std::min(bytes, period * format.bytes);
    const std::byte* const start = &block[position * 40'499 % period * format.bytes];
    KERNSEL_TRY(copy(data, start, filled));
    for (; filled < bytes; filled *= 2) {
      KERNSEL_TRY(copy(data + filled, data, std::min(filled, bytes - filled)));
    }
    return {};
  }

 private:
  Runtime& runtime_;
  AnyStream stream_;
  StreamComparer comparer_;
  Buffer workspace_;
  std::map<std::pair<std::uint32_t, int>, std::vector<std::byte>> random_blocks_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
