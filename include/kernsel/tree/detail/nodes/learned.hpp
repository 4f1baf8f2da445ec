#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include <kernsel/model/detail/derived_features.hpp>
#include <kernsel/model/detail/forest.hpp>
#include <kernsel/model/detail/network.hpp>
#include <kernsel/model/detail/wave_terms.hpp>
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
    in.allow_only(node, {"type", "solutions", "features", "measured", "forest", "mlp", "least",
                         "greatest", "waves", "baseline"});
    if (!node["least"].is_null()) load_ranges(in, node);
    if (!node["baseline"].is_null()) baseline_ = in.solution(node["baseline"]);
    if (baseline_ != nullptr && !std::binary_search(held_.begin(), held_.end(), baseline_))
      in.reject("'baseline' is not among 'solutions'");
    if (!node["waves"].is_null()) {
      stored_waves_ = in.map(node, "waves");
      waves_.emplace(in, stored_waves_, in.fields(stored_waves_, "fields"), solutions_.size());
      if (node["mlp"].is_null()) in.reject("'waves' needs an 'mlp'");
    }
    if (!node["forest"].is_null()) {
      forest_.emplace(in, in.map(node, "forest"), features_.size());
      check_outputs(in, "forest", forest_->outputs(), 1);
    }
    if (!node["mlp"].is_null()) {
      network_inputs_ = std::min(node["mlp"]["scaler"]["mean"].size(), features_.size());
      network_.emplace(in, in.map(node, "mlp"), network_inputs_);
      check_outputs(in, "mlp", network_->outputs(), waves_ ? 1 + WaveTerms::count : 1);
    }
    if (!forest_ && !network_) in.reject("needs a 'forest' or an 'mlp'");
    if (held_.size() != solutions_.size()) in.reject("'solutions' lists a solution twice");
  }

  bool offer(TreeSearch& search) const override {
    // Far from any measurement, nothing is sure to beat the baseline.
    constexpr double far_outside = 2;
    const double excess = measured_.excess(search.key());
    if (baseline_ != nullptr && excess > far_outside &&
        search.offer(*baseline_, {-1, 0, Origin::model, true}))
      return true;

    std::array<std::int16_t, DerivedFeatures::max_count + 1> features;
    features_.evaluate(search.key(), features.data());
    for (std::size_t i = 0; i < least_.size(); ++i)
      features[i] = std::min(std::max(features[i], least_[i]), greatest_[i]);
    Network::Values scores(network_ ? network_inputs_ : solutions_.size());
    if (network_) {
      std::copy_n(features.begin(), network_inputs_, scores.begin());
      network_->evaluate(scores, std::min(simd_, search.query.options.widest_simd));
    } else {
      std::fill(scores.begin(), scores.end(), 0.0F);
    }
    if (forest_) forest_->add_scores(features.data(), scores.data());
    if (waves_) waves_->add_to(search.key(), scores.data());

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
    if (waves_) fields.push_back({"waves", stored_waves_});
    if (baseline_ != nullptr) fields.push_back({"baseline", out.solution(*baseline_)});
    if (least_.empty()) return;
    fields.push_back({"least", out.arena.array<std::int64_t>(
                                   std::vector<std::int64_t>(least_.begin(), least_.end()))});
    fields.push_back({"greatest", out.arena.array<std::int64_t>(std::vector<std::int64_t>(
                                      greatest_.begin(), greatest_.end()))});
  }

 private:
  void check_outputs(Loader& in, std::string_view model, std::size_t outputs,
                     std::size_t each) const {
    if (outputs == each * solutions_.size()) return;
    in.reject("'{}' gives {} scores for {} solutions", model, outputs, solutions_.size());
  }

  /// Features are held to these ranges, so a size beyond those measured is treated as the nearest.
  void load_ranges(Loader& in, Value node) {
    for (auto [key, bounds] : {std::pair("least", &least_), std::pair("greatest", &greatest_)}) {
      for (const std::int64_t bound : in.array<std::int64_t>(node, key)) {
        bounds->push_back(
            static_cast<std::int16_t>(std::clamp<std::int64_t>(bound, INT16_MIN, INT16_MAX)));
      }
      if (bounds->size() != features_.size()) in.reject("'{}' needs a value for each feature", key);
    }
  }

  std::vector<const Solution*> solutions_;
  std::vector<const Solution*> held_;
  DerivedFeatures features_;
  MeasuredRanges measured_;
  std::optional<Forest> forest_;
  std::optional<Network> network_;
  std::size_t network_inputs_ = 0;
  std::vector<std::int16_t> least_;
  std::vector<std::int16_t> greatest_;
  std::optional<WaveTerms> waves_;
  Value stored_waves_;
  const Solution* baseline_ = nullptr;
  Simd simd_ = widest_simd();
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
