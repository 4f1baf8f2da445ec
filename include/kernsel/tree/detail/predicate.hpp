#pragma once

#include <kernsel/core/detail/problem_type.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// A condition on a problem, compiled. Its stored form is a list or map whose parts must all hold:
///
///     {"dtype": "f16", "layout": [0, 2], "rows": {"at_least": 8, "multiple_of": 4},
///      "any of": [CONDITION, ...], "none of": [CONDITION, ...]}
///
/// Equalities and multiples of a power of two become masks over the words of a key. The rest is a
/// list of tests in prefix order.
class Predicate {
 public:
  KERNSEL_DETAIL_ON_USE
  Predicate(Reader& in, const ProblemType& type, Value condition) : source_(condition) {
    if (const std::size_t count = condition.is_list() ? condition.at(0).size() : condition.size();
        count > 4 && count < 256) {
      masked_.reserve(count);
      tests_.reserve(count);
      other_words_.reserve(4);
    }
    compile(in, type, condition, true);
    for_each_test([&](const Test* test) { reads_sizes_ = reads_sizes_ || reads_sizes(test); });
  }

  /// If not, it gives the same answer for every problem of a kind.
  [[nodiscard]] bool reads_sizes() const { return reads_sizes_; }

  [[nodiscard]] Value source() const { return source_; }

  [[nodiscard, gnu::always_inline]] bool holds(const std::uint64_t* key) const {
    if ((key[0] & first_word_.mask) != first_word_.bits) return false;
    return (other_words_.empty() && tests_.empty()) || rest_holds(key);
  }

  /// Ignores every test that reads a size.
  [[nodiscard]] bool holds_for_kind(const std::uint64_t* key) const {
    bool result = true;
    for_each_failure(key, [&](const Test* test) { result = result && reads_sizes(test); });
    return result;
  }

  KERNSEL_DETAIL_ON_USE
  [[nodiscard]] std::string text() const {
    std::vector<std::string> pieces;
    for_each_test([&](const Test* test) { pieces.push_back(text_of(test)); });
    return pieces.empty() ? "any problem" : join(pieces, ", ");
  }

  /// Each test that does not hold, with the problem's own values.
  [[nodiscard]] std::vector<std::string> failures(const std::uint64_t* key) const {
    std::vector<std::string> pieces;
    for_each_failure(key, [&](const Test* test) {
      std::vector<std::string> actual;
      for (const Test& inner : Span<Test>(test, test->length)) {
        if (inner.field.field == nullptr) continue;
        const Field& field = *inner.field.field;
        const std::string fact = field.name + " is " + field.text(inner.field.read(key));
        if (std::find(actual.begin(), actual.end(), fact) == actual.end()) actual.push_back(fact);
      }
      pieces.push_back(fmt::format("{} ({})", text_of(test), join(actual, ", ")));
    });
    return pieces;
  }

 private:
  static constexpr std::size_t test_cost = 256;

  enum class Op : std::uint8_t { at_least, at_most, multiple_of, equals, in_set, all, any, none };

  struct Test {
    Op op;
    std::uint32_t length;  // In tests, counting those nested in this one.
    std::int64_t operand;
    BoundField field;
  };

  struct WordTest {
    std::size_t word = 0;
    std::uint64_t mask = 0;
    std::uint64_t bits = 0;
  };

  static bool reads_sizes(const Test* test) {
    return std::any_of(test, test + test->length, [](const Test& inner) {
      return inner.field.field != nullptr && inner.field.field->role != Role::kind;
    });
  }

  static bool leaf_holds(const Test& test, const std::uint64_t* key) {
    const std::int64_t value = test.field.read(key);
    if (test.op == Op::equals) return value == test.operand;
    if (test.op == Op::in_set) {
      const auto bit = static_cast<std::uint64_t>(value);
      return bit < 64 && (static_cast<std::uint64_t>(test.operand) >> bit & 1U) != 0;
    }
    if (test.op == Op::multiple_of) return value % test.operand == 0;
    return test.op == Op::at_least ? value >= test.operand : value <= test.operand;
  }

  static bool group_holds(const Test* group, const std::uint64_t* key) {
    const bool decisive = group->op != Op::all;
    for (const Test* test = group + 1; test != group + group->length; test += test->length) {
      if (test_holds(test, key) == decisive) return group->op == Op::any;
    }
    return group->op != Op::any;
  }

  static bool test_holds(const Test* test, const std::uint64_t* key) {
    return test->op < Op::all ? leaf_holds(*test, key) : group_holds(test, key);
  }

  [[nodiscard]] bool rest_holds(const std::uint64_t* key) const {
    for (const WordTest& test : other_words_) {
      if ((key[test.word] & test.mask) != test.bits) return false;
    }
    for (std::size_t i = 0; i < tests_.size(); i += tests_[i].length) {
      if (!test_holds(&tests_[i], key)) return false;
    }
    return true;
  }

  template <class Visit>
  void for_each_test(Visit visit) const {
    for (const Test& test : masked_) visit(&test);
    for (std::size_t i = 0; i < tests_.size(); i += tests_[i].length) visit(&tests_[i]);
  }

  template <class Visit>
  void for_each_failure(const std::uint64_t* key, Visit visit) const {
    for_each_test([&](const Test* test) {
      if (!test_holds(test, key)) visit(test);
    });
  }

