#pragma once

#include <set>

#include <kernsel/results/detail/results_file.hpp>
#include <kernsel/results/detail/stored_problem.hpp>
#include <kernsel/results/results_scope.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Reads what one scope holds. The caller holds the transaction.
class ScopeReader {
 public:
  struct ProblemId {
    AnyProblem problem;
    std::int64_t id = 0;
  };

  static Result<ScopeReader> open(ResultsFile& file, const ResultsScope& scope) {
    ScopeReader reader(file, scope);
    KERNSEL_ASSIGN(reader.renames_, file.renames_of(scope.schema.name));
    KERNSEL_ASSIGN(const auto device, find_device(file.database, scope.device));
    reader.device_ = device.value_or("no such device");
    KERNSEL_TRY(reader.find_engines());
    return reader;
  }

  [[nodiscard]] const ResultsScope& scope() const { return scope_; }

  [[nodiscard]] Result<ProblemKey> key(const AnyProblem& problem) const {
    KERNSEL_ASSIGN(std::string text, text_.text(problem));
    return ProblemKey{scope_.schema.name, device_, scope_.cache_mode, std::move(text)};
  }

  Result<std::int64_t> find(const AnyProblem& problem) {
    KERNSEL_ASSIGN(const ProblemKey wanted, key(problem));
    return find_problem(database_, wanted);
  }

  /// Sorted, so that nothing depends on the order of tuning.
  Result<std::vector<ProblemId>> problems() {
    std::vector<ProblemId> result;
    KERNSEL_TRY(database_.query(
        "SELECT id, problem FROM problems WHERE schema = ? AND device = ? AND cache_mode = ?",
        {scope_.schema.name, device_, name_of(scope_.cache_mode)}, [&](SqlRow row) {
          if (auto problem = text_.problem(row.text(1))) {
            result.push_back({std::move(*problem), row.integer(0)});
          }
          return Status();
        }));
    std::sort(result.begin(), result.end(),
              [](const auto& a, const auto& b) { return a.problem < b.problem; });
    return result;
  }

  /// By today's names, without the solutions that are gone.
  Result<StoredProblem> read(std::int64_t id, bool any_version = false) {
    KERNSEL_ASSIGN(const auto rows, current_rows(id, any_version));
    KERNSEL_ASSIGN(auto chosen, read_winner(database_, id));
    if (chosen) chosen->solution = renames_->current(chosen->solution, chosen->engine_version);
    const bool any_passed = std::any_of(rows.begin(), rows.end(), [](const MeasurementRow& row) {
      return has_passed(row.measurement);
    });
    StoredProblem result;
    const Measurement* marked = nullptr;
    const Measurement* fastest = nullptr;
    double fastest_since = HUGE_VAL;
    for (const auto& [entry, recorded] : rows) {
      result.entries.push_back(entry);
      if (entry.outcome != Outcome::timed || (any_passed && !has_passed(entry))) continue;
      const bool is_marked = chosen && chosen->solution == entry.solution &&
                             chosen->engine_version == entry.engine_version;
      if (!is_marked && fastest != nullptr && fastest->time_us <= entry.time_us &&
          !(chosen && recorded > chosen->recorded))
        continue;
      KERNSEL_ASSIGN(const auto banned_in, last_failure(entry.solution, entry.engine_version));
      if (banned_in && !(has_passed(entry) && entry.run >= *banned_in)) continue;
      if (is_marked) marked = &entry;
      if (fastest == nullptr || entry.time_us < fastest->time_us) fastest = &entry;
      if (!is_marked && chosen && recorded > chosen->recorded)
        fastest_since = std::min(fastest_since, entry.time_us);
    }
    if (fastest != nullptr) result.winner = marked != nullptr ? *marked : *fastest;
    result.is_decided = marked != nullptr && marked->time_us <= fastest_since;
    return result;
  }

  Result<std::vector<Winner>> winners() {
    KERNSEL_ASSIGN(auto stored, problems());
    std::vector<Winner> result;
    for (ProblemId& each : stored) {
      KERNSEL_ASSIGN(StoredProblem found, read(each.id));
      if (found.winner) result.push_back({std::move(each.problem), std::move(*found.winner)});
    }
    return result;
  }

