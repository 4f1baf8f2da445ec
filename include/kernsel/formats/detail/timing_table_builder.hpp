#pragma once

#include <map>
#include <set>

#include <kernsel/formats/detail/column_uses.hpp>
#include <kernsel/formats/detail/field_cells.hpp>
#include <kernsel/knobs/detail/solution_name.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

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

/// Turns cells whose columns are settled into a table.
class TimingTableBuilder {
 public:
  explicit TimingTableBuilder(TimingCells& cells) : cells_(cells), rows_(cells.rows.size()) {}

  Result<TimingTable> build() {
    table_.entries.resize(rows_);
    KERNSEL_TRY(add_problems());
    KERNSEL_TRY(add_solutions());
    KERNSEL_TRY(add_folds());
    add_times();
    merge_repeats(table_.entries);
    return std::move(table_);
  }

 private:
  [[nodiscard]] Failure failure(const TimingColumn& column, std::size_t row,
                                std::string_view cause) const {
    return fail(ErrorCode::bad_file, "{}, column {}: {}", cells_.place(row), shown(column.name),
                cause);
  }

  /// A column of integers keeps them. Any other gets labels, in alphabetical order.
  static std::vector<std::string> labels_of(const TimingColumn& column) {
    std::set<std::string> labels;
    bool has_words = false;
    for (const std::string& text : column.texts) {
      if (text.empty()) continue;
      has_words |= !field_value({"", Role::kind}, text);
      labels.insert(label_of(text));
    }
    if (!column.is_stated && std::count(column.cells.begin(), column.cells.end(), 0U) > 0) {
      has_words = true;
      labels.insert("none");
    }
    return has_words ? std::vector(labels.begin(), labels.end()) : std::vector<std::string>();
  }

  static std::string label_of(std::string_view text) {
    const auto whole = whole_number(text);
    return whole ? std::to_string(*whole) : lowercase(text);
  }

  /// The column of each field.
  Result<TimingColumns> find_fields() {
    TimingColumns columns = columns_with(cells_, {ColumnUse::size, ColumnUse::kind});
    std::vector<std::string> names;
    for (const TimingColumn* column : columns) names.push_back(column->name);
    if (const std::optional<Schema>& schema = cells_.options.schema) {
      table_.schema = *schema;
      TimingColumns ordered;
      for (const Field& field : schema->fields)
        ordered.push_back(columns[*find_column(names, field.name)]);
      return ordered;
    }
    if (columns.empty() || columns.size() > Schema::max_fields) {
      return fail(ErrorCode::bad_file,
                  "{}: the columns before 'variant' describe the problem: there must be 1 to {} of "
                  "them, but there are {}",
                  cells_.files[0], Schema::max_fields, columns.size());
    }
    for (const TimingColumn* column : columns) {
      const std::string key = column_key(column->name);
      const auto alike = std::count_if(names.begin(), names.end(),
                                       [&](const auto& name) { return column_key(name) == key; });
      Field field{alike == 1 ? key : column->name,
                  column->use == ColumnUse::kind ? Role::kind : Role::size};
      if (field.role == Role::kind)
        field.labels = column->labels.empty() ? labels_of(*column) : column->labels;
      table_.schema.fields.push_back(std::move(field));
    }
    return columns;
  }

  Result<std::int64_t> value_of(const Field& field, const TimingColumn& column,
                                const std::string& text) const {
    if (text.empty() && (column.is_stated || field.labels.empty())) {
      return fail(ErrorCode::bad_file, "a value is needed, but it is empty");
    }
    if (!cells_.options.schema && column.labels.empty() && !field.labels.empty()) {
      const std::string label = text.empty() ? "none" : label_of(text);
      return std::lower_bound(field.labels.begin(), field.labels.end(), label) -
             field.labels.begin();
    }
    auto value = field_value(field, text);
    if (value || field.role != Role::size || text[0] < 'A') return value;
    return fail(ErrorCode::bad_file, "{}; if it is a category, name it as a kind",
                value.error().message());
  }

  Status add_problems() {
    KERNSEL_ASSIGN(const TimingColumns columns, find_fields());
    const RowGroups groups(rows_, columns);
    std::vector<std::uint32_t> positions;  // Two groups may spell one problem.
    std::map<AnyProblem, std::uint32_t> known;
    for (std::size_t row = 0; row < rows_; ++row) {
      if (groups.numbers[row] == positions.size()) {
        AnyProblem problem;
        for (std::size_t i = 0; i < columns.size(); ++i) {
          const auto value = value_of(table_.schema.fields[i], *columns[i], columns[i]->text(row));
          if (!value) return failure(*columns[i], row, value.error().message());
          problem.values.push_back(*value);
        }
        const auto [found, is_new] = known.try_emplace(problem, known.size());
        if (is_new) table_.problems.push_back(std::move(problem));
        positions.push_back(found->second);
      }
      table_.entries[row].problem = positions[groups.numbers[row]];
    }
    return {};
  }

