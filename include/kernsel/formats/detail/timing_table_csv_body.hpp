#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <unordered_map>

#include <kernsel/formats/detail/field_cells.hpp>
#include <kernsel/formats/detail/table_reader.hpp>
#include <kernsel/formats/detail/table_writer.hpp>
#include <kernsel/formats/timing_table_csv.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline constexpr std::array<std::string_view, 4> outcome_cells{"timed", "dropped", "failed",
                                                               "inadmissible"};

/// Timing tables have no quotes, so `tiled[m=64,n=32]` is written `tiled[m=64;n=32]`. A name of any
/// other shape is left as it is.
inline std::string with_knob_separator(std::string name, char from, char to) {
  const std::size_t open = name.find('[');
  if (open == std::string::npos || name.back() != ']' || name.find(to) != std::string::npos) {
    return name;
  }
  for (const std::string_view knob : split(std::string_view(name).substr(open), from)) {
    if (knob.find('=') == std::string_view::npos) return name;
  }
  std::replace(name.begin() + static_cast<std::ptrdiff_t>(open), name.end(), from, to);
  return name;
}

/// Leaves one entry for each pair: of those with the best outcome, the one with the median time.
inline void merge_repeats(std::vector<TimingTable::Entry>& entries) {
  std::vector<std::pair<std::uint64_t, std::size_t>> order(entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    order[i] = {std::uint64_t{entries[i].problem} << 32 | entries[i].solution, i};
  }
  std::sort(order.begin(), order.end());
  std::vector<bool> merged(entries.size());
  for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
    while (end < order.size() && order[end].first == order[first].first) ++end;
    if (end - first == 1) continue;
    std::vector<std::pair<Outcome, double>> repeats;
    for (std::size_t i = first; i < end; ++i) {
      repeats.emplace_back(entries[order[i].second].outcome, entries[order[i].second].time_us);
      merged[order[i].second] = i != first;
    }
    std::sort(repeats.begin(), repeats.end());
    while (repeats.back().first != repeats.front().first) repeats.pop_back();
    TimingTable::Entry& kept = entries[order[first].second];
    std::tie(kept.outcome, kept.time_us) = repeats[(repeats.size() - 1) / 2];
  }
  std::size_t count = 0;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (!merged[i]) entries[count++] = entries[i];
  }
  entries.resize(count);
}

class TimingTableReader {
 public:
  explicit TimingTableReader(TableReader rows)
      : rows_(std::move(rows)),
        variant_(*rows_.find("variant")),
        time_(*rows_.find("time_us")),
        fold_(rows_.find("fold")),
        outcome_(rows_.find("outcome")) {}

  void use_schema(const Schema& schema) {
    table_.schema = schema;
    for (const Field& field : schema.fields) columns_.push_back(*rows_.find(field.name));
    open_kinds_.resize(columns_.size());
  }

  Status find_schema(const std::vector<std::string>& kinds) {
    // With no field before `variant`, the columns were reordered, and the fields follow it.
    for (std::size_t column = 0; column < rows_.columns().size(); ++column) {
      if (column == variant_ && !columns_.empty()) break;
      const std::string& written = rows_.columns()[column];
      const std::string key = column_key(written);
      const bool other =
          column == variant_ || column == time_ || column == fold_ || column == outcome_;
      if (other || key.empty() || starts_with(key, "knob_")) continue;
      columns_.push_back(column);
      const auto alike = std::count_if(rows_.columns().begin(), rows_.columns().end(),
                                       [&](const auto& name) { return column_key(name) == key; });
      table_.schema.fields.push_back({alike == 1 ? key : written, Role::size});
    }
    if (columns_.empty() || columns_.size() > Schema::max_fields) {
      return rows_.failure(
          fmt::format("the columns before 'variant' describe the problem: there "
                      "must be 1 to {} of them, but there are {}",
                      Schema::max_fields, columns_.size()));
    }
    open_kinds_.resize(columns_.size());
    const std::vector<std::string> names = table_.schema.names();
    for (const std::string& kind : kinds) {
      const auto position = find_column(names, kind);
      if (!position) {
        return rows_.failure(fmt::format("the kind {} is not a column before 'variant' ({}){}",
                                         shown(kind), join(names, ", "),
                                         did_you_mean(kind, names)));
      }
      table_.schema.fields[*position].role = Role::kind;
      open_kinds_[*position].emplace();
    }
    return {};
  }

