#pragma once

#include <map>
#include <set>

#include <kernsel/knobs/setting.hpp>
#include <kernsel/results/detail/results_rows.hpp>
#include <kernsel/results/results_scope.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Which problem is the better guide to `to`: first by how many kinds differ, then by how far the
/// sizes are apart in octaves, so that 4096 x 1 is not taken for 64 x 64.
inline std::pair<int, double> dissimilarity(const Schema& schema, const AnyProblem& from,
                                            const AnyProblem& to) {
  std::pair<int, double> result{0, 0};
  const auto octave = [](std::int64_t size) {
    return std::log2(1 + std::abs(static_cast<double>(size)));
  };
  for (std::size_t i = 0; i < schema.fields.size(); ++i) {
    if (from.values[i] == to.values[i]) continue;
    if (schema.fields[i].role == Role::kind) ++result.first;
    if (schema.fields[i].role != Role::size) continue;
    const double apart = octave(from.values[i]) - octave(to.values[i]);
    result.second += apart * apart;
  }
  return result;
}

/// Reads what one scope holds. The caller holds the transaction.
class ScopeReader {
 public:
  struct StoredProblem {
    AnyProblem problem;
    std::int64_t id = 0;
  };

  ScopeReader(Database& database, ResultsScope scope)
      : database_(database), scope_(std::move(scope)), text_(scope_.schema) {}

  [[nodiscard]] const ResultsScope& scope() const { return scope_; }

  /// Settles an empty list of engines.
  Status find_engines() {
    if (!scope_.engines.empty()) return {};
    KERNSEL_ASSIGN(const auto stored, problems());
    std::map<std::string, std::pair<std::int64_t, std::uint32_t>> latest;
    for (const StoredProblem& each : stored) {
      KERNSEL_ASSIGN(const auto rows, read_measurements(database_, each.id, scope_.cache_mode));
      for (const auto& [measurement, recorded] : rows) {
        auto& known = latest[std::string(engine_name_of(measurement.solution))];
        known = std::max(known, std::pair(recorded, measurement.engine_version));
      }
    }
    for (const auto& [engine, known] : latest) scope_.engines[engine] = known.second;
    return {};
  }

  [[nodiscard]] Result<ProblemKey> key(const AnyProblem& problem) const {
    KERNSEL_ASSIGN(std::string text, text_.text(problem));
    return ProblemKey{scope_.schema.name, scope_.device.name(), scope_.cache_mode, std::move(text)};
  }

  Result<std::int64_t> find(const AnyProblem& problem) {
    KERNSEL_ASSIGN(const ProblemKey wanted, key(problem));
    return find_problem(database_, wanted);
  }

  /// Sorted, so that nothing depends on the order of tuning.
  Result<std::vector<StoredProblem>> problems() {
    std::vector<StoredProblem> result;
    KERNSEL_TRY(database_.query(
        "SELECT id, problem FROM problems WHERE schema = ? AND device = ? AND cache_mode = ?",
        {scope_.schema.name, scope_.device.name(), name_of(scope_.cache_mode)}, [&](SqlRow row) {
          if (auto problem = text_.problem(row.text(1))) {
            result.push_back({std::move(*problem), row.integer(0)});
          }
          return Status();
        }));
    std::sort(result.begin(), result.end(),
              [](const auto& a, const auto& b) { return a.problem < b.problem; });
    return result;
  }

  Result<std::vector<Measurement>> measurements(std::int64_t id, bool any_version = false) {
    KERNSEL_ASSIGN(auto rows, read_measurements(database_, id, scope_.cache_mode));
    std::vector<Measurement> result;
    for (MeasurementRow& row : rows) {
      const auto engine = scope_.engines.find(engine_name_of(row.measurement.solution));
      if (engine == scope_.engines.end()) continue;
      if (any_version || engine->second == row.measurement.engine_version) {
        result.push_back(std::move(row.measurement));
      }
    }
    return result;
  }

  Result<std::optional<Measurement>> winner(std::int64_t id, bool any_version = false) {
    KERNSEL_ASSIGN(const auto entries, measurements(id, any_version));
    KERNSEL_ASSIGN(const auto chosen, read_winner(database_, id));
    const Measurement* best = nullptr;
    for (const Measurement& entry : entries) {
      if (entry.outcome != Outcome::timed) continue;
      if (chosen && chosen->solution == entry.solution &&
          chosen->engine_version == entry.engine_version) {
        return std::optional(entry);
      }
      if (best == nullptr || entry.time_us < best->time_us) best = &entry;
    }
    return best != nullptr ? std::optional(*best) : std::nullopt;
  }

  /// Whether a faster time came after the winner was marked, as when a run is killed before its
  /// final.
  Result<bool> is_winner_overtaken(const AnyProblem& problem) {
    KERNSEL_ASSIGN(const std::int64_t id, find(problem));
    KERNSEL_ASSIGN(
        const std::int64_t count,
        database_.integer("SELECT count(*) FROM winners "
                          "JOIN measurements AS won USING (problem_id, solution, engine_version) "
                          "JOIN measurements AS other USING (problem_id) WHERE problem_id = ? AND "
                          "other.outcome = 'timed' "
                          "AND other.recorded > winners.recorded AND other.time_us < won.time_us",
                          {id}));
    return count != 0;
  }

  Result<std::vector<Winner>> winners() {
    KERNSEL_ASSIGN(auto stored, problems());
    std::vector<Winner> result;
    for (StoredProblem& each : stored) {
      KERNSEL_ASSIGN(auto best, winner(each.id));
      if (best) result.push_back({std::move(each.problem), std::move(*best)});
    }
    return result;
  }

  Result<std::vector<Winner>> similar_winners(const AnyProblem& problem, std::size_t count) {
    KERNSEL_TRY(key(problem));
    KERNSEL_ASSIGN(auto stored, problems());
    std::vector<std::pair<std::pair<int, double>, std::size_t>> order;
    for (std::size_t i = 0; i < stored.size(); ++i) {
      order.emplace_back(dissimilarity(scope_.schema, stored[i].problem, problem), i);
    }
    std::sort(order.begin(), order.end());
    // Where one solution wins everywhere, looking for a second would read the whole store.
    order.resize(std::min(order.size(), 8 * std::min(count, order.size())));
    std::vector<Winner> result;
    std::set<std::string> seen;
    for (std::size_t i = 0; i < order.size() && result.size() < count; ++i) {
      StoredProblem& near = stored[order[i].second];
      KERNSEL_ASSIGN(auto best, winner(near.id, true));
      if (best && seen.insert(best->solution).second) {
        result.push_back({std::move(near.problem), std::move(*best)});
      }
    }
    return result;
  }

  Result<TimingTable> timing_table() {
    TimingTable table{scope_.schema, scope_.device, {}, {}, {}, {}};
    KERNSEL_ASSIGN(auto stored, problems());
    std::map<std::string, std::uint32_t> positions;
    for (StoredProblem& each : stored) {
      KERNSEL_ASSIGN(const auto entries, measurements(each.id));
      for (const Measurement& entry : entries) {
        const auto [known, is_new] =
            positions.emplace(entry.solution, static_cast<std::uint32_t>(positions.size()));
        if (is_new) {
          table.solutions.push_back(entry.solution);
          table.engine_versions.push_back(entry.engine_version);
        }
        table.entries.push_back({static_cast<std::uint32_t>(table.problems.size()), known->second,
                                 entry.time_us, entry.outcome});
      }
      if (!entries.empty()) table.problems.push_back(std::move(each.problem));
    }
    return table;
  }

 private:
  Database& database_;
  ResultsScope scope_;
  ProblemText text_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
