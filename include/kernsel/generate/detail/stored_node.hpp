#pragma once

#include <kernsel/generate/detail/program.hpp>
#include <kernsel/tree/detail/saver.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::generating {

/// The numbers in a list or an array.
template <class Number>
std::vector<Number> numbers_in(Value values) {
  std::vector<Number> result(values.size());
  for (std::size_t i = 0; i < result.size(); ++i) {
    if constexpr (std::is_floating_point_v<Number>) {
      result[i] = static_cast<Number>(values.at(i).real());
    } else {
      result[i] = static_cast<Number>(values.at(i).integer());
    }
  }
  return result;
}

template <class Number>
void append(std::vector<Number>& to, const std::vector<Number>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

/// A node in its packed form, which the loader has checked, with names turned into positions.
class StoredNode {
 public:
  StoredNode(const Tree& tree, const Part& part, const Node& node)
      : type(tree.problem_type),
        part_(part),
        value_(Saver(arena_, SavedAs::packed, nullptr, false, part).node(node)) {}

  const ProblemType& type;

  [[nodiscard]] Value operator[](std::string_view key) const { return value_[key]; }

  /// A key that is none of these, or an empty one.
  [[nodiscard]] std::string_view key_besides(std::initializer_list<std::string_view> keys) const {
    for (const Member& member : value_.members()) {
      if (member.key != "type" && std::count(keys.begin(), keys.end(), member.key) == 0)
        return member.key;
    }
    return {};
  }

  [[nodiscard]] std::size_t field(std::string_view name) const {
    return *type.schema.position(name);
  }

  [[nodiscard]] Ints fields(Value names) const {
    Ints result;
    for (const Value& name : names.items()) result.push_back(to_int(field(name.text())));
    return result;
  }

  /// Of a label or a number.
  [[nodiscard]] std::int64_t value_of(std::size_t field, Value stored) const {
    Arena unused;
    Reader in("", unused);
    return BoundField{{}, &type.schema.fields[field]}.load(in, stored);
  }

  [[nodiscard]] Longs key(const Ints& fields, Value stored) const {
    Longs result;
    for (const std::int32_t field : fields)
      result.push_back(value_of(static_cast<std::size_t>(field), stored.at(result.size())));
    return result;
  }

  [[nodiscard]] std::int32_t solution(Value index) const {
    return to_int(part_.by_index(index.integer()) - part_.solutions.data());
  }

  [[nodiscard]] Ints solutions() const {
    const Value indices = value_["solutions"];
    Ints result;
    for (std::size_t i = 0; i < indices.size(); ++i) result.push_back(solution(indices.at(i)));
    return result;
  }

 private:
  const Part& part_;
  Arena arena_;
  Value value_;
};

}  // namespace detail::generating
KERNSEL_DETAIL_END_NAMESPACE
