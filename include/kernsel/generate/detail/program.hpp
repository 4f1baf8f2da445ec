#pragma once

#include <variant>

#include <kernsel/core/schema.hpp>
#include <kernsel/knobs/setting.hpp>

// A library, flattened into what does not depend on the language: records of numbers, and for each
// device a list of steps. Each language has a runtime that declares the records and does the steps.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::generating {

using Bytes = std::vector<std::uint8_t>;
using Ints = std::vector<std::int32_t>;
using Longs = std::vector<std::int64_t>;
using Floats = std::vector<float>;
using Doubles = std::vector<double>;

/// The position of an earlier record, or none.
using Reference = std::optional<std::size_t>;

template <class Number>
std::int32_t to_int(Number number) {
  return static_cast<std::int32_t>(number);
}

struct Record {
  struct Member {
    std::string_view name;
    std::variant<std::int32_t, double, Reference, Bytes, Ints, Longs, Floats, Doubles> value;
    bool only_for_c = false;  ///< An index, which Python does without.
  };

  std::string_view type;
  std::vector<Member> members;  ///< In the order of the runtime's struct.
};

/// A condition on a problem. The default always holds.
struct Test {
  enum class Op : std::uint8_t { all, any, none, equals, at_least, at_most, multiple_of };

  Op op = Op::all;
  std::vector<Test> parts = {};
  std::size_t field = 0;
  std::int64_t operand = 0;
};

struct Step {
  Test when;
  std::string_view function;  ///< Of the runtime. It takes the search and the record.
  std::size_t record;
};

struct DeviceSteps {
  std::string name;
  std::vector<Step> steps;
};

struct Program {
  Schema schema;
  std::vector<std::string_view> solutions;
  std::vector<Setting> settings;  ///< Of each solution.
  std::vector<Record> records;
  std::vector<DeviceSteps> devices;
  std::size_t longest_scratch = 1;  ///< In numbers, of any array that a model fills.

  std::size_t add(Record record) {
    records.push_back(std::move(record));
    return records.size() - 1;
  }

  void need_scratch(std::size_t length) { longest_scratch = std::max(longest_scratch, length); }

  [[nodiscard]] bool has(std::string_view type) const {
    return std::any_of(records.begin(), records.end(),
                       [&](const Record& record) { return record.type == type; });
  }
};

}  // namespace detail::generating
KERNSEL_DETAIL_END_NAMESPACE
