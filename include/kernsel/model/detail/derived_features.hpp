#pragma once

#include <array>
#include <cstring>
#include <string>
#include <vector>

#include <kernsel/core/detail/problem_type.hpp>
#include <kernsel/model/detail/formula.hpp>
#include <kernsel/model/detail/waves.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// One input of a learned model. Its value is an integer, so that every machine takes the same
/// way through a tree.
struct Feature {
  enum class Form : std::uint8_t {
    log,        ///< log2 of `field`.
    product,    ///< log2 of `field` times `other`.
    ratio,      ///< log2 of `field` over `other`.
    alignment,  ///< The trailing zero bits of `field`, up to 8.
    equals,     ///< Whether `field` is `value`.
    formula,    ///< A signed logarithm of the Formula in `field`.
    padding,    ///< log2 of `field` rounded up to a multiple of `value`, over `field`.
  };
  static constexpr std::array<std::string_view, 7> form_names{
      "log", "product", "ratio", "alignment", "equals", "formula", "padding"};
  /// What one octave, one bit or a true `equals` comes to.
  static constexpr int unit = 256;

  Form form = Form::log;
  std::string field;
  std::string other = {};
  std::int64_t value = 0;

  [[nodiscard]] static bool is_pair(Form form) {
    return form == Form::product || form == Form::ratio;
  }
  [[nodiscard]] static bool has_value(Form form) {
    return form == Form::equals || form == Form::padding;
  }
};

/// `[["log", "m"], ["product", "m", "n"], ["equals", "dtype", 2]]`
inline Value stored(const std::vector<Feature>& features, Arena& arena) {
  std::vector<Value> result;
  for (const Feature& feature : features) {
    std::vector<Value> words{Feature::form_names[static_cast<std::size_t>(feature.form)],
                             arena.text(feature.field)};
    if (Feature::is_pair(feature.form)) words.emplace_back(arena.text(feature.other));
    if (Feature::has_value(feature.form)) words.emplace_back(feature.value);
    result.push_back(arena.list(words));
  }
  return arena.list(result);
}

/// log2 in units of 1/256, within 0.012, of a number from 1/2 to 2^63. Library files depend on
/// these very bits.
inline int fixed_log2(float number) {
  std::int32_t bits = 0;
  std::memcpy(&bits, &number, sizeof bits);
  const std::int32_t fraction = bits >> 15 & 0xFF;
  return (bits >> 15) - 127 * Feature::unit + (fraction * (256 - fraction) * 89 >> 16);
}

/// Computes the stored features of a model from a problem.
class DerivedFeatures {
 public:
  static constexpr std::size_t max_count = 1024;

  DerivedFeatures(Reader& in, const ProblemType& type, Value node, std::string_view key)
      : source_(node[key]) {
    const Span<Value> features = in.list(node, key);
    if (features.size() > max_count) in.reject("'{}' has more than {} items", key, max_count);
    for (; size_ < features.size() && in.ok(); ++size_) {
      const Reader::Place place(in, key, size_);
      add(in, type, features[size_]);
    }
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] Value source() const { return source_; }

  /// Writes `size()` values.
  void evaluate(const std::uint64_t* key, std::int16_t* values) const {
    constexpr std::uint64_t max_aligned = 256;
    std::array<int, Schema::max_fields> logs;
    for (std::size_t i = 0; i < logged_.size(); ++i) {
      const auto size = static_cast<float>(logged_[i].read(key));
      logs[i] = fixed_log2(size > 0.5F ? size : 0.5F);
    }
    for (const Sum& sum : sums_) {
      values[sum.output] = static_cast<std::int16_t>(logs[sum.first] + sum.sign * logs[sum.second]);
    }
    for (const Test& test : alignments_) {
      const std::uint64_t bits = static_cast<std::uint64_t>(test.slot.read(key)) | max_aligned;
      values[test.output] = static_cast<std::int16_t>(__builtin_ctzll(bits) * Feature::unit);
    }
    for (const Test& test : equalities_) {
      values[test.output] =
          static_cast<std::int16_t>(int{test.slot.read(key) == test.value} * Feature::unit);
    }
    for (const Test& test : paddings_) {
      const double size = std::clamp(static_cast<double>(test.slot.read(key)), 1.0, 0x1p52);
      const auto tile = static_cast<double>(test.value);
      values[test.output] = static_cast<std::int16_t>(
          fixed_log2(static_cast<float>(tiles_in(size, tile) * tile / size)));
    }
    for (const auto& [output, formula] : formulas_) {
      values[output] = signed_log(formula.evaluate(key));
    }
  }

 private:
  struct Sum {
    std::uint16_t output;
    std::uint8_t first;
    std::uint8_t second;
    int sign;
  };
  struct Test {
    std::uint16_t output;
    Slot slot;
    std::int64_t value;
  };

  /// A formula may give a fraction, a negative number or none at all.
  static std::int16_t signed_log(double number) {
    constexpr double largest = 0x1p63;
    if (std::isnan(number)) return 0;
    const int log =
        fixed_log2(static_cast<float>(std::min(1 + std::fabs(number) * Feature::unit, largest)));
    return static_cast<std::int16_t>(number < 0 ? -log : log);
  }

  std::uint8_t log_of(const BoundField& field) {
    std::size_t position = 0;
    while (position < logged_.size() && logged_[position].field != field.field) ++position;
    if (position == logged_.size()) logged_.push_back(field);
    return static_cast<std::uint8_t>(position);
  }

  void add(Reader& in, const ProblemType& type, Value words) {
    const auto form =
        static_cast<Feature::Form>(in.choice(words.at(0), "form", Feature::form_names));
    const std::size_t length = Feature::is_pair(form) || Feature::has_value(form) ? 3 : 2;
    if (words.size() != length) return in.reject("must be a list of {} items", length);
    const auto output = static_cast<std::uint16_t>(size_);
    if (form == Feature::Form::formula) {
      if (!in.claim(words.at(1).size(), 64)) return;
      Result<Formula> formula = Formula::parse(words.at(1).text(), type);
      if (!formula) return in.reject("{}", formula.error().message());
      formulas_.emplace_back(output, std::move(*formula));
      return;
    }
    const BoundField field = type.bind(in, words.at(1).text());
    if (form == Feature::Form::alignment) {
      alignments_.push_back({output, field.slot, 0});
    } else if (form == Feature::Form::equals) {
      equalities_.push_back({output, field.slot, field.load(in, words.at(2))});
    } else if (form == Feature::Form::padding) {
      const auto tile = in.as<std::uint32_t>(words.at(2), "tile");
      if (tile == 0) return in.reject("a tile must be 1 or more");
      paddings_.push_back({output, field.slot, tile});
    } else if (form == Feature::Form::log) {
      sums_.push_back({output, log_of(field), 0, 0});
    } else {
      sums_.push_back({output, log_of(field), log_of(type.bind(in, words.at(2).text())),
                       form == Feature::Form::product ? 1 : -1});
    }
  }

  Value source_;
  std::size_t size_ = 0;
  std::vector<BoundField> logged_;
  std::vector<Sum> sums_;
  std::vector<Test> alignments_;
  std::vector<Test> equalities_;
  std::vector<Test> paddings_;
  std::vector<std::pair<std::uint16_t, Formula>> formulas_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
