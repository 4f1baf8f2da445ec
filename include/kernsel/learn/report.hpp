#pragma once

#include <string>
#include <vector>

#include <kernsel/core/device.hpp>
#include <kernsel/learn/options.hpp>
#include <kernsel/learn/quality.hpp>
#include <kernsel/learn/suspects.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// How one model did in cross-validation.
struct ModelTrial {
  Model model = Model::forest;
  Quality quality;
};

/// What was learned for one device, and why.
struct LearnReport {
  Device device;
  std::size_t problems = 0;
  std::size_t solutions = 0;
  std::vector<std::string> kept;  ///< Best overall first.
  Model model = Model::forest;
  std::size_t folds = 0;
  std::vector<ModelTrial> trials;  ///< The chosen one first. None if there was nothing to choose.
  std::vector<Suspect> suspects;

  /// A few lines for people.
  [[nodiscard]] std::string text() const {
    std::string result = device.architecture.empty() ? "" : device.name() + ": ";
    result +=
        fmt::format("{} problems, {} of {} solutions kept\n", problems, kept.size(), solutions);
    if (!suspects.empty()) {
      result += fmt::format("suspect times, which the model ignores: {}\n", suspects.size());
    }
    if (trials.size() < 2) return result + fmt::format("model: {}\n", name_of(model));
    const double lead = trials[0].quality.geometric_mean / trials[1].quality.geometric_mean - 1;
    result +=
        fmt::format("model: {}, {:.2f}% {} {} in {}-fold cross-validation{}\n", name_of(model),
                    100 * std::abs(lead), lead < 0 ? "behind" : "ahead of",
                    name_of(trials[1].model), folds, lead < 0 ? ", which is within the noise" : "");
    result += detail::quality_heading();
    for (const ModelTrial& trial : trials)
      result += detail::quality_line(name_of(trial.model), trial.quality);
    return result;
  }
};

KERNSEL_DETAIL_END_NAMESPACE
