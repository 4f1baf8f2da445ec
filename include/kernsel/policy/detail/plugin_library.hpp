#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <dlfcn.h>

#include <kernsel/core/detail/on_use.hpp>
#include <kernsel/core/log.hpp>
#include <kernsel/policy/policy.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// One loaded plugin and its context. Its policies keep it alive.
KERNSEL_DETAIL_ON_USE
class PluginLibrary {
 public:
  static constexpr std::size_t max_policies = 1024;
  static constexpr std::size_t max_candidates = 256;

  /// The plugin's policies, or why it is rejected. `taken` holds the policies loaded so far.
  static Result<std::vector<Policy>> load(const std::string& path, const std::vector<Policy>& taken,
                                          const Logger& logger) {
    const auto plugin = std::make_shared<PluginLibrary>(path, logger);
    KERNSEL_ASSIGN(const PolicyInfo module, plugin->open());
    KERNSEL_ASSIGN(const std::vector<kernsel_named> listed, plugin->list_policies());
    std::vector<Policy> policies;
    for (const kernsel_named& named : listed) {
      KERNSEL_TRY(check_policy(named, policies, taken));
      PolicyInfo info = module;
      info.id = named.id;
      info.name = named.name;
      policies.push_back({std::move(info), [plugin, id = named.id](const PolicyQuery& query) {
                            return plugin->rank(id, query);
                          }});
    }
    KERNSEL_TRY(plugin->create_context());
    return policies;
  }

  PluginLibrary(std::string path, Logger logger)
      : path_(std::move(path)), logger_(std::move(logger)) {}
  PluginLibrary(const PluginLibrary&) = delete;
  PluginLibrary& operator=(const PluginLibrary&) = delete;

  ~PluginLibrary() {
    if (context_ != nullptr) {
      if (const Status destroyed = call("destroy", destroy_, context_); !destroyed) {
        log(logger_, Severity::warning, destroyed.error().at(path_).message());
      }
    }
    if (library_ != nullptr) dlclose(library_);
  }

 private:
  static std::string text_or_empty(const char* text) { return text != nullptr ? text : ""; }

  template <class Function>
  Status find(const char* name, Function*& function) const {
    function = reinterpret_cast<Function*>(dlsym(library_, name));
    if (function != nullptr) return {};
    return fail(ErrorCode::plugin, "the symbol {} is missing", name);
  }

  [[nodiscard]] Failure failure(const char* step, kernsel_status status) const {
    const std::string cause = text_or_empty(last_error_());
    return fail(ErrorCode::plugin, "kernsel_plugin_{} failed with {}{}{}", step,
                status_text(status), cause.empty() ? "" : ": ", cause);
  }

  template <class Function, class... Arguments>
  Status call(const char* step, Function* function, Arguments... arguments) const {
    return catching([&]() -> Status {
      const kernsel_status status = function(arguments...);
      return status == KERNSEL_OK ? Status() : failure(step, status);
    });
  }

  Result<PolicyInfo> open() {
    library_ = dlopen(path_.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library_ == nullptr) {
      return fail(ErrorCode::plugin, "it cannot be loaded: {}", text_or_empty(dlerror()));
    }
    KERNSEL_ASSIGN(const std::string api_version, check_version());
    decltype(kernsel_plugin_get_info)* get_info = nullptr;
    KERNSEL_TRY(find("kernsel_plugin_last_error", last_error_));
    KERNSEL_TRY(find("kernsel_plugin_get_info", get_info));
    KERNSEL_TRY(find("kernsel_plugin_get_policies", get_policies_));
    KERNSEL_TRY(find("kernsel_plugin_create", create_));
    KERNSEL_TRY(find("kernsel_plugin_destroy", destroy_));
    KERNSEL_TRY(find("kernsel_plugin_rank", rank_));

    kernsel_plugin_info info{};
    KERNSEL_TRY(call("get_info", get_info, &info));
    if (info.type != KERNSEL_PLUGIN_TYPE_POLICY) {
      return fail(ErrorCode::plugin, "its type is {}, and that of a policy plugin is {}", info.type,
                  KERNSEL_PLUGIN_TYPE_POLICY);
    }
    if (text_or_empty(info.name).empty()) return fail(ErrorCode::plugin, "its name is empty");
    return PolicyInfo{-1, "", info.name, text_or_empty(info.version), api_version, path_};
  }

  Result<std::string> check_version() const {
    decltype(kernsel_plugin_api_version)* get_version = nullptr;
    KERNSEL_TRY(find("kernsel_plugin_api_version", get_version));
    KERNSEL_ASSIGN(const std::uint32_t version,
                   catching([&]() -> Result<std::uint32_t> { return get_version(); }));
    if (version >> 16U != KERNSEL_PLUGIN_API_MAJOR || version > KERNSEL_PLUGIN_API_VERSION) {
      return fail(ErrorCode::plugin, "it was built for API version {}, and this kernsel has {}",
                  api_version_text(version), api_version_text(KERNSEL_PLUGIN_API_VERSION));
    }
    return api_version_text(version);
  }

