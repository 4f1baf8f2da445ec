#pragma once

#include <set>

#include <kernsel/results/detail/results_file.hpp>
#include <kernsel/results/results_filter.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Copies whatever can still be read and makes sense. Tables are read by every way that leads to
/// their rows, since damage blocks only some.
class Salvager {
 public:
  Salvager(Database& from, Database& to) : from_(from), to_(to) {}

  Result<Salvaged> run() {
    KERNSEL_ASSIGN(version_, format_version_of(from_));
    KERNSEL_ASSIGN(devices_, copy_descriptions(from_, to_));
    for (const char* way : {"NOT INDEXED ORDER BY id", "NOT INDEXED ORDER BY id DESC",
                            "ORDER BY schema, device, cache_mode, problem",
                            "ORDER BY schema DESC, device DESC, cache_mode DESC, problem DESC"}) {
      static_cast<void>(from_.query(
          fmt::format("SELECT id, schema, device, cache_mode, problem FROM problems {}", way), {},
          [&](SqlRow row) {
            const auto cache_mode = from_word<CacheMode>(row.text(3));
            const auto device = devices_.find(std::string(row.text(2)));
            if (cache_mode && device != devices_.end() && is_sound(row.text(1)) &&
                is_sound(row.text(4))) {
              problems_.emplace(row.integer(0), ProblemKey{std::string(row.text(1)), device->second,
                                                           *cache_mode, std::string(row.text(4))});
            }
            return Status();
          }));
    }
    for (const auto& [id, key] : problems_) KERNSEL_TRY(copy(id, key));
    return result_;
  }

 private:
  static bool is_sound(std::string_view text) { return text.find('\0') == std::string_view::npos; }

  Status copy(std::int64_t id, const ProblemKey& key) {
    std::string columns(measurement_columns);
    if (version_ == 1) columns.replace(columns.find("checked_against"), std::string::npos, "'', 0");
    std::map<std::pair<std::string, std::uint32_t>, MeasurementRow> rows;
    bool is_whole = true;
    for (const char* way : {"", "DESC"}) {
      const Status read = from_.query(
          fmt::format("SELECT {0} FROM measurements WHERE problem_id = ? ORDER BY solution {1}, "
                      "engine_version {1}",
                      columns, way),
          {id}, [&](SqlRow row) {
            const Result<MeasurementRow> found = measurement_in(from_, row, key.cache_mode);
            const bool usable = found && is_sound(found->measurement.solution);
            if (usable)
              rows.emplace(
                  std::pair(found->measurement.solution, found->measurement.engine_version),
                  *found);
            is_whole = is_whole && usable;
            return Status();
          });
      is_whole = is_whole && read;
    }
    result_.damaged_problems += is_whole && !rows.empty() ? 0U : 1U;
    if (rows.empty()) return {};
    KERNSEL_ASSIGN(const std::int64_t new_id, add_problem(to_, key));
    for (const auto& row : rows)
      KERNSEL_TRY(write_measurement(to_, new_id, row.second.measurement, row.second.recorded));
    ++result_.problems;
    result_.measurements += rows.size();
    const auto winner = read_winner(from_, id);
    return winner && *winner ? write_winner(to_, new_id, **winner) : Status();
  }

  Database& from_;
  Database& to_;
  std::int64_t version_ = 0;
  std::map<std::string, std::string> devices_;
  std::map<std::int64_t, ProblemKey> problems_;
  Salvaged result_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
