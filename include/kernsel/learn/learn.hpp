#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <type_traits>
#include <vector>

#include <kernsel/learn/detail/choose_model.hpp>
#include <kernsel/learn/detail/store_tables.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

template <class Problem>
struct Learned {
  Library<Problem> library;
  std::vector<LearnReport> reports;  ///< One for each device.
};

namespace detail::learning {

inline constexpr std::size_t fewest_problems = 4;

inline Status check_options(const Schema& schema, const LearnOptions& options) {
  constexpr std::size_t max_formulas = 32;
  if (options.keep == std::size_t{0})
    return fail(ErrorCode::invalid_value, "keep must be 1 or more");
  if (options.features.size() > max_formulas) {
    return fail(ErrorCode::invalid_value, "there are {} features of your own, and may be {}",
                options.features.size(), max_formulas);
  }
  for (const std::string& formula : options.features) {
    KERNSEL_TRY(Formula::parse(formula, any_problem_type(schema)));
  }
  return {};
}

inline Status check_enough(const Samples& samples, const LearnOptions& options) {
  if (samples.rows.size() >= fewest_problems || options.model == Model::nearest) return {};
  return fail(ErrorCode::invalid_value,
              "too few rows: learning needs times for {} problems, and there are {} (the model "
              "'nearest' takes any number)",
              fewest_problems, samples.rows.size());
}

struct LearnedTree {
  std::vector<SolutionSpec> solutions;
  NodeSpec root;
  std::vector<LearnReport> reports;
};

inline Result<LearnedDevice> learn_table(const TimingTable& table, const LearnOptions& options) {
  KERNSEL_ASSIGN(Samples samples, samples_of(table));
  KERNSEL_TRY(check_options(table.schema, options));
  KERNSEL_TRY(check_enough(samples, options));
  return learn_device(std::move(samples), options);
}

/// Lets a dispatcher skip a solution whose engine has changed since it was measured. A solution
/// that the devices measured at different versions is tied to none.
inline void record_engine_versions(Span<TimingTable> tables, std::vector<SolutionSpec>& solutions) {
  std::map<std::string_view, std::uint32_t> versions;
  for (const TimingTable& table : tables) {
    for (std::size_t i = 0; i < std::min(table.solutions.size(), table.engine_versions.size());
         ++i) {
      const std::uint32_t version = table.engine_versions[i];
      std::uint32_t& recorded = versions.emplace(table.solutions[i], version).first->second;
      if (recorded != version) recorded = 0;
    }
  }
  for (SolutionSpec& solution : solutions) solution.engine_version = versions[solution.name];
}

inline Result<LearnedTree> learn_tree(Span<TimingTable> tables, const LearnOptions& options) {
  if (tables.empty()) return fail(ErrorCode::invalid_value, "there are no timings to learn from");
  std::set<std::string> devices;
  for (const TimingTable& table : tables) {
    if (!(table.schema == tables[0].schema)) {
      return fail(ErrorCode::invalid_value, "the tables are for different types of problem");
    }
    if (const std::string device = device_condition_of(table.device).text();
        !devices.insert(device).second) {
      return fail(ErrorCode::invalid_value, "two tables are for {}", device);
    }
  }
  LearnedTree tree;
  std::vector<nodes::HardwareRow> rows;
  std::vector<std::string> names;
  for (const TimingTable& table : tables) {
    Result<LearnedDevice> learned = learn_table(table, options);
    if (!learned) {
      return fail(tables.size() == 1 ? learned.error() : learned.error().at(table.device.name()));
    }
    learned->report.device = table.device;
    names.insert(names.end(), learned->report.kept.begin(), learned->report.kept.end());
    rows.push_back({device_condition_of(table.device), std::move(learned->root)});
    tree.reports.push_back(std::move(learned->report));
  }
  tree.solutions = solution_specs(std::move(names));
  record_engine_versions(tables, tree.solutions);
  tree.root = nodes::hardware(std::move(rows));
  return tree;
}

}  // namespace detail::learning

/// Like `learn`, and also says which model won and by how much.
template <class Problem = AnyProblem, class Source>
Result<Learned<Problem>> learn_and_report(const Source& source, const LearnOptions& options = {}) {
  if constexpr (std::is_same_v<Source, TimingTable>) {
    return learn_and_report<Problem>(Span<TimingTable>(&source, 1), options);
  } else if constexpr (std::is_convertible_v<Source, Span<TimingTable>>) {
    const Span<TimingTable> tables = source;
    KERNSEL_ASSIGN(auto tree, detail::learning::learn_tree(tables, options));
    KERNSEL_ASSIGN(auto library,
                   build_library<Problem>(tables[0].schema, tree.solutions, tree.root));
    return Learned<Problem>{std::move(library), std::move(tree.reports)};
  } else {
    KERNSEL_ASSIGN(const auto tables, detail::learning::tables_for<Problem>(source));
    return learn_and_report<Problem>(tables, options);
  }
}

/// A library that gives each measured problem its fastest solutions and asks a model for every
/// other. The source is a ResultsStore, a TimingTable, or a vector with a table for each device.
/// The same source and seed give the same library.
template <class Problem = AnyProblem, class Source>
Result<Library<Problem>> learn(const Source& source, const LearnOptions& options = {}) {
  KERNSEL_ASSIGN(Learned<Problem> learned, learn_and_report<Problem>(source, options));
  return std::move(learned.library);
}

KERNSEL_DETAIL_END_NAMESPACE
