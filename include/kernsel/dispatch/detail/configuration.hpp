#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <kernsel/core/detail/on_use.hpp>
#include <kernsel/dispatch/detail/bans.hpp>
#include <kernsel/dispatch/detail/core.hpp>
#include <kernsel/dispatch/detail/pins.hpp>
#include <kernsel/dispatch/detail/warnings.hpp>
#include <kernsel/dispatch/environment.hpp>
#include <kernsel/policy/detail/config.hpp>
#include <kernsel/policy/detail/plugin_loader.hpp>
#include <kernsel/policy/detail/static_ordering.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The built-in policies, with no rules and no library yet, and those of the plugins.
KERNSEL_DETAIL_ON_USE
inline PolicyChain first_chain(const DispatchOptions& options, const Catalog<>& catalog,
                               const std::shared_ptr<const Pins<>>& pins) {
  const Policy no_library{
      policy_info(library_policy_name, "kernsel", built_in_source),
      [](const PolicyQuery& /*query*/) -> Result<Advice> { return decline("none is loaded"); },
      true, true};
  std::vector<Policy> policies{
      config_policy(std::make_shared<BoundOverrides<>>()), pins_policy(pins), no_library,
      static_ordering_policy(catalog.engines(), static_order(catalog.infos(), options.engine_order,
                                                             options.engine_tiers))};
  std::vector<RejectedPlugin> rejected = load_plugins(options.plugins, policies, options.logger);
  return {std::move(policies), options.policy_order, std::move(rejected)};
}

/// `tuned` and then `shipped`, as one policy.
KERNSEL_DETAIL_ON_USE
Policy laid_over(const Policy& tuned, Policy shipped) {
  shipped.advise = [first = tuned.advise,
                    second = shipped.advise](const PolicyQuery& query) -> Result<Advice> {
    KERNSEL_ASSIGN(Advice advice, first(query));
    if (advice.has_more) return advice;
    KERNSEL_ASSIGN(Advice rest, second(query));
    if (advice.candidates.empty()) return rest;
    advice.candidates.insert(advice.candidates.end(), rest.candidates.begin(),
                             rest.candidates.end());
    advice.has_more = rest.has_more;
    return advice;
  };
  return shipped;
}

/// All that decides a dispatcher's picks. Its parts can be replaced while other threads select.
KERNSEL_DETAIL_ON_USE
class Configuration {
 public:
  /// What one selection works from, from start to end.
  struct Snapshot {
    PolicyChain chain;
    std::shared_ptr<const BoundOverrides<>> overrides;
    std::shared_ptr<const Bans<>> bans;
  };

  /// `generation` is raised after each change, which makes cached picks stale.
  Configuration(Schema schema, std::vector<AnyEngine> engines, Device device,
                DispatchOptions options, std::atomic<std::uint32_t>& generation)
      : generation_(generation),
        schema_(std::move(schema)),
        warnings_(std::make_shared<Warnings<>>(options.logger)),
        catalog_(std::make_shared<Catalog<>>(std::move(engines), std::move(device))),
        status_(Catalog<>::check(catalog_->engines())) {
    options.logger = [warnings = warnings_](Severity severity, std::string_view message) {
      warnings->report(severity, message);
    };
    options_ = options.read_environment ? with_environment(std::move(options)) : std::move(options);
    if (!status_) options_.logger(Severity::error, status_.error().message());
    filter_engines();

    publish({first_chain(options_, *catalog_, pins_), std::make_shared<BoundOverrides<>>(),
             std::make_shared<Bans<>>()});
    if (const Status read = reload_overrides(); !read) {
      options_.logger(Severity::error, read.error().message());
    }
  }

  [[nodiscard]] const Schema& schema() const { return schema_; }
  [[nodiscard]] const DispatchOptions& options() const { return options_; }
  [[nodiscard]] const Status& status() const { return status_; }
  [[nodiscard]] Warnings<>& warnings() const { return *warnings_; }
  [[nodiscard]] const std::shared_ptr<Catalog<>>& catalog() const { return catalog_; }
  [[nodiscard]] Once& dynamic_queue_warning() { return dynamic_queue_warning_; }

  /// Fails if the options or the deny-list keep a solution from a problem. The message goes on from
  /// the solution's name.
  Status permits(const Snapshot& snapshot, const AnyProblem& problem, std::size_t engine,
                 const Setting& setting) const {
    if (const char* cause = exclusions_[engine]) {
      return fail(Error::literal(ErrorCode::no_solution, cause));
    }
    const std::string* rule = snapshot.overrides->forbidden_by(schema_, problem, engine, setting);
    return rule == nullptr ? Status() : fail(ErrorCode::no_solution, "is forbidden by {}", *rule);
  }

