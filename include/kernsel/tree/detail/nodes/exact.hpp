#pragma once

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
    return false;
  }

  void list(Listing& listing) const override { listing.hold(table_.held); }
  [[nodiscard]] std::string description() const override { return table_.description(); }

  void save(Saver& out, std::vector<Member>& fields) const override {
    if (first_only_) fields.push_back({"first_only", true});
    table_.save(out, fields);
  }

 private:
  Table table_;
  KeyIndex index_;
  bool first_only_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
