#include "members.hpp"

namespace user {

TEST(ApiMembers, Policy) {
  Members<RejectedPlugin>()
      .then<std::string>(&RejectedPlugin::path)
      .then<std::string>(&RejectedPlugin::reason);
  Members<TensorShape>()
      .then<std::string>(&TensorShape::id)
      .then<std::vector<std::int64_t>>(&TensorShape::dims)
      .then<std::vector<std::int64_t>>(&TensorShape::strides);
  Members<Operation>()
      .then<std::string>(&Operation::op)
      .then<std::vector<TensorShape>>(&Operation::tensors)
      .then<std::vector<std::pair<std::string, std::int64_t>>>(&Operation::criteria);
  Members<OverrideRule>()
      .then<Operation>(&OverrideRule::operation)
      .then<std::string>(&OverrideRule::engine)
      .then<Setting>(&OverrideRule::knobs)
      .then<bool>(&OverrideRule::forbids)
      .then<std::vector<std::pair<std::string, std::string>>>(&OverrideRule::fields)
      .then<std::optional<Device>>(&OverrideRule::device)
      .then<std::uint32_t>(&OverrideRule::version_start)
      .then<std::uint32_t>(&OverrideRule::version_end)
      .then<bool>(&OverrideRule::tensors_by_position)
      .then<std::optional<double>>(&OverrideRule::time_ms)
      .then<std::string>(&OverrideRule::place);
  Members<Overrides>()
      .then<std::vector<OverrideRule>>(&Overrides::rules)
      .then<std::vector<std::string>>(&Overrides::warnings)
      .then<std::function<Operation(const Schema&, const AnyProblem&)>>(&Overrides::operation_of)
      .then<std::function<bool(const OverrideRule&)>>(&Overrides::agrees);
  Members<PluginSearch>()
      .then<std::vector<std::string>>(&PluginSearch::standard_paths)
      .then<std::vector<std::string>>(&PluginSearch::paths)
      .then<bool>(&PluginSearch::only_paths);
  Members<Candidate>()
      .then<std::string>(&Candidate::solution)
      .then<Origin>(&Candidate::origin)
      .then<double>(&Candidate::score)
      .then<std::uint32_t>(&Candidate::engine_version)
      .then<std::string>(&Candidate::place);
  Members<Advice>()
      .then<std::vector<Candidate>>(&Advice::candidates)
      .then<std::string>(&Advice::reason)
      .then<bool>(&Advice::has_more);
  Members<PolicyInfo>()
      .then<Id>(&PolicyInfo::id)
      .then<std::string>(&PolicyInfo::name)
      .then<std::string>(&PolicyInfo::plugin_name)
      .then<std::string>(&PolicyInfo::plugin_version)
      .then<std::string>(&PolicyInfo::api_version)
      .then<std::string>(&PolicyInfo::source)
      .then<std::optional<std::size_t>>(&PolicyInfo::place);
  Members<Policy>()
      .then<PolicyInfo>(&Policy::info)
      .then<std::function<Result<Advice>(const PolicyQuery&)>>(&Policy::advise)
      .then<bool>(&Policy::reads_stored)
      .then<bool>(&Policy::uses_results);
}

TEST(ApiMembers, Runtime) {
  Members<Versions>().then<std::string>(&Versions::runtime).then<std::string>(&Versions::compiler);
  Members<SampleOptions>()
      .then<CacheMode>(&SampleOptions::cache_mode)
      .then<bool>(&SampleOptions::hide_host_latency);
  Members<Sample>().then<double>(&Sample::time_us).then<bool>(&Sample::device_only);
}

TEST(ApiMembers, Dispatch) {
  Members<Miss<Rows>>()
      .then<Request<Rows>>(&Miss<Rows>::request)
      .then<std::string>(&Miss<Rows>::solution)
      .then<Origin>(&Miss<Rows>::origin)
      .then<bool>(&Miss<Rows>::during_capture);
  Members<DispatchOptions>()
      .then<std::optional<std::vector<std::string>>>(&DispatchOptions::policy_order)
      .then<PluginSearch>(&DispatchOptions::plugins)
      .then<std::string>(&DispatchOptions::overrides_path)
      .then<std::function<Result<Overrides>(const std::string&)>>(&DispatchOptions::read_overrides)
      .then<std::vector<std::string>>(&DispatchOptions::engine_order)
      .then<EngineTiers>(&DispatchOptions::engine_tiers)
      .then<std::vector<std::string>>(&DispatchOptions::excluded_engines)
      .then<Limits>(&DispatchOptions::limits)
      .then<bool>(&DispatchOptions::use_results)
      .then<bool>(&DispatchOptions::record_misses)
      .then<bool>(&DispatchOptions::tune_on_miss)
      .then<bool>(&DispatchOptions::frozen)
      .then<std::chrono::milliseconds>(&DispatchOptions::tuning_budget)
      .then<std::chrono::milliseconds>(&DispatchOptions::tuning_budget_per_miss)
      .then<std::size_t>(&DispatchOptions::max_misses)
      .then<std::size_t>(&DispatchOptions::cache_bytes)
      .then<Logger>(&DispatchOptions::logger)
      .then<bool>(&DispatchOptions::read_environment);
  Members<Pick>()
      .then<std::string>(&Pick::solution)
      .then<std::string>(&Pick::policy)
      .then<Origin>(&Pick::origin)
      .then<std::uint64_t>(&Pick::workspace)
      .then<double>(&Pick::score);
}

}  // namespace user