  /// Nearest first: by how many kinds differ, and then by the sizes.
  Result<std::vector<ProblemId>> nearest(const AnyProblem& problem, std::size_t count) {
    KERNSEL_TRY(key(problem));
    const std::string name =
        fmt::format("{} {} {} {}", scope_.schema.name, fields_text(scope_.schema), device_,
                    name_of(scope_.cache_mode));
    ProblemIndex& index =
        file_.indices.try_emplace(name, ProblemIndex{NearestProblems(scope_.schema)}).first->second;
    KERNSEL_TRY(database_.query(
        "SELECT id, problem, schema = ? AND device = ? AND cache_mode = ? FROM problems WHERE id > "
        "? ORDER BY id",
        {scope_.schema.name, device_, name_of(scope_.cache_mode), index.last_id}, [&](SqlRow row) {
          index.last_id = row.integer(0);
          if (auto found = row.integer(2) != 0 ? text_.problem(row.text(1)) : std::nullopt) {
            index.nearest.add(*found);
            index.problems.emplace_back(std::move(*found), index.last_id);
          }
          return Status();
        }));
    std::vector<ProblemId> result;
    for (const NearestProblems::Found& found : index.nearest.nearest_of_any_kind(problem, count))
      result.push_back({index.problems[found.row].first, index.problems[found.row].second});
    return result;
  }

  Result<std::vector<Winner>> similar_winners(const AnyProblem& problem, std::size_t count) {
    // Where one solution wins everywhere, looking for a second would read the whole store.
    KERNSEL_ASSIGN(auto near, nearest(problem, 8 * std::min<std::size_t>(count, 1U << 20U)));
    std::vector<Winner> result;
    std::set<std::string> seen;
    for (std::size_t i = 0; i < near.size() && result.size() < count; ++i) {
      KERNSEL_ASSIGN(StoredProblem found, read(near[i].id, true));
      if (found.winner && seen.insert(found.winner->solution).second)
        result.push_back({std::move(near[i].problem), std::move(*found.winner)});
    }
    return result;
  }

  /// A failure in one cache mode counts in the other, and so does a pass.
  Result<std::vector<Ban>> bans() {
    static const std::string failed = fmt::format(
        "SELECT {}, problem FROM measurements INDEXED BY failures JOIN problems ON id = problem_id "
        "WHERE {} AND schema = ? AND device = ? ORDER BY run",
        measurement_columns, is_ban_sql);
    std::map<std::string, std::pair<Ban, std::int64_t>> found;
    KERNSEL_TRY(database_.query(failed, {scope_.schema.name, device_}, [&](SqlRow row) -> Status {
      KERNSEL_ASSIGN(MeasurementRow stored, measurement_in(database_, row, scope_.cache_mode));
      const Measurement& entry = stored.measurement;
      const std::optional<AnyProblem> problem = text_.problem(row.text(15));
      if (!problem || !make_current(stored.measurement, false) || ban_cause(entry).empty())
        return {};
      auto& [ban, run] = found[entry.solution];
      ban.failed.push_back(*problem);
      ban = {entry.solution, entry.engine_version, std::string(ban_cause(entry)),
             fmt::format("on {}, {}", scope_.schema.text(*problem), printable(entry.message, 300)),
             std::move(ban.failed)};
      run = entry.run;
      return {};
    }));
    std::vector<Ban> bans;
    for (auto& each : found) {
      Ban& ban = bans.emplace_back(std::move(each.second.first));
      std::sort(ban.failed.begin(), ban.failed.end());
      KERNSEL_TRY(find_passes(ban, each.second.second));
    }
    return bans;
  }

  Result<TimingTable> timing_table() {
    TimingTable table{scope_.schema, scope_.device, {}, {}, {}, {}, {}, {}, Missing::untried};
    KERNSEL_ASSIGN(table.bans, bans());
    KERNSEL_ASSIGN(auto stored, problems());
    std::map<std::string, std::uint32_t> positions;
    for (ProblemId& each : stored) {
      KERNSEL_ASSIGN(const StoredProblem found, read(each.id));
      for (const Measurement& entry : found.entries) {
        const auto [known, is_new] =
            positions.emplace(entry.solution, static_cast<std::uint32_t>(positions.size()));
        if (is_new) {
          table.solutions.push_back(entry.solution);
          table.engine_versions.push_back(entry.engine_version);
        }
        table.entries.push_back({static_cast<std::uint32_t>(table.problems.size()), known->second,
                                 entry.time_us, entry.outcome, entry.message != unchecked_mark,
                                 found.is_decided && found.winner->solution == entry.solution,
                                 entry.workspace});
      }
      if (!found.entries.empty()) table.problems.push_back(std::move(each.problem));
    }
    return table;
  }

