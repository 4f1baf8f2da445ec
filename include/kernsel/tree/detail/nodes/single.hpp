#pragma once

#include <kernsel/tree/detail/loader.hpp>
#include <kernsel/tree/detail/saver.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Offers one solution for every problem that reaches it.
class SingleNode : public Node {
 public:
  SingleNode(Loader& in, Value node) : solution_(in.solution(in.required(node, "solution"))) {
    in.allow_only(node, {"type", "solution", "origin"});
    if (in.ok()) in.claim(solution_->name.size(), 1);  // Its description.
    if (node["origin"].is_null()) return;
    origin_ = static_cast<Origin>(in.choice(node["origin"], "origin", origin_names));
  }

  bool offer(TreeSearch& search) const override {
    return search.offer(*solution_, {0, origin_ == Origin::exact ? 1.0F : 0.0F, origin_});
  }
  void list(Listing& listing) const override { listing.hold({&solution_, 1}); }
  [[nodiscard]] std::string description() const override { return std::string(solution_->name); }

  void save(Saver& out, std::vector<Member>& fields) const override {
    fields.push_back({"solution", out.solution(*solution_)});
    fields.push_back({"origin", name_of(origin_)});
  }

 private:
  const Solution* solution_;
  Origin origin_ = Origin::fallback;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