  /// An empty cell is a knob that this solution lacks.
  static Setting setting_of(const TimingColumns& knobs, std::size_t row) {
    constexpr std::string_view prefix = "knob_";
    Setting setting;
    for (const TimingColumn* knob : knobs) {
      const std::string key = column_key(knob->name);
      const std::string& text = knob->text(row);
      if (text.empty()) continue;
      const auto whole = whole_number(text);
      setting.push_back({starts_with(key, prefix) ? key.substr(prefix.size()) : knob->name,
                         whole ? KnobValue(*whole) : KnobValue::parse(text, KnobType::integer)});
    }
    return setting;
  }

  static std::string with_knobs(std::string name, const Setting& setting) {
    if (setting.empty()) return name;
    name.back() == ']' ? void(name.back() = ',') : void(name += '[');
    for (const auto& [knob, value] : setting)
      name += fmt::format("{}={},", percent_encoded(knob), percent_encoded(value.text()));
    name.back() = ']';
    return name;
  }

  Status add_solutions() {
    const TimingColumns named = columns_with(cells_, {ColumnUse::solution});
    const TimingColumns knobs = columns_with(cells_, {ColumnUse::knob});
    RowGroups groups(rows_, named);
    // A name stands alone if it settles every knob.
    TimingColumns in_name;
    std::copy_if(knobs.begin(), knobs.end(), std::back_inserter(in_name),
                 [&](const TimingColumn* knob) {
                   return knob->is_in_name || named.empty() || !groups.determines(knob->cells);
                 });
    for (const TimingColumn* knob : in_name) groups.split_by(knob->cells);
    std::vector<std::uint32_t> positions;
    std::unordered_map<std::string, std::uint32_t> known;
    for (std::size_t row = 0; row < rows_; ++row) {
      if (groups.numbers[row] == positions.size()) {
        std::string name = named.empty() ? cells_.default_solution : "";
        for (const TimingColumn* column : named) name += column->text(row);
        if (name.empty()) return failure(*named[0], row, "a name is needed, but it is empty");
        name = with_knobs(with_knob_separator(std::move(name), ';', ','), setting_of(in_name, row));
        const auto [found, is_new] = known.try_emplace(name, known.size());
        if (is_new) table_.solutions.push_back(std::move(name));
        if (is_new && !knobs.empty()) table_.settings.push_back(setting_of(knobs, row));
        positions.push_back(found->second);
      }
      table_.entries[row].solution = positions[groups.numbers[row]];
    }
    const auto is_empty = [](const Setting& setting) { return setting.empty(); };
    if (std::all_of(table_.settings.begin(), table_.settings.end(), is_empty))
      table_.settings.clear();
    return {};
  }

  Status add_folds() {
    constexpr std::int64_t most = 999'999;
    for (const TimingColumn* column : columns_with(cells_, {ColumnUse::fold})) {
      for (std::size_t row = 0; row < rows_; ++row) {
        const auto fold = whole_number(column->text(row));
        if (!fold) return failure(*column, row, fold.error().message());
        if (*fold < 0 || *fold > most)
          return failure(*column, row, fmt::format("{} is not between 0 and {}", *fold, most));
        const std::uint32_t problem = table_.entries[row].problem;
        if (problem == table_.folds.size())
          table_.folds.push_back(static_cast<std::uint32_t>(*fold));
        if (table_.folds[problem] == *fold) continue;
        return failure(*column, row,
                       fmt::format("this problem is in fold {} here, but in fold {} above", *fold,
                                   table_.folds[problem]));
      }
    }
    return {};
  }

  /// A winner with no time gets 1 us, unless that would put it ahead of one that was measured.
  void add_times() {
    std::vector<bool> is_measured(table_.problems.size());
    for (std::size_t row = 0; row < rows_; ++row) {
      if (cells_.rows[row].time_us > 0) is_measured[table_.entries[row].problem] = true;
    }
    std::size_t kept = 0;
    std::vector<std::size_t> failed;
    for (std::size_t row = 0; row < rows_; ++row) {
      TimingTable::Entry entry = table_.entries[row];
      entry.outcome = cells_.rows[row].outcome;
      entry.time_us = cells_.rows[row].time_us;
      if (entry.outcome == Outcome::failed) failed.push_back(row);
      if (entry.outcome == Outcome::timed && entry.time_us == 0) {
        if (is_measured[entry.problem]) continue;
        entry.time_us = 1;
      }
      table_.entries[kept++] = entry;
    }
    table_.entries.resize(kept);
    if (failed.empty()) return;
    log(cells_.options.logger, Severity::info,
        fmt::format("{}: a run that failed or has no time{}", cells_.place(failed[0]),
                    failed.size() > 1 ? fmt::format(", and {} more", failed.size() - 1) : ""));
  }

  TimingCells& cells_;
  std::size_t rows_;
  TimingTable table_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
