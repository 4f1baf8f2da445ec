#pragma once

#include <kernsel/tree/detail/loader.hpp>
#include <kernsel/tree/detail/network.hpp>
#include <kernsel/tree/detail/saver.hpp>
#include <kernsel/tree/detail/scores.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Offers solutions by the scores of a network, whose output i is for solution i. `Inputs` turns a
/// problem into the network's inputs.
template <class Inputs>
class MlpNode : public Node {
 public:
  MlpNode(Loader& in, Value node)
      : inputs_(in, node),
        network_(in, in.map(node, "mlp"), inputs_.size()),
        solutions_(in.solutions(node, "solutions")),
        held_(held_among(solutions_)) {
    if (held_.size() != solutions_.size()) in.reject("'solutions' names a solution twice");
    if (network_.outputs() != solutions_.size()) {
      in.reject("'dense' has {} outputs for {} solutions", network_.outputs(), solutions_.size());
    }
  }

  bool offer(TreeSearch& search) const override {
    Network::Values values(inputs_.size());
    inputs_.compute(search.key(), values.data());
    network_.evaluate(values, std::min(widest_, search.query.options.widest_simd));
    return offer_by_score(search, solutions_, values.data(), [](std::size_t, float score) {
      return Evidence{-static_cast<double>(score), 0, Origin::model};
    });
  }

  void list(Listing& listing) const override { listing.hold(held_); }
  [[nodiscard]] std::string description() const override { return network_.description(); }

  void save(Saver& out, std::vector<Member>& fields) const override {
    inputs_.save(out, fields);
    fields.push_back({"solutions", out.solutions(solutions_)});
    fields.push_back({"mlp", network_.source()});
  }

 private:
  Inputs inputs_;
  Network network_;
  std::vector<const Solution*> solutions_;
  std::vector<const Solution*> held_;
  Simd widest_ = widest_simd();
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
