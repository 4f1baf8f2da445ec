#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include <kernsel/model/detail/derived_features.hpp>
#include <kernsel/model/detail/forest.hpp>
#include <kernsel/model/detail/network.hpp>
#include <kernsel/tree/detail/measured_ranges.hpp>
#include <kernsel/tree/detail/saver.hpp>
#include <kernsel/tree/detail/scores.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Offers solutions by their predicted share of the best performance: the sum of the scores of a
/// forest and a network, either of which may be absent. The network reads the first features.
class LearnedNode : public Node {
 public:
  LearnedNode(Loader& in, Value node)
      : solutions_(in.solutions(node, "solutions")),
        held_(held_among(solutions_)),
        features_(in, in.tree.problem_type, node, "features"),
        measured_(in, in.map(node, "measured")) {
    in.allow_only(node, {"type", "solutions", "features", "measured", "forest", "mlp"});
    if (!node["forest"].is_null()) {
      forest_.emplace(in, in.map(node, "forest"), features_.size());
      check_outputs(in, "forest", forest_->outputs());
    }
    if (!node["mlp"].is_null()) {
      network_inputs_ = std::min(node["mlp"]["scaler"]["mean"].size(), features_.size());
      network_.emplace(in, in.map(node, "mlp"), network_inputs_);
      check_outputs(in, "mlp", network_->outputs());
    }
    if (!forest_ && !network_) in.reject("needs a 'forest' or an 'mlp'");
    if (held_.size() != solutions_.size()) in.reject("'solutions' lists a solution twice");
  }

  bool offer(TreeSearch& search) const override {
    std::array<std::int16_t, DerivedFeatures::max_count + 1> features;
    features_.evaluate(search.key(), features.data());
    Network::Values scores(network_ ? network_inputs_ : solutions_.size());
    if (network_) {
      std::copy_n(features.begin(), network_inputs_, scores.begin());
      network_->evaluate(scores, std::min(simd_, search.query.options.widest_simd));
    } else {
      std::fill(scores.begin(), scores.end(), 0.0F);
    }
    if (forest_) forest_->add_scores(features.data(), scores.data());

    const double excess = measured_.excess(search.key());
    const float trust = excess > 1 ? static_cast<float>(1 / (1 + std::log2(excess))) : 1;
    return offer_by_score(search, solutions_, scores.data(), [&](std::size_t, float score) {
      constexpr float max_confidence = 0.99F;  // Only a measurement is certain.
      return Evidence{-score, trust * std::clamp(score, 0.0F, max_confidence), Origin::model,
                      excess > 1};
    });
  }

  void list(Listing& listing) const override { listing.hold(held_); }

  [[nodiscard]] std::string description() const override {
    std::string text = fmt::format("{} solutions, {} features", held_.size(), features_.size());
    if (forest_) text += ", " + forest_->description();
    if (network_) text += ", network " + network_->description();
    return text;
  }

  void save(Saver& out, std::vector<Member>& fields) const override {
    fields.push_back({"solutions", out.solutions(solutions_)});
    fields.push_back({"features", features_.source()});
    fields.push_back({"measured", measured_.source()});
    if (forest_) fields.push_back({"forest", forest_->stored(out.arena)});
    if (network_) fields.push_back({"mlp", network_->source()});
  }

 private:
  void check_outputs(Loader& in, std::string_view model, std::size_t outputs) const {
    if (outputs == solutions_.size()) return;
    in.reject("'{}' gives {} scores for {} solutions", model, outputs, solutions_.size());
  }

  std::vector<const Solution*> solutions_;
  std::vector<const Solution*> held_;
  DerivedFeatures features_;
  MeasuredRanges measured_;
  std::optional<Forest> forest_;
  std::optional<Network> network_;
  std::size_t network_inputs_ = 0;
  Simd simd_ = widest_simd();
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
