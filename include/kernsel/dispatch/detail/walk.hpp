#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <unordered_set>
#include <vector>

#include <kernsel/core/detail/on_use.hpp>
#include <kernsel/core/detail/stricter.hpp>
#include <kernsel/dispatch/detail/configuration.hpp>
#include <kernsel/dispatch/pick.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Fails if the solution is gone, or was measured with another version of its engine than today's.
KERNSEL_DETAIL_ON_USE
Result<Catalog<>::Entry*> find_fresh(Catalog<>& catalog, const std::string& solution,
                                     std::uint32_t measured_version, bool is_stored) {
  KERNSEL_ASSIGN(Catalog<>::Entry* const entry,
                 is_stored ? catalog.find_stored(solution) : catalog.find(solution));
  const std::uint32_t version = catalog.infos()[entry->engine]->version;
  if (measured_version == 0 || measured_version == version) return entry;
  return fail(ErrorCode::not_found, "it was tuned with version {} of its engine, which is at {}",
              measured_version, version);
}

/// One pass down the policy chain. Selecting, ranking, launching and explaining all take their
/// solutions from `next`, and a policy is asked only when those before it have run out.
KERNSEL_DETAIL_ON_USE
class Walk {
 public:
  struct Offer {
    Catalog<>::Entry* entry;
    Needs needs;
    const Policy* policy;
    Origin origin;
    double score;
    float confidence;
    bool extrapolated;

    [[nodiscard]] Pick pick() const {
      return {entry->name, policy->info.name, origin,      needs.workspace,
              score,       confidence,        extrapolated};
    }
  };

  Walk(Configuration<>& configuration, const Question& question, bool explaining = false)
      : configuration_(configuration),
        snapshot_(configuration.snapshot()),
        question_(question),
        limits_(stricter(question.limits, configuration.options().limits)),
        query_{configuration.schema(),
               question.problem,
               limits_,
               catalog().device(),
               catalog().infos(),
               [this](std::size_t engine, const Setting& setting) {
                 return admit(engine, setting).has_value();
               },
               1,
               explaining} {
    for (const std::string& fault : chain().faults()) configuration.warnings().warn(fault);
  }
  Walk(const Walk&) = delete;
  Walk& operator=(const Walk&) = delete;

  [[nodiscard]] const Limits& limits() const { return limits_; }

  /// The next solution that is admitted, if any. None comes twice.
  std::optional<Offer> next() {
    do {
      while (position_ < advice_.candidates.size()) {
        if (auto offer = consider(advice_.candidates[position_++])) return offer;
      }
    } while (ask());
    return std::nullopt;
  }

  /// A refusal's message goes on from the solution's name.
  Result<Needs> admit(std::size_t engine, const Setting& setting) const {
    const auto permits = [this](const AnyProblem& problem, std::size_t of, const Setting& knobs) {
      return configuration_.permits_launch(*snapshot_, problem, of, knobs);
    };
    Admission admission =
        catalog().admit(engine, setting, query_.problem, limits_, permits, question_.typed);
    if (admission.refusal == Refusal::dynamic_queue &&
        configuration_.dynamic_queue_warning().first()) {
      const EngineInfo& info = *query_.engines[engine];
      configuration_.warnings().warn(fmt::format("{} {}, so it and its like are skipped",
                                                 info.solution_name(setting),
                                                 admission.needs.error().message()));
    }
    return std::move(admission.needs);
  }

  /// Adds a line to the account of the policy that made the last offer.
  void note(std::string line) { lines_.emplace_back(asked_ - 1, std::move(line)); }

  /// `softmax (rows=8 columns=64) on gfx90a:104`
  [[nodiscard]] std::string subject() const {
    return fmt::format("{} ({}) on {}", query_.schema.name, query_.schema.text(query_.problem),
                       query_.device.name());
  }

  /// What each policy said, and what became of its candidates.
  [[nodiscard]] std::string account() const {
    constexpr std::size_t max_lines = 40;
    std::string text = chain().order().empty() ? "\nthe policy order is empty" : "";
    for (std::size_t place = 0; place < chain().order().size(); ++place) {
      text += fmt::format("\n{}. {}", place + 1, policy_at(place).info.name);
      if (place >= asked_) text += " was not asked";
      std::vector<std::string_view> own;
      for (const auto& [of, line] : lines_) {
        if (of == place) own.emplace_back(line);
      }
      if (place < asked_ && own.empty()) text += " offered nothing new";
      for (std::size_t i = 0; i < own.size(); ++i) {
        if (i < max_lines || i + 1 == own.size()) {
          text.append(own.size() == 1 ? ": " : "\n     ").append(own[i]);
        } else if (i == max_lines) {
          text += fmt::format("\n     and {} more", own.size() - max_lines - 1);
        }
      }
    }
    for (const std::string& fault : chain().faults()) text += "\n" + fault;
    return text;
  }

