#pragma once

#include <array>
#include <cstdlib>
#include <string>
#include <vector>

#include <kernsel/core/detail/on_use.hpp>
#include <kernsel/dispatch/environment.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The one place where kernsel reads the environment. A privileged process sees none of it.
KERNSEL_DETAIL_ON_USE
class Environment {
 public:
  explicit Environment(const Logger& logger) : logger_(logger) {}

  static std::string_view text(const char* name) {
    const char* const value = secure_getenv(name);
    return value != nullptr ? trimmed(value) : std::string_view();
  }

  [[nodiscard]] std::vector<std::string> list(const char* name, char separator = ',') const {
    std::vector<std::string> items;
    for (const std::string_view item : split(text(name), separator)) {
      if (!trimmed(item).empty()) items.emplace_back(trimmed(item));
    }
    if (items.empty() && !text(name).empty()) ignore(name, "it names nothing");
    return items;
  }

  void read(const char* name, bool& target) const {
    constexpr std::array<std::string_view, 12> words{"0",       "1",      "false",    "true",
                                                     "off",     "on",     "no",       "yes",
                                                     "disable", "enable", "disabled", "enabled"};
    const std::string value = lowercase(text(name));
    if (value.empty()) return;
    const auto* const word = std::find(words.begin(), words.end(), value);
    if (word == words.end()) return ignore(name, "it must be 0 or 1");
    target = (word - words.begin()) % 2 == 1;
  }

  void read(const char* name, std::chrono::milliseconds& target) const {
    if (text(name).empty()) return;
    const auto count = parse_integer(text(name));
    if (!count || *count < 0) return ignore(name, "it must be a whole number of milliseconds");
    target = std::chrono::milliseconds(*count);
  }

  void read(const char* name, float& target) const {
    if (text(name).empty()) return;
    const KnobValue value = KnobValue::parse(text(name), KnobType::floating);
    const auto share = value.as<float>();
    if (value.type() != KnobType::floating || !(share >= 0 && share <= 1))
      return ignore(name, "it must be a number from 0 to 1");
    target = share;
  }

 private:
  void ignore(const char* name, std::string_view cause) const {
    log(logger_, Severity::warning, fmt::format("{}='{}' is ignored: {}", name, text(name), cause));
  }

  const Logger& logger_;
};

}  // namespace detail

KERNSEL_DETAIL_DEFERRED_BODY
DispatchOptions with_environment(DispatchOptions options) {
  const detail::Environment<> environment(options.logger);
  if (auto order = environment.list("KERNSEL_POLICY_ORDER"); !order.empty()) {
    options.policy_order = std::move(order);
  }
  if (auto order = environment.list("KERNSEL_ENGINE_ORDER"); !order.empty()) {
    options.engine_order = std::move(order);
  }
  for (std::string& engine : environment.list("KERNSEL_EXCLUDE_ENGINES")) {
    options.excluded_engines.push_back(std::move(engine));
  }
  if (auto paths = environment.list("KERNSEL_PLUGIN_PATH", ':'); !paths.empty()) {
    options.plugins.standard_paths = std::move(paths);
  }
  if (const std::string_view path = detail::Environment<>::text("KERNSEL_OVERRIDES");
      !path.empty()) {
    options.overrides_path = path;
  }
  environment.read("KERNSEL_USE_RESULTS", options.use_results);
  environment.read("KERNSEL_RECORD_MISSES", options.record_misses);
  environment.read("KERNSEL_TUNE_ON_MISS", options.tune_on_miss);
  environment.read("KERNSEL_TUNE_BELOW_CONFIDENCE", options.tune_below_confidence);
  environment.read("KERNSEL_FROZEN", options.frozen);
  environment.read("KERNSEL_DETERMINISTIC", options.limits.deterministic_only);
  environment.read("KERNSEL_TUNING_BUDGET_MS", options.tuning_budget);
  environment.read("KERNSEL_TUNING_BUDGET_PER_MISS_MS", options.tuning_budget_per_miss);
  options.read_environment = false;
  return options;
}

KERNSEL_DETAIL_END_NAMESPACE
