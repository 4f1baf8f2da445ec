#pragma once

#include <kernsel/tree/detail/part.hpp>
#include <kernsel/tree/detail/solution_table.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

enum class SavedAs : std::uint8_t {
  packed,    ///< For the binary file: arrays, and solutions by index.
  readable,  ///< For the JSON form: rows, and solutions by name.
};

/// Turns the nodes of one part back into their stored form.
class Saver {
 public:
  Saver(Arena& owner, SavedAs wanted, const Device* only_for, bool keeps_lenders, const Part& part)
      : arena(owner),
        form(wanted),
        device(only_for),
        borrows(keeps_lenders),
        names_(part.solutions) {}

  Arena& arena;
  const SavedAs form;
  const Device* const device;  ///< If not null, rows for other devices are left out.
  const bool borrows;
  std::vector<LazyPart*> parts_reached;

  Value node(const Node& node) {
    std::vector<Member> fields{{"type", node.type}};
    node.save(*this, fields);
    return arena.map(fields);
  }

  Value solution(const Solution& solution) {
    const bool by_name = form == SavedAs::readable && names_.find(solution.name) != nullptr;
    return by_name ? Value(solution.name) : Value(solution.index);
  }

  Value solutions(Span<const Solution*> solutions) {
    std::vector<Value> items;
    std::vector<std::int64_t> indices;
    for (const Solution* each : solutions) {
      items.push_back(solution(*each));
      indices.push_back(each->index);
    }
    return form == SavedAs::readable ? arena.list(items) : integers(indices);
  }

  Value fields(Span<BoundField> fields) {
    std::vector<Value> names;
    for (const BoundField& field : fields) names.emplace_back(std::string_view(field.field->name));
    return arena.list(names);
  }

  /// In the narrowest array that holds them.
  Value integers(Span<std::int64_t> values) {
    std::uint64_t bits = 0;
    for (const std::int64_t value : values) bits |= static_cast<std::uint64_t>(value);
    if (bits <= 0xFFU) return narrowed<std::uint8_t>(values);
    if (bits <= 0xFFFFU) return narrowed<std::uint16_t>(values);
    return bits <= 0xFFFFFFFFU ? narrowed<std::uint32_t>(values) : arena.array(values);
  }

 private:
  template <class T>
  Value narrowed(Span<std::int64_t> values) {
    T* const result = arena.allocate<T>(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) result[i] = static_cast<T>(values[i]);
    return Value::array(Span<T>(result, values.size()));
  }

  NameIndex names_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
