#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <kernsel/core/ban.hpp>
#include <kernsel/core/device.hpp>
#include <kernsel/core/schema.hpp>
#include <kernsel/knobs/setting.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// What became of a solution on a problem.
enum class Outcome : std::uint8_t {
  timed,
  dropped,  ///< Too slow to measure further: its time is rough, but it is no winner.
  failed,   ///< It did not build, did not run, or gave a wrong result.
  inadmissible,
};

/// What it means that a table has no entry for a pair of problem and solution.
enum class Missing : std::uint8_t {
  unknown,  ///< As in a file. Gaps that are few, or that lie in regions, are taken for the last.
  untried,  ///< As in a results store.
  inapplicable,  ///< Every solution that applies was timed.
};

/// The times of solutions on problems, on one device: what the tuner gives and `learn` takes.
struct TimingTable {
  struct Entry {
    std::uint32_t problem = 0;   ///< A position in `problems`.
    std::uint32_t solution = 0;  ///< A position in `solutions`.
    double time_us = 0;          ///< Positive and finite if timed or dropped, and otherwise 0.
    Outcome outcome = Outcome::timed;
    bool checked = true;  ///< False if its output was not compared in full with a reference's.
    bool won = false;     ///< The tuner chose it, by its final or by the user's ranking.
    std::uint64_t workspace = 0;
  };

  Schema schema;
  Device device;  ///< With no architecture when the source does not say.
  std::vector<AnyProblem> problems;
  std::vector<std::uint32_t> folds;  ///< For cross-validation: one for each problem, or none.
  std::vector<std::string> solutions;
  std::vector<Entry> entries;  ///< At most one for each pair of problem and solution.
  std::vector<std::uint32_t> engine_versions = {};  ///< One for each solution, or none.
  /// The knobs of each solution, or none. Without them, knobs are read from names such as
  /// `tiled[tile_m=64]`.
  std::vector<Setting> settings = {};
  Missing missing = Missing::unknown;
  std::vector<Ban> bans = {};
};

KERNSEL_DETAIL_END_NAMESPACE
