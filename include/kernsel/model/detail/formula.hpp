#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include <kernsel/core/detail/problem_type.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Arithmetic on a problem's fields, such as `ceil(m / 128) * ceil(n / 128)`, in doubles.
class Formula {
 public:
  static constexpr std::size_t max_length = 1024;
  static constexpr std::size_t max_depth = 32;

  enum class Op : std::uint8_t {
    number,
    field,
    add,
    subtract,
    multiply,
    divide,
    remainder,
    ceil,
    floor,
    min,
    max
  };
  struct Step {
    Op op;
    double number = 0;
    Slot slot = {};
  };

  static Result<Formula> parse(std::string_view text, const ProblemType& type) {
    if (text.size() > max_length) {
      return fail(ErrorCode::invalid_value, "a formula has {} characters, and may have {}",
                  text.size(), max_length);
    }
    Parser parser{type, trimmed(text), {}};
    Status status = parser.sum(0);
    if (status && !parser.rest.empty()) status = parser.expected("an operator");
    if (!status) return fail(status.error().at(fmt::format("formula '{}'", text)));
    Formula formula;
    formula.steps_ = std::move(parser.steps);
    return formula;
  }

  /// In postfix order.
  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }

  [[nodiscard]] double evaluate(const std::uint64_t* key) const {
    // Each level of nesting leaves at most an argument, a sum and a product waiting.
    std::array<double, 3 * (max_depth + 2)> stack;
    std::size_t size = 0;
    stack[0] = 0;
    for (const Step& step : steps_) {
      if (step.op == Op::number || step.op == Op::field) {
        stack[size++] =
            step.op == Op::field ? static_cast<double>(step.slot.read(key)) : step.number;
      } else if (step.op == Op::ceil || step.op == Op::floor) {
        double& top = stack[size - 1];
        top = step.op == Op::ceil ? std::ceil(top) : std::floor(top);
      } else {
        --size;
        stack[size - 1] = combine(step.op, stack[size - 1], stack[size]);
      }
    }
    return stack[0];
  }

 private:
  static double combine(Op op, double a, double b) {
    if (op == Op::add) return a + b;
    if (op == Op::subtract) return a - b;
    if (op == Op::multiply) return a * b;
    if (op == Op::divide) return a / b;
    if (op == Op::remainder) return std::fmod(a, b);
    return op == Op::min ? std::min(a, b) : std::max(a, b);
  }

  /// Recursive descent, which leaves the steps in postfix order.
  struct Parser {
    const ProblemType& type;
    std::string_view rest;
    std::vector<Step> steps;

    [[nodiscard]] Failure expected(std::string_view what) const {
      return fail(ErrorCode::invalid_value, "expected {} at {}", what,
                  rest.empty() ? "the end" : fmt::format("'{}'", rest));
    }

    bool take(char symbol) {
      if (rest.empty() || rest.front() != symbol) return false;
      rest = trimmed(rest.substr(1));
      return true;
    }

    Status close_with(char symbol) {
      return take(symbol) ? Status() : expected(fmt::format("'{}'", symbol));
    }

    Status sum(std::size_t depth) {
      if (depth > max_depth) {
        return fail(ErrorCode::invalid_value, "brackets nest more than {} deep", max_depth);
      }
      KERNSEL_TRY(product(depth));
      for (bool adds = false; (adds = take('+')) || take('-');) {
        KERNSEL_TRY(product(depth));
        steps.push_back({adds ? Op::add : Op::subtract});
      }
      return {};
    }

    Status product(std::size_t depth) {
      KERNSEL_TRY(operand(depth));
      for (;;) {
        Op op = Op::multiply;
        if (take('/')) {
          op = Op::divide;
        } else if (take('%')) {
          op = Op::remainder;
        } else if (!take('*')) {
          return {};
        }
        KERNSEL_TRY(operand(depth));
        steps.push_back({op});
      }
    }

    Status operand(std::size_t depth) {
      if (take('(')) {
        KERNSEL_TRY(sum(depth + 1));
        return close_with(')');
      }
      const std::string_view word = rest.substr(0, rest.find_first_of("+-*/%(), \t\r\n"));
      if (word.empty()) return expected("a field, a whole number or '('");
      rest = trimmed(rest.substr(word.size()));
      if (take('(')) return call(word, depth + 1);
      if (const std::optional<std::int64_t> number = parse_integer(word)) {
        steps.push_back({Op::number, static_cast<double>(*number)});
        return {};
      }
      const Result<std::size_t> position = type.schema.position(word);
      if (!position) {
        if (word.find_first_not_of("0123456789.") != std::string_view::npos) {
          return fail(position.error());
        }
        return fail(ErrorCode::invalid_value, "'{}' is not a whole number: write 3/2 for 1.5",
                    word);
      }
      steps.push_back({Op::field, 0, type.layout.slots[*position]});
      return {};
    }

    Status call(std::string_view function, std::size_t depth) {
      const bool rounds = function == "ceil" || function == "floor";
      if (!rounds && function != "min" && function != "max") {
        return fail(ErrorCode::invalid_value,
                    "unknown function '{}': there are ceil, floor, min and max", function);
      }
      KERNSEL_TRY(sum(depth));
      if (rounds) {
        steps.push_back({function == "ceil" ? Op::ceil : Op::floor});
      } else {
        KERNSEL_TRY(close_with(','));
        KERNSEL_TRY(sum(depth));
        steps.push_back({function == "min" ? Op::min : Op::max});
      }
      return close_with(')');
    }
  };

  std::vector<Step> steps_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