  static std::string text_of(const Test* test) {
    std::vector<std::string> pieces;
    if (test->op >= Op::all) {
      for (const Test* inner = test + 1; inner != test + test->length; inner += inner->length) {
        pieces.push_back(text_of(inner));
      }
      if (pieces.empty()) return test->op == Op::any ? "never" : "always";
      const std::string joined = join(pieces, test->op == Op::all ? " and " : " or ");
      if (test->op == Op::none) return "not (" + joined + ")";
      return pieces.size() == 1 ? joined : "(" + joined + ")";
    }
    const Field& field = *test->field.field;
    if (test->op != Op::in_set) {
      constexpr std::array<std::string_view, 4> signs{">=", "<=", "is a multiple of", "="};
      return fmt::format("{} {} {}", field.name, signs[static_cast<std::size_t>(test->op)],
                         field.text(test->operand));
    }
    for (unsigned bit = 0; bit < 64; ++bit) {
      if (static_cast<std::uint64_t>(test->operand) >> bit & 1U) pieces.push_back(field.text(bit));
    }
    return fmt::format("{} in {{{}}}", field.name, join(pieces, ", "));
  }

  template <class AddTests>
  void group(Reader& in, Op op, AddTests add_tests) {
    const std::size_t start = tests_.size();
    tests_.push_back({op, 1, 0, {}});
    add_tests();
    const std::size_t length = tests_.size() - start;
    tests_[start].length = static_cast<std::uint32_t>(length);
    const bool holds_one = length > 1 && tests_[start + 1].length == length - 1;
    if (holds_one && op != Op::none && in.claim(length, 8)) {
      tests_.erase(tests_.end() - static_cast<long>(length));
    }
  }

  KERNSEL_DETAIL_ON_USE
  void compile(Reader& in, const ProblemType& type, Value condition, bool at_top) {
    if (!condition.is_null() && !condition.is_list() && !condition.is_map()) {
      in.reject("a condition must be a map or a list");
    }
    if (!in.claim(condition.items().size() + condition.members().size(), test_cost)) return;
    for (const Value& part : condition.items()) compile(in, type, part, at_top);
    for (const Member& member : condition.members()) {
      if (member.key != "any of" && member.key != "none of") {
        compile_field(in, type.bind(in, member.key), member.value, at_top);
        continue;
      }
      if (!member.value.is_list()) in.reject("'{}' must be a list of conditions", member.key);
      if (!in.claim(member.value.items().size(), test_cost)) return;
      group(in, member.key == "any of" ? Op::any : Op::none, [&] {
        for (const Value& part : member.value.items()) {
          group(in, Op::all, [&] { compile(in, type, part, false); });
        }
      });
    }
  }

  KERNSEL_DETAIL_ON_USE
  void compile_field(Reader& in, BoundField field, Value wanted, bool at_top) {
    static constexpr std::array<std::string_view, 3> bounds{"at_least", "at_most", "multiple_of"};
    if (!in.claim(wanted.items().size() + wanted.members().size(), test_cost)) return;
    for (const Member& bound : wanted.members()) {
      const auto op = static_cast<Op>(in.choice(bound.key, field.field->name, bounds));
      const std::int64_t operand = field.load(in, bound.value);
      if (op == Op::multiple_of && operand < 1) in.reject("'multiple_of' must be at least 1");
      const Test test{op, 1, operand, field};
      const bool is_mask = op == Op::multiple_of && operand > 0 && (operand & (operand - 1)) == 0;
      (at_top && is_mask && add_to_masks(test) ? masked_ : tests_).push_back(test);
    }
    if (wanted.is_map()) return;
    if (!wanted.is_list()) {
      const Test test{Op::equals, 1, field.load(in, wanted), field};
      (at_top && add_to_masks(test) ? masked_ : tests_).push_back(test);
      return;
    }
    group(in, Op::any, [&] {
      std::uint64_t set = 0;
      for (const Value& item : wanted.items()) {
        const std::int64_t value = field.load(in, item);
        if (value >= 0 && value < 64) {
          set |= std::uint64_t{1} << value;
        } else {
          tests_.push_back({Op::equals, 1, value, field});
        }
      }
      if (set != 0) tests_.push_back({Op::in_set, 1, static_cast<std::int64_t>(set), field});
    });
  }

  KERNSEL_DETAIL_ON_USE
  bool add_to_masks(const Test& test) {
    const Slot slot = test.field.slot;
    const auto operand = static_cast<std::uint64_t>(test.operand);
    const std::uint64_t value = test.op == Op::equals ? operand : 0;
    const std::uint64_t mask =
        slot.mask() & (test.op == Op::equals ? ~std::uint64_t{0} : operand - 1);
    WordTest* word = &first_word_;
    if (slot.word != 0) {
      auto found = std::find_if(other_words_.begin(), other_words_.end(),
                                [&](const WordTest& other) { return other.word == slot.word; });
      word = found != other_words_.end() ? &*found : &other_words_.emplace_back();
      word->word = slot.word;
    }
    if (value > slot.mask() || (word->mask & mask << slot.shift) != 0) return false;
    word->mask |= mask << slot.shift;
    word->bits |= value << slot.shift;
    return true;
  }

  WordTest first_word_;
  std::vector<WordTest> other_words_;
  std::vector<Test> tests_;
  std::vector<Test> masked_;  // What the masks test, kept for messages.
  Value source_;
  bool reads_sizes_ = false;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