  [[nodiscard]] Failure none_can_run(ErrorCode code = ErrorCode::no_solution) const {
    return fail(code, "no solution can run {}{}", subject(), account());
  }

 private:
  [[nodiscard]] Catalog<>& catalog() const { return *configuration_.catalog(); }
  [[nodiscard]] const PolicyChain& chain() const { return snapshot_->chain; }
  [[nodiscard]] const Policy& policy_at(std::size_t place) const {
    return chain().policies()[chain().order()[place]];
  }

  /// Asks the current policy for more, or else the next policy. False when there is none.
  bool ask() {
    constexpr std::size_t max_wanted = std::size_t{1} << 24U;
    const bool again = advice_.has_more && query_.wanted < max_wanted;
    if (!again && asked_ == chain().order().size()) return false;
    query_.wanted = again ? query_.wanted * 8 : 1;
    if (!again) ++asked_;
    position_ = 0;
    const Policy& policy = policy_at(asked_ - 1);
    Result<Advice> advice = advice_of(policy);
    advice_ = advice ? std::move(*advice) : Advice();
    if (!advice) {
      note(fmt::format("failed: {}", advice.error().message()));
      configuration_.warnings().warn(fmt::format("policy {} in the order, {} (id {}), failed: {}",
                                                 asked_, policy.info.name, policy.info.id,
                                                 advice.error().message()));
    } else if (!again && advice_.candidates.empty() && !advice_.has_more) {
      note(advice_.reason.empty() ? "declined" : "declined: " + advice_.reason);
    } else if (!again && !advice_.reason.empty()) {
      for (const std::string_view line : split(trimmed(advice_.reason), '\n')) {
        note(std::string(line));
      }
    }
    return true;
  }

  Result<Advice> advice_of(const Policy& policy) const {
    if (policy.uses_results && !configuration_.options().use_results) {
      return decline("results are switched off");
    }
    Result<Advice> advice = catching([&] { return policy.advise(query_); });
    if (!advice || policy.reads_stored) return advice;
    std::unordered_set<const Catalog<>::Entry*> listed;
    for (const Candidate& candidate : advice->candidates) {
      KERNSEL_ASSIGN(const Catalog<>::Entry* const entry, catalog().find(candidate.solution));
      if (!listed.insert(entry).second) {
        return fail(ErrorCode::plugin, "it lists {} twice", entry->name);
      }
    }
    return advice;
  }

  std::optional<Offer> consider(const Candidate& candidate) {
    const Policy& policy = policy_at(asked_ - 1);
    const Result<Catalog<>::Entry*> found =
        find_fresh(catalog(), candidate.solution, candidate.engine_version, policy.uses_results);
    if (!found) {
      if (!stale_.insert(candidate.solution).second) return std::nullopt;
      note(fmt::format("{} is stale: {}", candidate.solution, found.error().message()));
      configuration_.warnings().warn(fmt::format("{}: {}", policy.info.name, lines_.back().second));
      return std::nullopt;
    }
    Catalog<>::Entry& entry = **found;
    if (!seen_.insert(&entry).second) return std::nullopt;
    const Result<Needs> needs = admit(entry.engine, entry.setting);
    if (needs) {
      if (query_.explaining && !candidate.place.empty()) note("by " + candidate.place);
      return Offer{&entry,
                   *needs,
                   &policy,
                   candidate.origin,
                   candidate.score,
                   candidate.confidence,
                   candidate.extrapolated};
    }
    note(fmt::format("{} {}", entry.name, needs.error().message()));
    if (!candidate.place.empty()) {
      // Someone wrote this choice down, and is told when it is not followed.
      std::string& line = lines_.back().second;
      line = fmt::format("{} is not followed: {}", candidate.place, line);
      configuration_.warnings().warn(line);
    }
    return std::nullopt;
  }

  Configuration<>& configuration_;
  std::shared_ptr<const Configuration<>::Snapshot> snapshot_;
  const Question& question_;
  Limits limits_;
  PolicyQuery query_;
  std::size_t asked_ = 0;
  Advice advice_;
  std::size_t position_ = 0;
  std::unordered_set<const Catalog<>::Entry*> seen_;
  std::unordered_set<std::string> stale_;
  std::vector<std::pair<std::size_t, std::string>> lines_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
