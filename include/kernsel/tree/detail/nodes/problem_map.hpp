#pragma once

#include <kernsel/tree/detail/key_index.hpp>
#include <kernsel/tree/detail/loader.hpp>
#include <kernsel/tree/detail/saver.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Passes a query to the one branch whose key equals some of the problem's fields.
class ProblemMapNode : public Node {
 public:
  ProblemMapNode(Loader& in, Value node) : fields_(in.fields(node, "fields")) {
    in.allow_only(node, {"type", "fields", "branches"});
    for (const Value& branch : in.list(node, "branches", Reader::node_cost)) {
      const Reader::Place place(in, "branches", branches_.size());
      in.allow_only(branch, {"key", "node"});
      const Span<Value> key = in.list(branch, "key");
      if (key.size() != fields_.size()) in.reject("'key' must have {} values", fields_.size());
      if (!in.ok()) return;
      for (std::size_t i = 0; i < key.size(); ++i) keys_.push_back(fields_[i].load(in, key[i]));
      branches_.push_back(in.node(branch, "node"));
    }
    index_ = KeyIndex(fields_, keys_, branches_.size());
    for (std::uint32_t branch = 0; branch < branches_.size(); ++branch) {
      if (index_.next(branch) != KeyIndex::none) in.reject("two branches are for {}", text(branch));
    }
  }

  bool offer(TreeSearch& search) const override {
    const std::uint32_t branch = index_.find(search.key());
    if (branch != KeyIndex::none) {
      return search.descend(*branches_[branch], [&] { return text(branch); });
    }
    if (search.observer != nullptr) {
      const std::string key = text_of([&](std::size_t i) { return fields_[i].read(search.key()); });
      search.observer->skip_row({"a kind that the library has (this is " + key + ")"});
    }
    return false;
  }

  void list(Listing& listing) const override {
    const bool is_routed = listing.route >= Listing::Route::kind;
    const std::uint32_t own = is_routed ? index_.find(listing.query.key) : KeyIndex::none;
    for (std::size_t branch = 0; branch < branches_.size(); ++branch) {
      if (is_routed && branch != own) continue;
      listing.descend(*branches_[branch], [&] { return text(branch); });
    }
  }

  [[nodiscard]] bool routes_by_kind() const override {
    return std::all_of(fields_.begin(), fields_.end(),
                       [](const BoundField& each) { return each.field->role == Role::kind; });
  }

  [[nodiscard]] std::string description() const override {
    return fmt::format("{} branch{}", branches_.size(), branches_.size() == 1 ? "" : "es");
  }

  void save(Saver& out, std::vector<Member>& fields) const override {
    std::vector<Value> branches;
    std::vector<Value> key(fields_.size());
    for (std::size_t branch = 0; branch < branches_.size(); ++branch) {
      for (std::size_t i = 0; i < key.size(); ++i) {
        key[i] = fields_[i].stored(keys_[branch * key.size() + i]);
      }
      branches.push_back(
          out.arena.map({{"key", out.arena.list(key)}, {"node", out.node(*branches_[branch])}}));
    }
    fields.push_back({"fields", out.fields(fields_)});
    fields.push_back({"branches", out.arena.list(branches)});
  }

 private:
  [[nodiscard]] std::string text_of(FunctionRef<std::int64_t(std::size_t)> value) const {
    std::vector<std::string> pieces;
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      pieces.push_back(fields_[i].field->name + " = " + fields_[i].field->text(value(i)));
    }
    return join(pieces, ", ");
  }

  [[nodiscard]] std::string text(std::size_t branch) const {
    return text_of([&](std::size_t i) { return keys_[branch * fields_.size() + i]; });
  }

  std::vector<BoundField> fields_;
  std::vector<std::int64_t> keys_;
  std::vector<NodePtr> branches_;
  KeyIndex index_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