  /// Gives a stored measurement today's name. False if it is not in the scope, or is gone.
  bool make_current(Measurement& entry, bool any_version) const {
    entry.solution = std::string(renames_->current(entry.solution, entry.engine_version));
    const auto engine = scope_.engines.find(engine_name_of(entry.solution));
    return !entry.solution.empty() && engine != scope_.engines.end() &&
           (any_version || engine->second == entry.engine_version);
  }

  /// The run in which a solution last earned a ban, if it has.
  Result<std::optional<std::int64_t>> last_failure(const std::string& solution,
                                                   std::uint32_t version) {
    static const std::string sql = fmt::format(
        "SELECT run + 1 FROM measurements INDEXED BY failures CROSS JOIN problems ON id = "
        "problem_id WHERE solution = ? AND engine_version = ? AND {} AND schema = ? AND device = ? "
        "ORDER BY run DESC LIMIT 1",
        is_ban_sql);
    std::int64_t after = 0;
    for (const std::string& name : renames_->spellings(solution, version)) {
      KERNSEL_ASSIGN(
          const std::int64_t found,
          database_.integer(sql, {name, std::int64_t{version}, scope_.schema.name, device_}));
      after = std::max(after, found);
    }
    return after != 0 ? std::optional(after - 1) : std::nullopt;
  }

 private:
  /// As the index of failures has it.
  static constexpr std::string_view is_ban_sql = "failure IN ('wrong_output', 'crashed', 'hung')";

  ScopeReader(ResultsFile& file, const ResultsScope& scope)
      : file_(file), database_(file.database), scope_(scope), text_(scope.schema) {}

  /// Settles an empty list of engines.
  Status find_engines() {
    if (!scope_.engines.empty()) return {};
    KERNSEL_ASSIGN(const auto stored, problems());
    std::map<std::string, std::pair<std::int64_t, std::uint32_t>> latest;
    for (const ProblemId& each : stored) {
      KERNSEL_ASSIGN(const auto rows, read_measurements(database_, each.id, scope_.cache_mode));
      for (const auto& [measurement, recorded] : rows) {
        auto& known = latest[std::string(engine_name_of(measurement.solution))];
        known = std::max(known, std::pair(recorded, measurement.engine_version));
      }
    }
    for (const auto& [engine, known] : latest) scope_.engines[engine] = known.second;
    return {};
  }

  /// Where a solution is stored under two names, the later entry counts.
  Result<std::vector<MeasurementRow>> current_rows(std::int64_t id, bool any_version) {
    KERNSEL_ASSIGN(auto rows, read_measurements(database_, id, scope_.cache_mode));
    std::vector<MeasurementRow> result;
    for (MeasurementRow& row : rows) {
      if (make_current(row.measurement, any_version)) result.push_back(std::move(row));
    }
    const auto identity = [](const MeasurementRow& row) {
      return std::tie(row.measurement.solution, row.measurement.engine_version);
    };
    const auto before = [&](const MeasurementRow& a, const MeasurementRow& b) {
      return identity(a) != identity(b) ? identity(a) < identity(b) : a.recorded > b.recorded;
    };
    if (!std::is_sorted(result.begin(), result.end(), before))
      std::sort(result.begin(), result.end(), before);
    result.erase(
        std::unique(result.begin(), result.end(),
                    [&](const auto& a, const auto& b) { return identity(a) == identity(b); }),
        result.end());
    return result;
  }

  Status find_passes(Ban& ban, std::int64_t since) {
    for (const std::string& name : renames_->spellings(ban.solution, ban.engine_version)) {
      KERNSEL_TRY(database_.query(
          "SELECT problem FROM problems CROSS JOIN measurements ON problem_id = id WHERE schema = "
          "? AND device = ? AND solution = ? AND engine_version = ? AND time_us > 0 AND message != "
          "? AND run >= ?",
          {scope_.schema.name, device_, name, std::int64_t{ban.engine_version}, unchecked_mark,
           since},
          [&](SqlRow row) {
            const std::optional<AnyProblem> problem = text_.problem(row.text(0));
            if (problem && !std::binary_search(ban.failed.begin(), ban.failed.end(), *problem))
              ban.passed.push_back(*problem);
            return Status();
          }));
    }
    std::sort(ban.passed.begin(), ban.passed.end());
    return {};
  }

  ResultsFile& file_;
  Database& database_;
  ResultsScope scope_;
  ProblemText text_;
  std::string device_;
  const Renames* renames_ = nullptr;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