  /// The same, with the bans. A tuner is not held to those, or no solution could be shown right.
  Status permits_launch(const Snapshot& snapshot, const AnyProblem& problem, std::size_t engine,
                        const Setting& setting) const {
    KERNSEL_TRY(permits(snapshot, problem, engine, setting));
    return snapshot.bans->permit(*catalog_->infos()[engine], setting, problem);
  }

  void forget_picks() { ++generation_; }

  [[nodiscard]] std::shared_ptr<const Snapshot> snapshot() const {
    const std::lock_guard lock(snapshot_mutex_);
    return snapshot_;
  }

  /// Adds a policy ahead of the library, or replaces the application's policy of that name.
  Status use(Policy policy) {
    PolicyInfo& info = policy.info;
    if (info.name.empty() || !policy.advise) {
      return fail(ErrorCode::invalid_value, "a policy needs a name and a function");
    }
    info.id = id_of(info.name);
    const std::lock_guard lock(change_mutex_);
    const auto old = snapshot();
    std::vector<Policy> policies = old->chain.policies();
    const auto with_id = [&](Id id) {
      return std::find_if(policies.begin(), policies.end(),
                          [&](const Policy& known) { return known.info.id == id; });
    };
    const bool is_library = info.name == library_policy_name;
    info.source = is_library ? built_in_source : application_source;
    if (is_library) shipped_ = policy;
    if (!policy.bans.empty()) lifted_.clear();
    if (const auto same = with_id(info.id); same == policies.end()) {
      policies.insert(with_id(id_of(library_policy_name)), std::move(policy));
    } else if (is_library || same->info.source == application_source) {
      *same = std::move(policy);
    } else {
      return fail(ErrorCode::invalid_value, "the id of policy '{}' is taken by {} ({})", info.name,
                  same->info.plugin_name, same->info.source);
    }
    publish(*old, std::move(policies));
    return {};
  }

  /// Lays what was tuned over the library, in place of what was tuned before.
  void use_tuned(const Policy& tuned) {
    const std::lock_guard lock(change_mutex_);
    const auto old = snapshot();
    std::vector<Policy> policies = old->chain.policies();
    for (Policy& policy : policies) {
      if (policy.info.name != library_policy_name) continue;
      if (!shipped_) shipped_ = policy;
      policy = laid_over(tuned, *shipped_);
    }
    publish(*old, std::move(policies));
  }

  /// Takes what tuning has found, which outlasts any library. A ban that it does not repeat ends
  /// once `has_passed` holds wherever the solution had failed.
  void update_bans(const std::vector<Ban>& found, const HasPassed& has_passed) {
    const std::lock_guard lock(change_mutex_);
    const auto old = snapshot();
    for (const auto& each : old->bans->by_name()) {
      const Ban& ban = each.second;
      const auto mended = [&](const AnyProblem& problem) {
        return has_passed(ban.solution, problem);
      };
      if (!ban.failed.empty() && std::all_of(ban.failed.begin(), ban.failed.end(), mended))
        lift(ban.solution);
    }
    for (const Ban& ban : found) tuned_bans_.add(*catalog_, ban);
    publish(*old, old->chain.policies());
  }

  Status lift_ban(const std::string& solution) {
    KERNSEL_ASSIGN(const Catalog<>::Entry* const entry, catalog_->find(solution));
    const std::lock_guard lock(change_mutex_);
    lift(entry->name);
    const auto old = snapshot();
    publish(*old, old->chain.policies());
    return {};
  }

  /// The rules of the options' file stay ahead of these, so that an operator has the last word.
  void use(Overrides overrides) {
    change_overrides([&] { given_overrides_ = std::move(overrides); });
  }

  /// Reads the options' file again. If that fails, the rules stay as they were.
  Status reload_overrides() {
    if (options_.overrides_path.empty()) return {};
    if (!options_.read_overrides) {
      return fail(ErrorCode::invalid_value,
                  "the override file {} is not read: the program does not set read_overrides",
                  options_.overrides_path);
    }
    KERNSEL_ASSIGN(Overrides read, options_.read_overrides(options_.overrides_path));
    change_overrides([&] { file_overrides_ = std::move(read); });
    return {};
  }