  Result<TimingTable> read() {
    KERNSEL_TRY(rows_.for_each_row([&] { return read_row(); }));
    if (table_.entries.empty()) return rows_.failure("the table has a header but no rows");
    for (std::size_t i = 0; i < open_kinds_.size(); ++i) {
      if (open_kinds_[i]) open_kinds_[i]->settle(table_.schema.fields[i], i, table_.problems);
    }
    if (!table_.settings.empty()) table_.settings.resize(table_.solutions.size());
    merge_repeats(table_.entries);
    return std::move(table_);
  }

 private:
  Status read_row() {
    TimingTable::Entry entry;
    KERNSEL_ASSIGN(entry.problem, read_problem());
    name_ = rows_.text(variant_);
    if (name_.empty()) return rows_.failure(variant_, "a name is needed, but it is empty");
    name_ = with_knob_separator(std::move(name_), ';', ',');
    const auto count = static_cast<std::uint32_t>(solutions_.size());
    entry.solution = solutions_.try_emplace(name_, count).first->second;
    if (entry.solution == count) {
      table_.solutions.push_back(name_);
      if (Setting setting = read_setting(); !setting.empty()) {
        table_.settings.resize(count);
        table_.settings.push_back(std::move(setting));
      }
    }

    KERNSEL_ASSIGN(entry.outcome, read_outcome());
    if (entry.outcome == Outcome::timed || entry.outcome == Outcome::dropped) {
      KERNSEL_ASSIGN(entry.time_us, rows_.real(time_));
      if (!std::isfinite(entry.time_us) || entry.time_us <= 0) {
        return rows_.failure(time_, fmt::format("{} is not a positive, finite time; leave out the "
                                                "row of a run that failed",
                                                shown(rows_.text(time_))));
      }
    }
    if (fold_) KERNSEL_TRY(read_fold(entry.problem));
    table_.entries.push_back(entry);
    return {};
  }

  /// From the `knob_*` columns. An empty cell is a knob that this solution lacks.
  Setting read_setting() const {
    constexpr std::string_view prefix = "knob_";
    Setting setting;
    for (std::size_t column = 0; column < rows_.columns().size(); ++column) {
      const std::string key = column_key(rows_.columns()[column]);
      if (!starts_with(key, prefix) || rows_.text(column).empty()) continue;
      setting.push_back(
          {key.substr(prefix.size()), KnobValue::parse(rows_.text(column), KnobType::integer)});
    }
    return setting;
  }

