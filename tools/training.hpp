#pragma once

#include <filesystem>

#include <kernsel/learn/learn.hpp>

#include "store_choice.hpp"
#include "timing_files.hpp"

namespace kernsel::tool {

inline std::string timings_help() {
  return std::string(
             "TIMINGS is a results store, or a table with one row for each measurement: the "
             "problem's\n"
             "columns, then variant, time_us and optionally knob_*, fold and outcome.\n") +
         timing_files_help;
}

/// The timings and the options that `learn` and `evaluate` take.
struct Training {
  std::vector<std::string> paths;
  TimingFiles files;
  std::vector<std::string> devices;
  StoreChoice store;
  std::optional<std::int64_t> keep;
  std::string model;
  std::vector<std::string> features;
  std::int64_t seed = 0;
  std::int64_t threads = 0;
  std::string baseline;
  std::string missing;

  std::vector<Argument> arguments() {
    std::vector<Argument> result{
        {"TIMINGS", &paths, "A results store, or a timing table for each device", required},
        {"-d,--device", &devices, "The device of each table, or those to take from a store"},
        {"--keep", &keep, "Ship only the best so many solutions"},
        {"--model",
         &model,
         "Default: chosen by cross-validation",
         false,
         {detail::model_names.begin(), detail::model_names.end()}},
        {"--feature", &features, "A further input for the models, such as 'ceil(m/128)*n'"},
        {"--baseline", &baseline, "A trusted solution or engine, left only where a gain is sure"},
        {"--missing",
         &missing,
         "What a pair with no row means in a table. Default: inferred",
         false,
         {"untried", "inapplicable"}},
        {"--seed", &seed, "The same timings and seed give the same file"},
        {"--threads", &threads, "Default: one for each core"},
    };
    for (Argument& argument : files.arguments()) result.push_back(std::move(argument));
    for (Argument& argument : store.arguments()) {
      if (argument.required || argument.names == "-d,--device") continue;
      argument.help += " (for a store)";
      result.push_back(std::move(argument));
    }
    return result;
  }

  [[nodiscard]] Result<LearnOptions> options() const {
    if (keep && *keep < 1) return fail(ErrorCode::invalid_value, "--keep must be 1 or more");
    if (threads < 0) return fail(ErrorCode::invalid_value, "--threads must not be negative");
    LearnOptions result{
        keep, {}, {}, static_cast<std::uint64_t>(seed), static_cast<std::size_t>(threads)};
    for (std::size_t i = 0; i < detail::model_names.size(); ++i) {
      if (model == detail::model_names[i]) result.model = static_cast<Model>(i);
    }
    result.baseline = baseline;
    // Lists are split at commas, also at the one in `min(m, n)`.
    std::ptrdiff_t open = 0;
    for (const std::string& piece : features) {
      if (open > 0) {
        result.features.back() += "," + piece;
      } else {
        result.features.push_back(piece);
      }
      open +=
          std::count(piece.begin(), piece.end(), '(') - std::count(piece.begin(), piece.end(), ')');
    }
    return result;
  }

  [[nodiscard]] Result<std::vector<TimingTable>> tables() const {
    const bool has_store = std::any_of(paths.begin(), paths.end(), is_results_store);
    if (has_store && paths.size() > 1) {
      return fail(ErrorCode::invalid_value,
                  "give one results store: 'kernsel results' merges them");
    }
    return has_store ? store_tables() : file_tables();
  }

  [[nodiscard]] Result<TimingTable> one_table(std::string_view needed_by) const {
    KERNSEL_ASSIGN(std::vector<TimingTable> all, tables());
    if (all.size() == 1) return std::move(all.front());
    std::vector<std::string> names;
    names.reserve(all.size());
    for (const TimingTable& table : all) names.push_back(table.device.name());
    return fail(ErrorCode::invalid_value, "{} takes one --device, and there are {}", needed_by,
                detail::join(names, ", "));
  }

  /// A shortage of rows is reported at the table's last line.
  [[nodiscard]] Failure failure(const Error& error) const {
    const std::string& path = paths.front();
    if (paths.size() > 1) return fail(error);
    const bool is_short = error.message().find("too few rows") != std::string_view::npos;
    std::error_code ignored;
    if (!is_short || is_results_store(path) || !std::filesystem::is_regular_file(path, ignored)) {
      return fail(error.at(path));
    }
    Result<detail::LineReader> lines = detail::LineReader::open(path);
    std::size_t last = 0;
    while (lines && lines->next().value_or(false)) last = lines->number();
    return fail(error.at(lines ? lines->place(last) : path));
  }

 private:
  [[nodiscard]] Result<std::vector<TimingTable>> file_tables() const {
    if (devices.size() != paths.size() && (paths.size() > 1 || !devices.empty())) {
      return fail(ErrorCode::invalid_value, "give one --device for each table: there are {} for {}",
                  devices.size(), paths.size());
    }
    if (!store.schema.empty() || !store.cache_mode.empty() || !store.fields.empty() ||
        !store.engines.empty()) {
      return fail(ErrorCode::invalid_value,
                  "--problem, --cache, --fields and --engine are for a store");
    }
    std::vector<TimingTable> result;
    for (std::size_t i = 0; i < paths.size(); ++i) {
      KERNSEL_ASSIGN(TimingTable table,
                     i == 0 ? files.read(paths[i]) : files.read(paths[i], result[0].schema));
      if (!devices.empty()) {
        KERNSEL_ASSIGN(table.device, named_device(devices[i]));
      }
      if (!missing.empty())
        table.missing = missing == "untried" ? Missing::untried : Missing::inapplicable;
      result.push_back(std::move(table));
    }
    return result;
  }

  [[nodiscard]] Result<std::vector<TimingTable>> store_tables() const {
    if (files.has_flags() || !missing.empty()) {
      return fail(
          ErrorCode::invalid_value,
          "a results store knows its columns: leave out --kind and the other flags for tables");
    }
    StoreChoice choice = store;
    choice.path = paths.front();
    KERNSEL_ASSIGN(const ResultsStore opened, choice.open());
    std::vector<ResultsScope> scopes;
    for (const std::string& device : devices.empty() ? std::vector<std::string>(1) : devices) {
      choice.device = device;
      KERNSEL_ASSIGN(const std::vector<ResultsScope> chosen, choice.scopes(opened));
      scopes.insert(scopes.end(), chosen.begin(), chosen.end());
    }
    Result<std::vector<TimingTable>> result = detail::learning::tables_by_device(opened, scopes);
    return result ? result : failure(result.error());
  }
};

}  // namespace kernsel::tool