  Status pin(const AnyProblem& problem, const std::string& solution, Pins<>::Place place) {
    if (options_.frozen) {
      return fail(ErrorCode::invalid_value, "{} is not pinned: the dispatcher is frozen", solution);
    }
    KERNSEL_ASSIGN(const Catalog<>::Entry* const entry, catalog_->find(solution));
    const auto banned = [&](const AnyProblem& asked, std::size_t engine, const Setting& setting) {
      return permits_launch(*snapshot(), asked, engine, setting);
    };
    if (const Admission admitted =
            catalog_->admit(entry->engine, entry->setting, problem, options_.limits, banned);
        !admitted) {
      warnings_->warn(fmt::format("the pin for {} will not be followed: {} {}",
                                  schema_.text(problem), entry->name,
                                  admitted.needs.error().message()));
    }
    pins_->add(problem, entry->name, place);
    forget_picks();
    return {};
  }

 private:
  void filter_engines() {
    const auto& engines = catalog_->infos();
    const bool listed_only = !options_.engine_order.empty();
    exclusions_.assign(engines.size(), listed_only ? "is not in the engine order" : nullptr);
    const auto find = [&](const std::string& name, std::string_view where) {
      Result<std::size_t> engine = find_engine(engines, name);
      if (!engine) warnings_->warn(engine.error().at(where).at(schema_.name).message());
      return engine;
    };
    for (const std::string& name : options_.engine_order) {
      if (const auto engine = find(name, "the engine order")) exclusions_[*engine] = nullptr;
    }
    for (const std::string& name : options_.excluded_engines) {
      if (const auto engine = find(name, "the excluded engines"))
        exclusions_[*engine] = "is excluded";
    }
    for (const auto& tier : options_.engine_tiers) {
      static_cast<void>(find(tier.first, "the engine tiers"));
    }
  }

  template <class Change>
  void change_overrides(const Change& change) {
    // Held back until the lock is let go, since a logger may call the dispatcher.
    std::vector<std::pair<Severity, std::string>> messages;
    {
      const std::lock_guard lock(change_mutex_);
      change();
      const auto bound = std::make_shared<BoundOverrides<>>();
      for (const Overrides* overrides : {&file_overrides_, &given_overrides_}) {
        bound->add(
            *overrides, schema_, catalog_->infos(), catalog_->device(),
            [&](Severity level, std::string_view text) { messages.emplace_back(level, text); });
      }
      const auto old = snapshot();
      std::vector<Policy> policies = old->chain.policies();
      policies.front() = config_policy(bound);
      publish({old->chain, bound, old->bans}, std::move(policies));
    }
    for (const auto& [severity, message] : messages) warnings_->report(severity, message);
  }

  void lift(const std::string& solution) {
    tuned_bans_.lift(solution);
    lifted_.push_back(solution);
  }

  void publish(const Snapshot& old, std::vector<Policy> policies) {
    const auto bans = std::make_shared<Bans<>>();
    for (const Policy& policy : policies) {
      for (const Ban& ban : policy.bans) bans->add(*catalog_, ban);
    }
    for (const std::string& solution : lifted_) bans->lift(solution);
    for (const auto& each : tuned_bans_.by_name()) bans->add(*catalog_, each.second);
    publish({{std::move(policies), options_.policy_order, old.chain.rejected_plugins()},
             old.overrides,
             bans});
  }

  void publish(Snapshot next) {
    std::shared_ptr<const Snapshot> other = std::make_shared<Snapshot>(std::move(next));
    const std::lock_guard lock(snapshot_mutex_);
    snapshot_.swap(other);
    forget_picks();
  }

  std::atomic<std::uint32_t>& generation_;
  Schema schema_;
  std::shared_ptr<Warnings<>> warnings_;
  std::shared_ptr<Catalog<>> catalog_;
  Status status_;
  DispatchOptions options_;
  std::vector<const char*> exclusions_;  ///< For each engine, why it may not run, or null.
  std::shared_ptr<Pins<>> pins_ = std::make_shared<Pins<>>();
  Once dynamic_queue_warning_;
  std::mutex change_mutex_;
  std::optional<Policy> shipped_;  ///< The library, without what was tuned later.
  Bans<> tuned_bans_;
  std::vector<std::string> lifted_;  ///< The present library's bans on these do not count.
  Overrides file_overrides_;
  Overrides given_overrides_;
  mutable std::mutex snapshot_mutex_;
  std::shared_ptr<const Snapshot> snapshot_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
