#pragma once

#include <kernsel/model/detail/network.hpp>
#include <kernsel/tree/detail/loader.hpp>
#include <kernsel/tree/detail/saver.hpp>
#include <kernsel/tree/detail/scores.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// log2(1 + x) of each size among the node's `fields`, and each kind as it is.
class FieldFeatures {
 public:
  FieldFeatures(Loader& in, Value node) : fields_(in.fields(node, "fields")) {}

  [[nodiscard]] std::size_t size() const { return fields_.size(); }

  void compute(const std::uint64_t* key, float* inputs) const {
    for (const BoundField& field : fields_) {
      const auto value = static_cast<float>(field.read(key));
      *inputs++ = field.field->role == Role::kind ? value : std::log2(1 + std::max(value, 0.0F));
    }
  }

  void save(Saver& out, std::vector<Member>& node) const {
    node.push_back({"fields", out.fields(fields_)});
  }

 private:
  std::vector<BoundField> fields_;
};

/// Offers solutions by the scores of a network, whose output i is for solution i. `Features` turns
/// a problem into the network's inputs.
template <class Features>
class MlpNode : public Node {
 public:
  MlpNode(Loader& in, Value node)
      : features_(in, node),
        network_(in, in.map(node, "mlp"), features_.size()),
        solutions_(in.solutions(node, "solutions")),
        held_(held_among(solutions_)) {
    if (held_.size() != solutions_.size()) in.reject("'solutions' names a solution twice");
    if (network_.outputs() != solutions_.size()) {
      in.reject("'dense' has {} outputs for {} solutions", network_.outputs(), solutions_.size());
    }
  }

  bool offer(TreeSearch& search) const override {
    Network::Values values(features_.size());
    features_.compute(search.key(), values.data());
    network_.evaluate(values, std::min(widest_, search.query.options.widest_simd));
    return offer_by_score(search, solutions_, values.data(), [](std::size_t, float score) {
      return Evidence{-static_cast<double>(score), 0, Origin::model};
    });
  }

  void list(Listing& listing) const override { listing.hold(held_); }
  [[nodiscard]] std::string description() const override { return network_.description(); }

  void save(Saver& out, std::vector<Member>& fields) const override {
    features_.save(out, fields);
    fields.push_back({"solutions", out.solutions(solutions_)});
    fields.push_back({"mlp", network_.source()});
  }

 private:
  Features features_;
  Network network_;
  std::vector<const Solution*> solutions_;
  std::vector<const Solution*> held_;
  Simd widest_ = widest_simd();
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
