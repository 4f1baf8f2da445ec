#pragma once

#include <string>
#include <vector>

#include <kernsel/core/ban.hpp>
#include <kernsel/core/device.hpp>
#include <kernsel/learn/options.hpp>
#include <kernsel/learn/quality.hpp>
#include <kernsel/learn/suspect.hpp>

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
  std::vector<ModelTrial> trials;  ///< The chosen one first. None if the problems are too few.
  std::vector<Suspect> suspects;
  std::size_t held_out = 0;  ///< Problems that the trials were scored on.
  /// Those whose pick was never timed. They count in the trials as the slowest, and not at all in
  /// `timed_picks`, so the truth lies between the two.
  std::size_t untimed = 0;
  Quality timed_picks = {};
  Quality single_best = {};  ///< The same order of solutions for every problem.
  std::vector<Ban> bans = {};
  std::vector<std::string> warnings = {};

  /// A few lines for people, which end with a verdict.
  [[nodiscard]] KERNSEL_DETAIL_INLINE std::string text() const;
};

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/learn/detail/report_body.hpp>
#endif
