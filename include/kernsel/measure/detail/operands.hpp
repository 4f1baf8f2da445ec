#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include <kernsel/core/span.hpp>
#include <kernsel/measure/compare.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

enum class Access : std::uint8_t { input, output, in_out };

/// Why an output is wrong, or nothing.
using Verdict = std::optional<std::string>;

/// The buffers of one problem: guarded, restorable, and compared with a reference's. Their memory
/// is kept for the next problem.
class Operands {
 public:
  static constexpr std::size_t guard_bytes = 4096;
  /// NaN in the usual float types, so whatever reads it, or leaves it, gives itself away.
  static constexpr std::uint8_t poison = 0xFF;
  /// Not NaN, which arithmetic in place would leave as it was.
  static constexpr std::uint8_t guard = 0xA5;

  Operands(Runtime& runtime, AnyStream stream, Comparer compare)
      : runtime_(runtime), stream_(stream), comparer_(std::move(compare), runtime, stream) {}

  void clear() { used_ = 0; }

  /// `source` is host or device memory, or null for random values.
  Result<void*> add(Access access, const ElementType& type, std::uint64_t count,
                    const void* source) {
    if (used_ == operands_.size()) operands_.emplace_back();
    Operand& operand = operands_[used_];
    operand.access = access;
    operand.type = type;
    operand.count = count * type.parts;
    operand.bytes = operand.count * type.format.bytes;
    KERNSEL_TRY(reserve(operand.live, operand.guarded_bytes()));
    KERNSEL_TRY(runtime_.fill(operand.live.data(), access == Access::input ? poison : guard,
                              operand.guarded_bytes(), stream_));
    if (access != Access::input) KERNSEL_TRY(reserve(operand.expected, operand.bytes));
    if (access != Access::output) {
      KERNSEL_TRY(source != nullptr ? runtime_.copy(operand.data(), source, operand.bytes, stream_)
                                    : randomise(operand));
      KERNSEL_TRY(reserve(operand.initial, operand.guarded_bytes()));
      KERNSEL_TRY(runtime_.copy(operand.initial.data(), operand.live.data(),
                                operand.guarded_bytes(), stream_));
      KERNSEL_TRY(runtime_.synchronize(stream_));
    }
    ++used_;
    return operand.data();
  }

  [[nodiscard]] bool has(Access access) const {
    return std::any_of(in_use().begin(), in_use().end(),
                       [&](const Operand& operand) { return operand.access == access; });
  }

  /// Puts the buffers with this access, and their guards, as they were before any launch.
  Status restore(Access access) {
    for (const Operand& operand : in_use()) {
      if (operand.access != access) continue;
      if (access == Access::output) {
        KERNSEL_TRY(poison_between_guards(operand.live, operand.bytes));
      } else {
        KERNSEL_TRY(runtime_.copy(operand.live.data(), operand.initial.data(),
                                  operand.guarded_bytes(), stream_));
      }
    }
    return {};
  }

  Result<Workspace> workspace(std::uint64_t bytes, bool poisoned) {
    workspace_bytes_ = bytes;
    if (bytes == 0) return Workspace{};
    KERNSEL_TRY(reserve(workspace_, bytes + std::min<std::uint64_t>(2 * guard_bytes, ~bytes)));
    if (poisoned) KERNSEL_TRY(poison_between_guards(workspace_, bytes));
    return Workspace{workspace_.as<std::byte>() + guard_bytes, bytes};
  }

  /// Takes what the outputs now hold as right.
  Result<Verdict> keep_as_expected() {
    if (auto strayed = find_stray_writes(); !strayed || *strayed) return strayed;
    for (std::size_t i = 0; i < used_; ++i) {
      Operand& operand = operands_[i];
      if (operand.access == Access::input || operand.count == 0) continue;
      KERNSEL_TRY(runtime_.copy(operand.expected.data(), operand.data(), operand.bytes, stream_));
      Comparison itself = comparison(operand);
      itself.sum_expected = true;
      KERNSEL_ASSIGN(const Differences sums, compare(itself));
      if (sums.finite == 0) return Verdict(fmt::format("wrote no finite value to {}", name(i)));
      operand.typical = sums.magnitude / static_cast<double>(sums.finite);
    }
    return Verdict();
  }

  Result<Verdict> compare_with_expected() {
    if (auto strayed = find_stray_writes(); !strayed || *strayed) return strayed;
    for (std::size_t i = 0; i < used_; ++i) {
      if (operands_[i].access == Access::input) continue;
      KERNSEL_ASSIGN(const auto found, compare(comparison(operands_[i])));
      if (found.count != 0) return describe(i, found);
    }
    return Verdict();
  }

 private:
  struct Operand {
    Access access = Access::input;
    ElementType type;
    std::uint64_t count = 0;
    std::size_t bytes = 0;
    double typical = 0;
    Buffer live, initial, expected;

    [[nodiscard]] std::byte* data() const { return live.as<std::byte>() + guard_bytes; }
    [[nodiscard]] std::size_t guarded_bytes() const {
      return (bytes + 7) / 8 * 8 + 2 * guard_bytes;
    }
  };

  [[nodiscard]] Span<Operand> in_use() const { return {operands_.data(), used_}; }

  /// `output 2` is the second that was asked for, in-place buffers included.
  [[nodiscard]] std::string name(std::size_t position) const {
    const bool input = operands_[position].access == Access::input;
    const auto same = [&](const Operand& other) {
      return (other.access == Access::input) == input;
    };
    return fmt::format("{} {}", input ? "input" : "output",
                       std::count_if(in_use().begin(), in_use().begin() + position + 1, same));
  }

