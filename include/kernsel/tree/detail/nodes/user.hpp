#pragma once

#include <kernsel/tree/detail/loader.hpp>
#include <kernsel/tree/detail/problem_traits.hpp>
#include <kernsel/tree/detail/saver.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

class UserNode : public Node {
 public:
  UserNode(Loader& in, Value node, KeyedNodeKind kind)
      : kind_(std::move(kind)),
        solutions_(in.solutions(node, "solutions")),
        held_(held_among(solutions_)),
        parameters_(in.array<std::int64_t>(node, "parameters")),
        field_count_(in.tree.problem_type.schema.fields.size()) {}

  bool offer(TreeSearch& search) const override {
    const auto take = [&](const Solution& solution, const Evidence& evidence) {
      return search.offer(solution, evidence);
    };
    Offers offers(take, search.query.device, solutions_, parameters_);
    kind_.offer(search.key(), field_count_, offers);
    return offers.done();
  }

  void list(Listing& listing) const override { listing.hold(held_); }
  [[nodiscard]] std::string description() const override {
    return fmt::format("{} solutions", held_.size());
  }
  void save(Saver& out, std::vector<Member>& fields) const override {
    fields.push_back({"solutions", out.solutions(solutions_)});
    fields.push_back({"parameters", out.integers(parameters_)});
  }

 private:
  KeyedNodeKind kind_;
  std::vector<const Solution*> solutions_;
  std::vector<const Solution*> held_;
  Span<std::int64_t> parameters_;
  std::size_t field_count_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
