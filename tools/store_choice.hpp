#pragma once

#include <filesystem>
#include <fstream>

#include <kernsel/core/named_device.hpp>
#include <kernsel/results/results_store.hpp>

#include "command.hpp"
#include "output.hpp"

namespace kernsel::tool {

inline constexpr const char* no_locks_help =
    "For a shared file system, once nothing else is writing the stores";

inline bool same_file(const std::string& a, const std::string& b) {
  std::error_code missing;
  return std::filesystem::equivalent(a, b, missing);
}

/// Empty for a pipe, which can be read only once.
inline std::string first_bytes(const std::string& path) {
  std::error_code missing;
  std::string bytes(16, '\0');
  if (!std::filesystem::is_regular_file(path, missing)) return {};
  std::ifstream(path, std::ios::binary).read(bytes.data(), 16);
  return bytes;
}

inline bool is_results_store(const std::string& path) {
  return detail::starts_with(first_bytes(path), "SQLite format 3");
}

inline std::string scope_text(const ResultsScope& scope) {
  return fmt::format("{} on {}, {} cache", scope.schema.name, scope.device.name(),
                     name_of(scope.cache_mode));
}

inline std::string scopes_text(const std::vector<ResultsScope>& scopes) {
  std::string text;
  for (const ResultsScope& scope : scopes) {
    text += fmt::format("\n  {} ({})", scope_text(scope), detail::join(scope.schema.names(), ", "));
  }
  return text;
}

/// A store, and which of its scopes are wanted.
struct StoreChoice {
  std::string path;
  std::string schema;
  std::string device;
  std::string cache_mode;
  std::vector<std::string> fields;
  std::vector<std::string> engines;
  bool no_locks = false;

  std::vector<Argument> arguments() {
    return {
        {"STORE", &path, "A results store", required},
        {"--problem", &schema, "Only this problem type, such as gemm"},
        {"-d,--device", &device, "Only this device, such as mi300x or gfx90a:104"},
        {"--cache", &cache_mode, "Only this cache mode", false, {"cold", "warm"}},
        {"--fields", &fields, "Only the problem type with just these fields, if it has changed"},
        {"--engine", &engines,
         "Only these engines, as NAME or NAME=VERSION; by default each at its last version"},
        {"--no-locks", &no_locks, no_locks_help}};
  }

  [[nodiscard]] Result<ResultsStore> open(bool read_only = true) const {
    // A store that is opened for writing would be created.
    if (!read_only) KERNSEL_TRY(ResultsStore::open(path, {true, !no_locks}));
    KERNSEL_ASSIGN(ResultsStore store, ResultsStore::open(path, {read_only, !no_locks}));
    for (const std::string& warning : store.warnings()) say(warning);
    return store;
  }

  [[nodiscard]] Result<std::vector<ResultsScope>> scopes(const ResultsStore& store) const {
    KERNSEL_ASSIGN(const auto all, store.scopes());
    std::vector<ResultsScope> chosen;
    for (ResultsScope scope : all) {
      KERNSEL_ASSIGN(const bool on_device, matches(scope.device));
      const std::vector<std::string> names = scope.schema.names();
      if (!on_device || (!schema.empty() && schema != scope.schema.name) ||
          (!cache_mode.empty() && cache_mode != name_of(scope.cache_mode)) ||
          (!fields.empty() &&
           !std::is_permutation(fields.begin(), fields.end(), names.begin(), names.end()))) {
        continue;
      }
      if (!engines.empty()) KERNSEL_TRY(keep_engines(scope));
      if (!scope.engines.empty()) chosen.push_back(std::move(scope));
    }
    if (!chosen.empty() || all.empty()) return chosen;
    return fail(ErrorCode::not_found, "{}: nothing matches the options; it holds{}", path,
                scopes_text(all));
  }

 private:
  /// What the name leaves out, such as the chip id, may be anything.
  [[nodiscard]] Result<bool> matches(const Device& stored) const {
    if (device.empty() || device == stored.name()) return true;
    KERNSEL_ASSIGN(const Device wanted, named_device(device));
    return wanted.architecture == stored.architecture &&
           (wanted.cu_count == 0 || wanted.cu_count == stored.cu_count) &&
           detail::chips_agree(wanted.chip_id, stored.chip_id);
  }

  Status keep_engines(ResultsScope& scope) const {
    const auto stored = std::exchange(scope.engines, {});
    for (const std::string& engine : engines) {
      const std::size_t equals = engine.find('=');
      std::optional<std::int64_t> version;
      if (equals != std::string::npos) {
        version = detail::parse_integer(std::string_view(engine).substr(equals + 1));
        if (!version || *version != static_cast<std::uint32_t>(*version)) {
          return fail(ErrorCode::invalid_value,
                      "--engine {}: a version is a whole number, such as 2", engine);
        }
      }
      const auto found = stored.find(engine.substr(0, equals));
      if (found == stored.end()) continue;
      scope.engines[found->first] = static_cast<std::uint32_t>(version.value_or(found->second));
    }
    return {};
  }
};

}  // namespace kernsel::tool
