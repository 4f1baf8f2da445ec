#pragma once

#include <kernsel/tree/detail/loader.hpp>
#include <kernsel/tree/detail/saver.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Holds solutions for tuners to list, and never offers them. TensileLite's FreeSize.
class PoolNode : public Node {
 public:
  PoolNode(Loader& in, Value node) : held_(held_among(in.solutions(node, "solutions"))) {
    in.allow_only(node, {"type", "solutions"});
  }

  bool offer(TreeSearch& /*search*/) const override { return false; }
  void list(Listing& listing) const override {
    if (listing.with_pools) listing.hold(held_);
  }
  [[nodiscard]] std::string description() const override {
    return fmt::format("{} solutions", held_.size());
  }
  void save(Saver& out, std::vector<Member>& fields) const override {
    fields.push_back({"solutions", out.solutions(held_)});
  }

 private:
  std::vector<const Solution*> held_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
