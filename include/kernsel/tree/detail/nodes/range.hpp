#pragma once

#include <kernsel/tree/detail/table.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Offers the entries whose box holds the problem, in table order. A key is the least and the
/// greatest value of each field, both included, with -1 for no bound.
class RangeNode : public Node {
 public:
  RangeNode(Loader& in, Value node) : table_(in, node, 2) {
    in.allow_only(node, {"type", "fields", "entries", "keys", "repeats", "solutions"});
  }

  bool offer(TreeSearch& search) const override {
    for (std::size_t entry = 0; entry < table_.size(); ++entry) {
      if (holds(table_.key(entry), search.key()) &&
          search.offer(*table_.solutions[entry], {0, 1, Origin::range})) {
        return true;
      }
    }
    return false;
  }

  void list(Listing& listing) const override { listing.hold(table_.held); }
  [[nodiscard]] std::string description() const override { return table_.description(); }
  void save(Saver& out, std::vector<Member>& fields) const override { table_.save(out, fields); }

 private:
  bool holds(const std::int64_t* box, const std::uint64_t* key) const {
    for (const BoundField& field : table_.fields) {
      const std::int64_t value = field.read(key);
      if ((box[0] != -1 && value < box[0]) || (box[1] != -1 && value > box[1])) return false;
      box += 2;
    }
    return true;
  }

  Table table_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
