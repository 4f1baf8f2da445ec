#pragma once

#include <map>

#include <kernsel/core/ban.hpp>
#include <kernsel/knobs/detail/catalog.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Bans, matched to today's solutions.
KERNSEL_DETAIL_ON_USE
class Bans {
 public:
  /// One on a solution that is gone, or on another version of its engine, has ended.
  void add(Catalog<>& catalog, const Ban& ban) {
    const Result<Catalog<>::Entry*> entry = catalog.find_stored(ban.solution);
    if (!entry) return;
    const EngineInfo& engine = *catalog.infos()[(*entry)->engine];
    if (ban.engine_version != 0 && ban.engine_version != engine.version) return;
    Ban& kept = by_name_[(*entry)->name] = ban;
    kept.solution = (*entry)->name;
  }

  void lift(const std::string& solution) { by_name_.erase(solution); }

  /// The message goes on from the solution's name.
  Status permit(const EngineInfo& engine, const Setting& setting, const AnyProblem& problem) const {
    if (by_name_.empty()) return {};
    const auto ban = by_name_.find(engine.solution_name(setting));
    if (ban == by_name_.end() || ban->second.allows(problem)) return {};
    return fail(ErrorCode::no_solution, "is banned: it {} ({}), and has not passed on this problem",
                ban->second.cause, ban->second.example);
  }

  [[nodiscard]] const std::map<std::string, Ban>& by_name() const { return by_name_; }

 private:
  std::map<std::string, Ban> by_name_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
