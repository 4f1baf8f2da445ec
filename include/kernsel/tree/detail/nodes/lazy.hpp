#pragma once

#include <kernsel/tree/detail/loader.hpp>
#include <kernsel/tree/detail/saver.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Stands for a part, which is read when a query first gets here. TensileLite's Placeholder.
class LazyNode : public Node {
 public:
  LazyNode(Loader& in, Value node) : tree_(in.tree), lazy_(in.lazy_part(in.text(node, "part"))) {
    in.allow_only(node, {"type", "part"});
  }

  bool offer(TreeSearch& search) const override {
    const Node* root = root_for(search.query);
    return root == nullptr || search.descend(*root, no_row);
  }

  void list(Listing& listing) const override {
    if (const Node* root = root_for(listing.query)) listing.descend(*root, no_row);
  }

  /// A plan must not be the reason that a part is read.
  [[nodiscard]] bool routes_by_kind() const override {
    return lazy_->loaded.load(std::memory_order_acquire) != nullptr;
  }

  [[nodiscard]] std::string description() const override { return lazy_->name; }

  void save(Saver& out, std::vector<Member>& fields) const override {
    fields.push_back({"part", std::string_view(lazy_->name)});
    out.parts_reached.push_back(lazy_);
  }

 private:
  const Node* root_for(Query& query) const {
    if (const Part* part = lazy_->loaded.load(std::memory_order_acquire)) return part->root.get();
    const Result<const Part*> part = load_part(tree_, *lazy_);
    if (part) return (*part)->root.get();
    query.error = part.error();
    return nullptr;
  }

  const Tree& tree_;
  LazyPart* lazy_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
