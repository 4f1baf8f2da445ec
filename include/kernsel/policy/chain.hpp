#pragma once

#include <optional>
#include <string>
#include <vector>

#include <kernsel/policy/policy.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// A plugin that was found and not loaded.
struct RejectedPlugin {
  std::string path;
  std::string reason;
};

/// The loaded policies, and the order in which they are asked.
class PolicyChain {
 public:
  PolicyChain() = default;

  /// `order` holds names or ids. Without it, every policy but the plugins' is asked, as listed.
  PolicyChain(std::vector<Policy> policies, const std::optional<std::vector<std::string>>& order,
              std::vector<RejectedPlugin> rejected = {})
      : policies_(std::move(policies)), rejected_(std::move(rejected)) {
    for (Policy& policy : policies_) policy.info.place.reset();
    if (order) {
      for (const std::string& name_or_id : *order) append(name_or_id);
      return;
    }
    for (const Policy& policy : policies_) {
      const std::string& source = policy.info.source;
      if (source == detail::built_in_source || source == detail::application_source) {
        append(policy.info.name);
      }
    }
  }

  [[nodiscard]] const std::vector<Policy>& policies() const { return policies_; }
  /// Positions in `policies()`.
  [[nodiscard]] const std::vector<std::size_t>& order() const { return order_; }
  /// What was wrong with the order: names that are unknown or repeated.
  [[nodiscard]] const std::vector<std::string>& faults() const { return faults_; }
  [[nodiscard]] const std::vector<RejectedPlugin>& rejected_plugins() const { return rejected_; }

 private:
  void append(const std::string& name_or_id) {
    std::vector<std::string_view> names;
    for (std::size_t position = 0; position < policies_.size(); ++position) {
      PolicyInfo& info = policies_[position].info;
      names.emplace_back(info.name);
      if (!detail::refers_to(name_or_id, info.name)) continue;
      if (info.place) {
        faults_.push_back(fmt::format("the policy order names '{}' twice", info.name));
      } else {
        info.place = order_.size();
        order_.push_back(position);
      }
      return;
    }
    std::string hint = detail::did_you_mean(name_or_id, names);
    for (const std::string_view name : names) {
      if (detail::ends_with(name, "::" + name_or_id))
        hint = fmt::format("; did you mean '{}'?", name);
    }
    faults_.push_back(
        fmt::format("the policy order names '{}', which is not loaded{}", name_or_id, hint));
  }

  std::vector<Policy> policies_;
  std::vector<std::size_t> order_;
  std::vector<std::string> faults_;
  std::vector<RejectedPlugin> rejected_;
};

KERNSEL_DETAIL_END_NAMESPACE
