#pragma once

#include <kernsel/tree/detail/loader.hpp>
#include <kernsel/tree/detail/saver.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Offers the same solutions in the same order for every problem, as a last resort.
class OrderNode : public Node {
 public:
  OrderNode(Loader& in, Value node)
      : solutions_(in.solutions(node, "solutions")), held_(held_among(solutions_)) {
    in.allow_only(node, {"type", "solutions"});
  }

  bool offer(TreeSearch& search) const override {
    for (std::size_t place = 0; place < solutions_.size(); ++place) {
      const Evidence evidence{static_cast<double>(place), 0, Origin::fallback};
      if (search.offer(*solutions_[place], evidence)) return true;
    }
    return false;
  }

  void list(Listing& listing) const override { listing.hold(held_); }
  [[nodiscard]] std::string description() const override {
    return fmt::format("{} solutions", held_.size());
  }
  void save(Saver& out, std::vector<Member>& fields) const override {
    fields.push_back({"solutions", out.solutions(solutions_)});
  }

 private:
  std::vector<const Solution*> solutions_;
  std::vector<const Solution*> held_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
