#pragma once

#include <string>
#include <vector>

#include <kernsel/core/id.hpp>
#include <kernsel/measure/detail/bench_memory.hpp>
#include <kernsel/measure/scratch.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Why an output is wrong, or nothing.
using Verdict = std::optional<std::string>;

/// The buffers of one problem: guarded, restorable, and compared with a reference's. Their memory
/// is kept for the next problem.
class Operands {
 public:
  /// A partial check looks at no more than this, so that its cost does not grow with the buffers.
  static constexpr std::size_t partial_bytes = std::size_t{48} << 20U;

  explicit Operands(BenchMemory& memory) : memory_(memory) {}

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
    KERNSEL_TRY(memory_.reserve(operand.live, operand.guarded_bytes()));
    KERNSEL_TRY(memory_.fill(operand.live.data(), access == Access::input ? poison : guard,
                             operand.guarded_bytes()));
    if (access != Access::input) KERNSEL_TRY(memory_.reserve(operand.expected, operand.bytes));
    if (access != Access::output) {
      KERNSEL_TRY(source != nullptr
                      ? memory_.copy(operand.data(), source, operand.bytes)
                      : memory_.randomise(operand.data(), operand.bytes, type.format, used_));
      KERNSEL_TRY(memory_.reserve(operand.initial, operand.guarded_bytes()));
      KERNSEL_TRY(
          memory_.copy(operand.initial.data(), operand.live.data(), operand.guarded_bytes()));
      KERNSEL_TRY(memory_.synchronize());
    }
    ++used_;
    return operand.data();
  }

  [[nodiscard]] bool has(Access access) const {
    return std::any_of(in_use().begin(), in_use().end(),
                       [&](const Operand& operand) { return operand.access == access; });
  }

  [[nodiscard]] std::size_t allocated_bytes() const {
    std::size_t bytes = 0;
    for (const Operand& each : operands_)
      bytes += each.live.size() + each.initial.size() + each.expected.size();
    return bytes;
  }

  /// Whether a partial check leaves anything out.
  [[nodiscard]] bool is_large() const {
    std::size_t bytes = 0;
    for (const Operand& operand : in_use()) bytes += operand.bytes;
    return bytes > partial_bytes;
  }

  /// Puts inputs or in-place buffers as they were before any launch, or the guards of outputs.
  Status restore(Access access) {
    for (const Operand& operand : in_use()) {
      if (operand.access != access) continue;
      KERNSEL_TRY(
          access == Access::output
              ? memory_.lay_guards(operand.data(), operand.bytes)
              : memory_.copy(operand.live.data(), operand.initial.data(), operand.guarded_bytes()));
    }
    return {};
  }

  /// Before launches that are to be inspected. It chooses the parts that a partial check looks at.
  Status poison_outputs(Workspace workspace, bool partly) {
    is_partial_ = partly && is_large();
    ++turn_;
    workspace_ = workspace;
    for (const Operand& operand : in_use()) {
      if (operand.access != Access::output) continue;
      for (const auto& [start, bytes] : parts_of(operand.bytes))
        KERNSEL_TRY(memory_.fill(operand.data() + start, poison, bytes));
    }
    if (workspace.bytes == 0) return {};
    KERNSEL_TRY(memory_.fill(
        workspace.data, poison,
        partly ? std::min<std::size_t>(workspace.bytes, partial_bytes) : workspace.bytes));
    return memory_.lay_guards(static_cast<std::byte*>(workspace.data), workspace.bytes);
  }

  /// Takes what the outputs now hold as right.
  Result<Verdict> keep_as_expected() {
    if (auto strayed = inspect(false); !strayed || *strayed) return strayed;
    std::string tolerances;
    std::string contents;
    for (std::size_t i = 0; i < used_; ++i) {
      Operand& operand = operands_[i];
      if (operand.access == Access::input || operand.count == 0) continue;
      KERNSEL_TRY(memory_.copy(operand.expected.data(), operand.data(), operand.bytes));
      Comparison itself = comparison(operand, 0, operand.bytes);
      itself.sum_expected = true;
      KERNSEL_ASSIGN(const auto sums, memory_.compare({&itself, 1}));
      if (sums[0].finite == 0) return Verdict(fmt::format("wrote no finite value to {}", name(i)));
      operand.typical = sums[0].magnitude / static_cast<double>(sums[0].finite);
      tolerances +=
          fmt::format("{} {};", operand.type.tolerance.relative, operand.type.tolerance.absolute);
      contents += fmt::format("{} {:.12g};", operand.count, operand.typical);
      KERNSEL_TRY(append_sample(operand, contents));
    }
    signature_ = fmt::format("{:x}:{:x}", static_cast<std::uint32_t>(id_of(tolerances)),
                             static_cast<std::uint64_t>(id_of(contents)));
    return Verdict();
  }

  /// `TOLERANCES:OUTPUTS`, two digests of what is expected.
  [[nodiscard]] const std::string& signature() const { return signature_; }

  /// Looks at the inputs and guards, and at the outputs if asked, all in one launch.
  Result<Verdict> inspect(bool outputs_too) {
    std::vector<Comparison> comparisons;
    std::vector<Subject> subjects;
    const auto add = [&](const Comparison& arrays, Subject subject) {
      comparisons.push_back(arrays);
      subjects.push_back(subject);
    };
    const auto add_guards = [&](const std::byte* data, std::size_t bytes, std::size_t position) {
      add(filled_with(data + bytes, guard, guard_bytes), {position, "wrote past the end of"});
      add(filled_with(data - guard_bytes, guard, guard_bytes),
          {position, "wrote before the start of"});
    };
    for (std::size_t i = 0; i < used_; ++i) {
      const Operand& operand = operands_[i];
      if (operand.access != Access::input) {
        add_guards(operand.data(), operand.bytes, i);
        continue;
      }
      for (const auto& [start, bytes] : parts_of(operand.guarded_bytes())) {
        add(same_bytes(operand.live.as<std::byte>() + start,
                       operand.initial.as<std::byte>() + start, bytes),
            {i, "wrote to or beside"});
      }
    }
    if (workspace_.bytes != 0)
      add_guards(static_cast<std::byte*>(workspace_.data), workspace_.bytes, used_);
    for (std::size_t i = 0; outputs_too && i < used_; ++i) {
      if (operands_[i].access == Access::input) continue;
      for (const auto& [start, bytes] : parts_of(operands_[i].bytes))
        add(comparison(operands_[i], start, bytes), {i, nullptr, start});
    }
    KERNSEL_ASSIGN(std::vector<Differences> found, memory_.compare(comparisons));
    for (std::size_t i = 0; i < found.size(); ++i) {
      const auto& [position, fault, start] = subjects[i];
      if (found[i].count == 0) continue;
      if (fault != nullptr)
        return Verdict(
            fmt::format("{} {}", fault, position == used_ ? "its workspace" : name(position)));
      found[i].first += start / comparisons[i].format.bytes;
      return describe(position, found[i]);
    }
    return Verdict();
  }

  /// Whether the inputs are as they were, in full.
  Result<bool> are_inputs_intact() {
    std::vector<Comparison> comparisons;
    for (const Operand& each : in_use()) {
      if (each.access == Access::input)
        comparisons.push_back(
            same_bytes(each.live.data(), each.initial.data(), each.guarded_bytes()));
    }
    KERNSEL_ASSIGN(const auto found, memory_.compare(comparisons));
    return std::all_of(found.begin(), found.end(),
                       [](const Differences& each) { return each.count == 0; });
  }

 private:
  static constexpr std::size_t guard_bytes = BenchMemory::guard_bytes;
  static constexpr std::uint8_t poison = BenchMemory::poison;
  static constexpr std::uint8_t guard = BenchMemory::guard;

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

  /// What a comparison is about.
  struct Subject {
    std::size_t position;
    const char* fault;  ///< Null for the values of an output.
    std::size_t start = 0;
  };

  /// `output 2` is the second that was asked for, in-place buffers included.
  [[nodiscard]] std::string name(std::size_t position) const {
    const bool input = operands_[position].access == Access::input;
    const auto same = [&](const Operand& other) {
      return (other.access == Access::input) == input;
    };
    return fmt::format("{} {}", input ? "input" : "output",
                       std::count_if(in_use().begin(), in_use().begin() + position + 1, same));
  }

  /// Starts and lengths: all of it, or else both ends and a stretch that moves with each check.
  [[nodiscard]] std::vector<std::pair<std::size_t, std::size_t>> parts_of(std::size_t bytes) const {
    const std::size_t part =
        std::max(partial_bytes / 3 / used_ / guard_bytes, std::size_t{2}) * guard_bytes;
    if (bytes == 0) return {};
    if (!is_partial_ || bytes <= 4 * part) return {{0, bytes}};
    const std::size_t last = (bytes - part) / guard_bytes * guard_bytes;
    return {{0, part}, {(1 + turn_ % (bytes / part - 2)) * part, part}, {last, bytes - last}};
  }

  /// Appends some of the expected bytes. The mean magnitude speaks for the others.
  Status append_sample(const Operand& operand, std::string& text) {
    constexpr std::size_t most = 1U << 16U;
    const std::size_t pieces = operand.bytes <= most ? 1 : 4;
    const std::size_t piece = std::min(operand.bytes, most / pieces);
    const std::size_t first = text.size();
    text.resize(first + pieces * piece);
    for (std::size_t i = 0; i < pieces; ++i) {
      KERNSEL_TRY(memory_.copy(&text[first + i * piece],
                               operand.data() + (operand.bytes - piece) * i / 3, piece));
    }
    return memory_.synchronize();
  }

  static Comparison comparison(const Operand& operand, std::size_t start, std::size_t bytes) {
    Tolerance tolerance = operand.type.tolerance;
    tolerance.absolute += tolerance.relative * operand.typical;
    return {operand.data() + start, operand.expected.as<std::byte>() + start,
            bytes / operand.type.format.bytes, operand.type.format, tolerance};
  }

  Result<Verdict> describe(std::size_t position, const Differences& found) {
    const Operand& operand = operands_[position];
    const ElementFormat format = operand.type.format;
    const auto fetch = [&](const std::byte* array) -> Result<std::uint64_t> {
      std::uint64_t bits = 0;
      KERNSEL_TRY(memory_.copy(&bits, array + found.first * format.bytes, format.bytes));
      KERNSEL_TRY(memory_.synchronize());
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
        found.count, found.compared, name(position), found.first, text(actual), text(expected)));
  }

  BenchMemory& memory_;
  std::vector<Operand> operands_;
  std::size_t used_ = 0;
  std::string signature_;

  // Of the launches since the outputs were last poisoned.
  Workspace workspace_;
  bool is_partial_ = false;
  std::size_t turn_ = 0;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