  Result<std::uint32_t> read_problem() {
    previous_.values.swap(problem_.values);
    problem_.values.clear();
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const Field& field = table_.schema.fields[i];
      const std::string_view cell = rows_.text(columns_[i]);
      const auto value = open_kinds_[i] ? open_kinds_[i]->number(cell) : field_value(field, cell);
      if (!value) {
        const bool word = field.role == Role::size && !cell.empty() && cell[0] >= 'A';
        return rows_.failure(columns_[i],
                             fmt::format("{}{}", value.error().message(),
                                         word ? "; if it is a category, name it as a kind" : ""));
      }
      problem_.values.push_back(*value);
    }
    if (problem_ == previous_) return position_;
    const auto count = static_cast<std::uint32_t>(problems_.size());
    position_ = problems_.try_emplace(problem_, count).first->second;
    if (position_ == count) table_.problems.push_back(problem_);
    return position_;
  }

  Result<Outcome> read_outcome() const {
    if (!outcome_ || rows_.text(*outcome_).empty()) return Outcome::timed;
    const std::string cell = column_key(rows_.text(*outcome_));
    const auto found = std::find(outcome_cells.begin(), outcome_cells.end(), cell);
    if (found != outcome_cells.end()) return static_cast<Outcome>(found - outcome_cells.begin());
    return rows_.failure(*outcome_,
                         fmt::format("{} is none of {}", shown(cell), join(outcome_cells, ", ")));
  }

  Status read_fold(std::uint32_t problem) {
    constexpr std::int64_t most = 999'999;
    KERNSEL_ASSIGN(const std::int64_t fold, rows_.integer(*fold_));
    if (fold < 0 || fold > most) {
      return rows_.failure(*fold_, fmt::format("{} is not between 0 and {}", fold, most));
    }
    if (problem == table_.folds.size()) table_.folds.push_back(static_cast<std::uint32_t>(fold));
    if (table_.folds[problem] == fold) return {};
    return rows_.failure(*fold_,
                         fmt::format("this problem is in fold {} here, but in fold {} above", fold,
                                     table_.folds[problem]));
  }

  TableReader rows_;
  std::size_t variant_;
  std::size_t time_;
  std::optional<std::size_t> fold_;
  std::optional<std::size_t> outcome_;
  std::vector<std::size_t> columns_;  ///< One for each field.
  std::vector<std::optional<OpenKind>> open_kinds_;
  TimingTable table_;
  std::map<AnyProblem, std::uint32_t> problems_;
  std::unordered_map<std::string, std::uint32_t> solutions_;
  AnyProblem problem_;
  AnyProblem previous_;
  std::uint32_t position_ = 0;
  std::string name_;
};

}  // namespace detail

KERNSEL_DETAIL_INLINE Result<TimingTable> read_timing_table(const TextSource& source,
                                                            const std::vector<std::string>& kinds) {
  KERNSEL_ASSIGN(auto rows, detail::TableReader::open(source, {"variant", "time_us"}));
  detail::TimingTableReader reader(std::move(rows));
  KERNSEL_TRY(reader.find_schema(kinds));
  return reader.read();
}

KERNSEL_DETAIL_INLINE Result<TimingTable> read_timing_table_of(const Schema& schema,
                                                               const TextSource& source) {
  std::vector<std::string> required = schema.names();
  required.insert(required.end(), {"variant", "time_us"});
  KERNSEL_ASSIGN(auto rows, detail::TableReader::open(source, required));
  detail::TimingTableReader reader(std::move(rows));
  reader.use_schema(schema);
  return reader.read();
}

KERNSEL_DETAIL_INLINE std::string timing_table_csv(const TimingTable& table, TimingRows rows,
                                                   KnobColumns columns) {
  detail::TableWriter writer;
  for (const Field& field : table.schema.fields) writer.cell(field.name);
  std::vector<std::string> knobs;
  for (const Setting& setting : table.settings) {
    for (const Assignment& each : setting) {
      if (std::find(knobs.begin(), knobs.end(), each.knob) == knobs.end())
        knobs.push_back(each.knob);
    }
  }
  if (columns == KnobColumns::left_out) knobs.clear();
  writer.cell("variant");
  for (const std::string& knob : knobs) writer.cell("knob_" + knob);
  writer.cell("time_us");
  if (!table.folds.empty()) writer.cell("fold");
  if (rows == TimingRows::all) writer.cell("outcome");
  writer.end_row();
  for (const TimingTable::Entry& entry : table.entries) {
    if (rows == TimingRows::timed && entry.outcome != Outcome::timed) continue;
    for (const std::int64_t value : table.problems[entry.problem].values) writer.cell(value);
    writer.cell(detail::with_knob_separator(table.solutions[entry.solution], ',', ';'));
    for (const std::string& knob : knobs) {
      const KnobValue* const value = find_value(table.settings[entry.solution], knob);
      writer.cell(value != nullptr ? value->text() : "");
    }
    entry.time_us > 0 ? writer.cell(entry.time_us) : writer.cell("");
    if (!table.folds.empty()) writer.cell(table.folds[entry.problem]);
    if (rows == TimingRows::all) {
      writer.cell(detail::outcome_cells[static_cast<std::size_t>(entry.outcome)]);
    }
    writer.end_row();
  }
  return writer.take();
}

KERNSEL_DETAIL_END_NAMESPACE