  Result<std::vector<kernsel_named>> list_policies() const {
    std::size_t count = 0;
    KERNSEL_TRY(call("get_policies", get_policies_, nullptr, std::size_t{0}, &count));
    if (count == 0) return fail(ErrorCode::plugin, "it has no policies");
    if (count > max_policies) {
      return fail(ErrorCode::plugin, "it has {} policies, and the limit is {}", count,
                  max_policies);
    }
    std::vector<kernsel_named> listed(count);
    KERNSEL_TRY(call("get_policies", get_policies_, listed.data(), listed.size(), &count));
    if (count != listed.size()) {
      return fail(ErrorCode::plugin, "its count of policies changed from {} to {} between calls",
                  listed.size(), count);
    }
    return listed;
  }

  static Status check_policy(const kernsel_named& named, const std::vector<Policy>& own,
                             const std::vector<Policy>& taken) {
    const std::string name = text_or_empty(named.name);
    if (name.empty()) return fail(ErrorCode::plugin, "the name of policy {} is empty", own.size());
    if (named.id != id_of(name)) {
      return fail(ErrorCode::plugin, "policy '{}' has the id {}, and the hash of its name is {}",
                  name, named.id, id_of(name));
    }
    for (const Policy& other : own) {
      if (other.info.id == named.id) return fail(ErrorCode::plugin, "it lists '{}' twice", name);
    }
    for (const Policy& other : taken) {
      if (other.info.id != named.id) continue;
      return fail(ErrorCode::plugin, "the id of policy '{}' is taken by {} ({})", name,
                  other.info.plugin_name, other.info.source);
    }
    return {};
  }

  Status create_context() {
    void* context = nullptr;
    KERNSEL_TRY(call("create", create_, &host_, &context));
    if (context == nullptr) return fail(ErrorCode::plugin, "kernsel_plugin_create gave no context");
    context_ = context;
    return {};
  }

  static void relay(const void* self, std::int32_t severity, const char* message) {
    const auto& plugin = *static_cast<const PluginLibrary*>(self);
    log(plugin.logger_, static_cast<Severity>(std::clamp<std::int32_t>(severity, 0, 2)),
        fmt::format("{}: {}", plugin.path_, text_or_empty(message)));
  }

  Result<Advice> rank(Id policy, const PolicyQuery& query) {
    std::vector<kernsel_field> fields;
    for (const Field& field : query.schema.fields) {
      const std::int64_t value = query.problem.values[fields.size()];
      const auto label = static_cast<std::size_t>(value);
      fields.push_back({field.name.c_str(), value,
                        label < field.labels.size() ? field.labels[label].c_str() : nullptr});
    }
    std::vector<kernsel_named> engines;
    for (const EngineInfo* engine : query.engines) {
      engines.push_back({id_of(engine->name), engine->name.c_str()});
    }
    const Device& device = query.device;
    const kernsel_query asked{query.schema.name.c_str(),
                              fields.data(),
                              fields.size(),
                              engines.data(),
                              engines.size(),
                              device.architecture.c_str(),
                              device.cu_count,
                              device.chip_id,
                              device.xcd_count,
                              device.lds_bytes,
                              device.wavefront,
                              query.limits.alignment,
                              query.limits.workspace,
                              query.limits.deterministic_only ? 1U : 0U};

    std::vector<kernsel_candidate> ranked(max_candidates);
    std::size_t count = 0;
    const std::lock_guard lock(mutex_);
    const kernsel_status status =
        rank_(context_, policy, &asked, ranked.data(), ranked.size(), &count);
    if (status == KERNSEL_DECLINED) return decline(text_or_empty(last_error_()));
    if (status != KERNSEL_OK) return failure("rank", status);
    if (count == 0 || count > ranked.size()) {
      return fail(ErrorCode::plugin, "it gave {} candidates, and must give 1 to {} or decline",
                  count, ranked.size());
    }
    ranked.resize(count);
    return advice_from(ranked, engines);
  }

  static Result<Advice> advice_from(const std::vector<kernsel_candidate>& ranked,
                                    const std::vector<kernsel_named>& engines) {
    Advice advice;
    for (const kernsel_candidate& candidate : ranked) {
      const auto engine = std::find_if(engines.begin(), engines.end(), [&](kernsel_named known) {
        return known.id == candidate.engine;
      });
      if (engine == engines.end()) {
        return fail(ErrorCode::plugin, "0x{:016X} is not the id of an engine",
                    static_cast<std::uint64_t>(candidate.engine));
      }
      advice.candidates.emplace_back(
          fmt::format("{}[{}]", engine->name, text_or_empty(candidate.knobs)), Origin::model,
          candidate.score);
    }
    return advice;
  }

  std::string path_;
  Logger logger_;
  kernsel_host host_{relay, this};
  void* library_ = nullptr;
  void* context_ = nullptr;
  std::mutex mutex_;
  decltype(kernsel_plugin_last_error)* last_error_ = nullptr;
  decltype(kernsel_plugin_get_policies)* get_policies_ = nullptr;
  decltype(kernsel_plugin_create)* create_ = nullptr;
  decltype(kernsel_plugin_destroy)* destroy_ = nullptr;
  decltype(kernsel_plugin_rank)* rank_ = nullptr;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
