#include <algorithm>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include <kernsel/dispatch/detail/configuration.hpp>
#include <kernsel/formats/detail/json_text.hpp>
#include <kernsel/formats/override_file.hpp>
#include <kernsel/policy/info.hpp>

#include "command.hpp"
#include "output.hpp"

namespace kernsel::tool {
namespace {

struct PolicyReport {
  std::vector<PolicyInfo> policies;
  std::vector<RejectedPlugin> rejected;
  std::string overrides_path;
  Overrides overrides;
  std::vector<std::string> warnings;

  [[nodiscard]] std::size_t count_rules(bool forbids) const {
    return static_cast<std::size_t>(
        std::count_if(overrides.rules.begin(), overrides.rules.end(),
                      [&](const OverrideRule& rule) { return rule.forbids == forbids; }));
  }
};

Result<PolicyReport> gather(const std::vector<std::string>& plugins, const std::string& overrides) {
  PolicyReport report;
  DispatchOptions options;
  options.logger = [&](Severity, std::string_view text) { report.warnings.emplace_back(text); };
  options = with_environment(std::move(options));
  for (const std::string& path : plugins) {
    if (!std::filesystem::exists(path)) return fail(ErrorCode::io, "{} does not exist", path);
    options.plugins.paths.push_back(std::filesystem::absolute(path));
  }
  // Rejections are reported from the chain, in a list of their own.
  options.logger = nullptr;
  const PolicyChain chain =
      detail::first_chain(options, detail::Catalog<>({}, {}), std::make_shared<detail::Pins<>>());
  KERNSEL_ASSIGN(report.policies, get_loaded_heuristic_policy_infos(chain));
  std::stable_sort(report.policies.begin(), report.policies.end(),
                   [](const auto& a, const auto& b) {
                     return a.place.value_or(SIZE_MAX) < b.place.value_or(SIZE_MAX);
                   });
  report.rejected = chain.rejected_plugins();
  report.warnings.insert(report.warnings.end(), chain.faults().begin(), chain.faults().end());

  report.overrides_path = overrides.empty() ? options.overrides_path : overrides;
  if (!report.overrides_path.empty()) {
    KERNSEL_ASSIGN(report.overrides, read_overrides(report.overrides_path));
    const std::vector<std::string>& faults = report.overrides.warnings;
    report.warnings.insert(report.warnings.end(), faults.begin(), faults.end());
  }
  return report;
}

void print_json(const PolicyReport& report) {
  using Json = nlohmann::ordered_json;
  Json all = {{"policies", Json::array()}, {"rejected", Json::array()}};
  for (const PolicyInfo& info : report.policies) {
    all["policies"].push_back({{"id", info.id},
                               {"name", info.name},
                               {"plugin_name", info.plugin_name},
                               {"plugin_version", info.plugin_version},
                               {"api_version", info.api_version},
                               {"source", info.source},
                               {"place", info.place ? Json(*info.place + 1) : Json()}});
  }
  for (const RejectedPlugin& plugin : report.rejected) {
    all["rejected"].push_back({{"path", plugin.path}, {"reason", plugin.reason}});
  }
  if (!report.overrides_path.empty()) {
    all["overrides"] = {{"path", report.overrides_path},
                        {"preferring", report.count_rules(false)},
                        {"forbidding", report.count_rules(true)}};
  }
  all["warnings"] = report.warnings;
  fmt::print("{}\n", detail::json_text(all));
}

void print_table(const PolicyReport& report) {
  std::vector<std::vector<std::string>> rows{
      {"place", "policy", "id", "plugin", "version", "API", "source"}};
  for (const PolicyInfo& info : report.policies) {
    rows.push_back({info.place ? std::to_string(*info.place + 1) : "-", info.name,
                    std::to_string(info.id), info.plugin_name, info.plugin_version,
                    info.api_version, info.source});
  }
  std::vector<std::size_t> widths(rows.front().size() - 1);
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i)
      fmt::print("{:{}}  ", printable(row[i]), widths[i]);
    fmt::print("{}\n", printable(row.back()));
  }
  for (const RejectedPlugin& plugin : report.rejected) {
    fmt::print("rejected: {}: {}\n", printable(plugin.path), printable(plugin.reason));
  }
  if (!report.overrides_path.empty()) {
    fmt::print("overrides: {} has {} preferring and {} forbidding rules\n", report.overrides_path,
               report.count_rules(false), report.count_rules(true));
  }
  for (const std::string& warning : report.warnings)
    fmt::print("warning: {}\n", printable(warning));
}

}  // namespace

Command policies_command() {
  struct Options {
    std::vector<std::string> plugins;
    std::string overrides;
    std::string format = "table";
  };
  const auto options = std::make_shared<Options>();
  return {"policies",
          "List the policies in their order, and say why any plugin is rejected",
          "It shows what a program would load under the present KERNSEL_POLICY_ORDER,\n"
          "KERNSEL_PLUGIN_PATH and KERNSEL_OVERRIDES. A policy with no place is loaded, and is\n"
          "asked only once the order names it. A rejected plugin or a bad rule is no failure.\n\n"
          "Examples:\n"
          "  kernsel policies --plugin build/libmy_policy.so\n"
          "  KERNSEL_PLUGIN_PATH=/opt/policies kernsel policies --format json\n"
          "  kernsel policies --overrides pins.json",
          {{"--plugin", &options->plugins, "A further plugin, or a folder of them"},
           {"--overrides", &options->overrides, "An override file to check"},
           {"--format", &options->format, "How to print", false, {"table", "json"}}},
          [options]() -> Status {
            KERNSEL_ASSIGN(const PolicyReport report, gather(options->plugins, options->overrides));
            (options->format == "json" ? print_json : print_table)(report);
            return {};
          }};
}

}  // namespace kernsel::tool
