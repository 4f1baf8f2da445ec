#pragma once

#include <kernsel/core/detail/nearest_problems.hpp>
#include <kernsel/tree/detail/key_index.hpp>
#include <kernsel/tree/detail/table.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Offers the entries whose key equals the problem's, in table order.
class ExactNode : public Node {
 public:
  ExactNode(Loader& in, Value node)
      : table_(in, node),
        index_(table_.fields, table_.keys, table_.size()),
        first_only_(in.number<bool>(node, "first_only", false)) {
    in.allow_only(node,
                  {"type", "fields", "entries", "keys", "repeats", "solutions", "first_only"});
  }

  bool offer(TreeSearch& search) const override {
    for (auto entry = index_.find(search.key()); entry != KeyIndex::none;
         entry = first_only_ ? KeyIndex::none : index_.next(entry)) {
      if (search.offer(*table_.solutions[entry], {0, 1, Origin::exact})) return true;
    }
    if (search.observer != nullptr && index_.find(search.key()) == KeyIndex::none)
      name_nearest(search);
    return false;
  }

  void list(Listing& listing) const override { listing.hold(table_.held); }
  [[nodiscard]] std::string description() const override { return table_.description(); }

  void save(Saver& out, std::vector<Member>& fields) const override {
    if (first_only_) fields.push_back({"first_only", true});
    table_.save(out, fields);
  }

 private:
  /// Among those of the same kind, in octaves.
  [[gnu::noinline]] void name_nearest(TreeSearch& search) const {
    std::pair<double, std::size_t> nearest{HUGE_VAL, 0};
    for (std::size_t entry = 0; entry < table_.size(); ++entry) {
      double squares = 0;
      for (std::size_t i = 0; i < table_.width; ++i) {
        const std::int64_t asked = table_.fields[i].read(search.key());
        const std::int64_t own = table_.key(entry)[i];
        const Role role = table_.fields[i].field->role;
        if (role == Role::kind && asked != own) squares = HUGE_VAL;
        if (role == Role::size) squares += std::pow(octaves_of(asked) - octaves_of(own), 2);
      }
      if (squares < nearest.first) nearest = {squares, entry};
    }
    if (nearest.first == HUGE_VAL) return;
    std::string text = "the nearest measured problem is";
    for (std::size_t i = 0; i < table_.width; ++i) {
      const Field& field = *table_.fields[i].field;
      if (field.role == Role::size)
        text += fmt::format(" {}={}", field.name, table_.key(nearest.second)[i]);
    }
    search.observer->remark(
        fmt::format("{}, where {} won", text, table_.solutions[nearest.second]->name));
  }

  Table table_;
  KeyIndex index_;
  bool first_only_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