  Status reserve(Buffer& buffer, std::size_t bytes) {
    if (buffer.size() >= bytes) return {};
    KERNSEL_TRY(runtime_.synchronize(stream_));
    buffer = {};
    KERNSEL_ASSIGN(buffer, runtime_.allocate(bytes));
    return {};
  }

  Status poison_between_guards(const Buffer& buffer, std::size_t bytes) {
    std::byte* const data = buffer.as<std::byte>() + guard_bytes;
    KERNSEL_TRY(runtime_.fill(buffer.data(), guard, guard_bytes, stream_));
    KERNSEL_TRY(runtime_.fill(data, poison, bytes, stream_));
    return runtime_.fill(data + bytes, guard, guard_bytes, stream_);
  }

  /// Floats between -1 and 1, or integers from -4 to 4. One block is repeated; its length is prime,
  /// so no power-of-two stride sees the same values twice, and each buffer starts elsewhere in it.
  Status randomise(const Operand& operand) {
    constexpr std::size_t period = 65'521;
    const ElementFormat format = operand.type.format;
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
    std::size_t filled = std::min(operand.bytes, period * format.bytes);
    const std::byte* const start = &block[used_ * 40'499 % period * format.bytes];
    KERNSEL_TRY(runtime_.copy(operand.data(), start, filled, stream_));
    for (; filled < operand.bytes; filled *= 2) {
      KERNSEL_TRY(runtime_.copy(operand.data() + filled, operand.data(),
                                std::min(filled, operand.bytes - filled), stream_));
    }
    return {};
  }

  Result<Differences> compare(const Comparison& arrays) {
    KERNSEL_ASSIGN(const auto found, comparer_.compare({&arrays, 1}));
    return found.front();
  }

  static Comparison comparison(const Operand& operand) {
    Tolerance tolerance = operand.type.tolerance;
    tolerance.absolute += tolerance.relative * operand.typical;
    return {operand.data(), operand.expected.data(), operand.count, operand.type.format, tolerance};
  }

  Result<Verdict> find_stray_writes() {
    for (std::size_t i = 0; i < used_; ++i) {
      const Operand& operand = operands_[i];
      if (operand.access != Access::input) {
        auto broken = check_guards(operand.live, operand.bytes, name(i));
        if (!broken || *broken) return broken;
        continue;
      }
      const Comparison words{
          operand.live.data(), operand.initial.data(), operand.guarded_bytes() / 8, {8}, {}};
      KERNSEL_ASSIGN(const Differences changed, compare(words));
      if (changed.count != 0) return Verdict(fmt::format("wrote to or beside {}", name(i)));
    }
    if (workspace_bytes_ == 0) return Verdict();
    return check_guards(workspace_, workspace_bytes_, "its workspace");
  }

  Result<Verdict> check_guards(const Buffer& buffer, std::size_t bytes, const std::string& what) {
    std::uint8_t* const before = guards_.data();
    std::uint8_t* const after = before + guard_bytes;
    KERNSEL_TRY(runtime_.copy(before, buffer.data(), guard_bytes, stream_));
    KERNSEL_TRY(
        runtime_.copy(after, buffer.as<std::byte>() + guard_bytes + bytes, guard_bytes, stream_));
    KERNSEL_TRY(runtime_.synchronize(stream_));
    const auto intact = [](const std::uint8_t* first) {
      return first[0] == guard && std::memcmp(first, first + 1, guard_bytes - 1) == 0;
    };
    if (!intact(after)) return Verdict(fmt::format("wrote past the end of {}", what));
    if (!intact(before)) return Verdict(fmt::format("wrote before the start of {}", what));
    return Verdict();
  }

  Result<Verdict> describe(std::size_t position, const Differences& found) {
    const Operand& operand = operands_[position];
    const ElementFormat format = operand.type.format;
    const auto fetch = [&](const std::byte* array) -> Result<std::uint64_t> {
      std::uint64_t bits = 0;
      KERNSEL_TRY(runtime_.copy(&bits, array + found.first * format.bytes, format.bytes, stream_));
      KERNSEL_TRY(runtime_.synchronize(stream_));
      return bits;
    };
    KERNSEL_ASSIGN(const std::uint64_t actual, fetch(operand.data()));
    KERNSEL_ASSIGN(const std::uint64_t expected, fetch(operand.expected.as<std::byte>()));
    const auto text = [&](std::uint64_t bits) {
      const bool poisoned = bits == ~std::uint64_t{0} >> (64 - 8 * format.bytes);
      return poisoned && operand.access == Access::output
                 ? std::string("unwritten")
                 : fmt::format("{:.7g}", decode_element(bits, format));
    };
    return Verdict(fmt::format(
        "{} of {} elements of {} are wrong: element {} is {}, and the reference's is {}",
        found.count, operand.count, name(position), found.first, text(actual), text(expected)));
  }

  Runtime& runtime_;
  AnyStream stream_;
  StreamComparer comparer_;
  std::vector<Operand> operands_;
  std::size_t used_ = 0;
  Buffer workspace_;
  std::uint64_t workspace_bytes_ = 0;
  std::vector<std::uint8_t> guards_ = std::vector<std::uint8_t>(2 * guard_bytes);
  std::map<std::pair<std::uint32_t, int>, std::vector<std::byte>> random_blocks_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
