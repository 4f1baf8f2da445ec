#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include <kernsel/core/detail/on_use.hpp>
#include <kernsel/knobs/detail/catalog.hpp>
#include <kernsel/policy/policy.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The winners that this process has found for single problems.
KERNSEL_DETAIL_ON_USE
class Pins {
 public:
  enum class Place : std::uint8_t { first, last };

  void add(const AnyProblem& problem, const std::string& solution, Place place) {
    const std::lock_guard lock(mutex_);
    std::vector<std::string>& names = solutions_[bytes_of(problem)];
    if (std::find(names.begin(), names.end(), solution) == names.end()) names.push_back(solution);
    if (place == Place::last) return;
    const auto added = std::find(names.begin(), names.end(), solution);
    std::rotate(names.begin(), added, added + 1);
  }

  [[nodiscard]] Advice advise(const AnyProblem& problem) const {
    const std::lock_guard lock(mutex_);
    const auto found = solutions_.empty() ? solutions_.end() : solutions_.find(bytes_of(problem));
    if (found == solutions_.end()) return decline("none is pinned");
    Advice advice;
    for (const std::string& name : found->second)
      advice.candidates.emplace_back(name, Origin::exact);
    return advice;
  }

 private:
  mutable std::mutex mutex_;
  std::unordered_map<std::string, std::vector<std::string>> solutions_;
};

KERNSEL_DETAIL_ON_USE
inline Policy pins_policy(const std::shared_ptr<const Pins<>>& pins) {
  return {
      policy_info(pins_policy_name, "kernsel", built_in_source),
      [pins](const PolicyQuery& query) -> Result<Advice> { return pins->advise(query.problem); },
      true, true};
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
