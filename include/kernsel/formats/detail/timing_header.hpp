#pragma once

#include <kernsel/formats/detail/benchmark_names.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// What the header of a table of timings, and the rows just below it, say about its columns.
struct TimingHeader {
  enum class Form : std::uint8_t { plain, google_benchmark, nvbench, aiter_moe };

  std::vector<std::string> names;
  Form form = Form::plain;
  std::vector<std::size_t> times;  ///< Several, if each is one solution's.
  std::optional<std::size_t> solution;
  std::optional<std::size_t> unit;

  /// The line near the start that is most like a header. It has no `times` if none is one.
  static Result<TimingHeader> find(std::string_view start, const TimingCells& cells,
                                   std::size_t& line) {
    KERNSEL_ASSIGN(auto lines, LineReader::open(TextSource::memory(start)));
    TimingHeader best;
    for (std::size_t seen = 0;
         seen <= TableReader::max_title_lines && lines.next().value_or(false);) {
      const std::string_view text = trimmed(lines.line());
      if (text.empty() || starts_with(text, "# ")) continue;
      ++seen;
      Header header = Header::of(text, {});
      const auto is_number = [](const std::string& cell) { return parse_real(cell).has_value(); };
      if (std::any_of(header.columns.begin(), header.columns.end(), is_number)) continue;
      if (header.columns.size() > TimingCells::max_columns)
        header.columns.resize(TimingCells::max_columns + 1);
      TimingHeader next{std::move(header.columns)};
      next.read_names(cells);
      if (next.claim() <= best.claim()) continue;
      best = std::move(next);
      line = lines.number();
    }
    if (best.times.empty() && !best.solution && best.names.size() > 2 && cells.options.unit &&
        cells.options.times.empty()) {
      best.take_columns_of_fractions(start, cells);
    }
    return best;
  }

  [[nodiscard]] bool has(std::string_view name) const {
    return find_column(names, name).has_value();
  }

  /// Of a column that is none of `times`, nor an outcome.
  [[nodiscard]] ColumnUse use_of(std::size_t column) const {
    const std::string& name = names[column];
    const std::string key = column_key(name);
    if (column == solution) return ColumnUse::solution;
    if (key == "fold") return ColumnUse::fold;
    if (starts_with(key, "knob_")) return ColumnUse::knob;
    if (form == Form::google_benchmark || is_bookkeeping_name(name)) return ColumnUse::ignored;
    if (is_measurement_name(name))
      return form == Form::plain && column < solution ? ColumnUse::figure : ColumnUse::ignored;
    if (form == Form::nvbench &&
        (is_among(key, "device samples") || contains(key, "(") || contains(key, "scaling")))
      return ColumnUse::ignored;
    if (is_device_name(name)) return ColumnUse::if_varying;
    if (form == Form::nvbench) return use_of_axis(name);
    if (form == Form::aiter_moe) return use_in_moe_table(key);
    if (!solution)
      return times.size() == 1 && is_knob_name(name) ? ColumnUse::knob : ColumnUse::problem;
    return column < *solution ? ColumnUse::problem : ColumnUse::unknown;
  }

 private:
  [[nodiscard]] std::tuple<bool, bool, std::size_t> claim() const {
    return {!times.empty() && names.size() > 1, solution && names.size() > 1, names.size()};
  }

  static ColumnUse use_in_moe_table(std::string_view key) {
    if (is_among(key, "token model_dim inter_dim expert topk")) return ColumnUse::size;
    if (is_among(key, "us1 us2 err1 err2 _tag tag")) return ColumnUse::ignored;
    const bool is_knob =
        starts_with(key, "kernel") || is_knob_name(key) || is_among(key, "run_1stage xbf16 flat");
    return is_knob ? ColumnUse::knob : ColumnUse::kind;
  }

  void read_names(const TimingCells& cells) {
    const TimingOptions& options = cells.options;
    if (has("real_time") && has("time_unit") && has("name")) form = Form::google_benchmark;
    if (has("Benchmark") && has("Device Name") && has("Skipped")) form = Form::nvbench;
    if (has("token") && has("model_dim") && has("inter_dim") && has("topk")) form = Form::aiter_moe;
    unit = has("time_unit") ? find_column(names, "time_unit") : find_column(names, "unit");
    if (unit && cells.stated_use(names[*unit])) unit.reset();
    if (form == Form::google_benchmark) solution = find_column(names, "name");
    if (form == Form::nvbench) solution = find_column(names, "Benchmark");
    for (const std::string_view name : split(solution_names, ' ')) {
      if (!solution && form != Form::aiter_moe && !cells.stated_use(name))
        solution = find_column(names, name);
    }
    if (!options.solution.empty()) solution = find_column(names, options.solution);
    for (const std::string& name : options.times) {
      if (const auto column = find_column(names, name)) times.push_back(*column);
    }
    if (times.size() != options.times.size()) times.clear();
    if (options.times.empty()) find_times(cells);
  }

  void find_times(const TimingCells& cells) {
    std::vector<std::size_t> rates;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (i == solution || starts_with(column_key(names[i]), "knob_") || cells.stated_use(names[i]))
        continue;
      if (time_rank(names[i]) > 0) times.push_back(i);
      if (is_rate_name(names[i]) && !is_among(column_key(names[i]), "flop flops"))
        rates.push_back(i);
    }
    if (times.empty()) times = rates;
    if (times.empty()) return;
    const auto names_a_solution = [&](std::size_t i) {
      const std::string bare = without_unit(names[i]);
      const std::vector<std::string> words = name_words(bare);
      return std::any_of(words.begin(), words.end(), [](const std::string& word) {
        return !is_among(word, time_words) && !is_among(word, centre_words) &&
               !time_unit_of(word) && !is_rate_name(word) &&
               !is_among(word, "gpu cpu kernel real wall total gb");
      });
    };
    std::vector<std::size_t> each;
    std::copy_if(times.begin(), times.end(), std::back_inserter(each), names_a_solution);
    const std::size_t best = *std::max_element(times.begin(), times.end(), [&](auto a, auto b) {
      return time_rank(names[a]) < time_rank(names[b]);
    });
    times = !solution && form == Form::plain && each.size() > 1 ? each : std::vector{best};
  }

  /// For a column for each solution under bare names, as Triton's benchmarks write them.
  void take_columns_of_fractions(std::string_view start, const TimingCells& cells) {
    auto table = TableReader::open(TextSource::memory(start), {names.back()});
    std::vector<bool> has_fractions(names.size());
    while (table && table->next().value_or(false)) {
      for (std::size_t i = 0; i < names.size(); ++i) {
        const Result<double> value = table->real(i);
        has_fractions[i] = has_fractions[i] || (value && *value != std::floor(*value));
      }
    }
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (has_fractions[i] && !cells.stated_use(names[i]) && !is_measurement_name(names[i]))
        times.push_back(i);
    }
  }
};

/// Reads the rows of a table of timings.
class TimingRowReader {
 public:
  TimingRowReader(TableReader table, TimingHeader header, TimingCells& cells)
      : table_(std::move(table)), header_(std::move(header)), cells_(cells) {}

  Status read() {
    KERNSEL_TRY(bind_times());
    bind_others();
    return table_.for_each_row([&] { return read_row(); });
  }

 private:
  using Form = TimingHeader::Form;

  Status bind_times() {
    const std::optional<TimeUnit> given = cells_.options.unit;
    std::vector<std::string_view> names;
    std::string remark;
    for (const std::size_t column : header_.times) {
      const std::string& name = header_.names[column];
      names.emplace_back(name);
      const std::optional<TimeUnit> unit = given                ? given
                                           : is_rate_name(name) ? TimeUnit::rate
                                                                : unit_in_name(name);
      if (!unit && !header_.unit && time_rank(name) == 0) {
        return table_.failure(
            column,
            "the name gives no unit; say --unit s, ms, us or ns, or rate if more is better");
      }
      units_.push_back(unit.value_or(TimeUnit::us));
      if (unit == TimeUnit::rate) remark = ", where more is better";
      if (!unit && !header_.unit) remark = ", taken as us";
    }
    if (names.size() > 1) remark += ", one for each solution";
    if (column_key(names[0]) != "time_us" || !remark.empty())
      cells_.time_note = join(names, ", ") + remark;
    return {};
  }

  void bind_others() {
    const std::vector<std::size_t>& times = header_.times;
    for (std::size_t i = 0; i < header_.names.size(); ++i) {
      const std::string& name = header_.names[i];
      const bool is_stated = cells_.stated_use(name).has_value();
      if (name.empty() || i == header_.unit || std::count(times.begin(), times.end(), i) > 0)
        continue;
      if (is_outcome_name(name) && !is_stated) {
        outcomes_.emplace_back(i, column_key(name));
      } else if (header_.form != Form::google_benchmark || (is_stated && i != header_.solution)) {
        TimingColumn& column = cells_.column(name, header_.use_of(i));
        column.is_in_name = header_.form != Form::plain;
        columns_.emplace_back(i, &column);
      }
    }
    if (header_.form != Form::aiter_moe) return;
    cells_.default_solution = "fmoe";
    cells_.holds_winners = true;
  }

  Status read_row() {
    Outcome outcome = Outcome::timed;
    for (const auto& [column, key] : outcomes_) {
      const auto own = outcome_in(key, trimmed(table_.text(column)));
      if (!own) return table_.failure(column, own.error().message());
      outcome = std::max(outcome, *own);
    }
    for (std::size_t i = 0; i < header_.times.size(); ++i) {
      const std::size_t column = header_.times[i];
      const bool is_wide = header_.times.size() > 1;
      if (is_wide && trimmed(table_.text(column)).empty()) continue;
      if (header_.form == Form::google_benchmark &&
          !set_google_benchmark_name(trimmed(table_.text(*header_.solution)), cells_))
        continue;
      for (const auto& [position, target] : columns_) target->next = trimmed(table_.text(position));
      if (is_wide) cells_.set("variant", ColumnUse::solution, without_unit(header_.names[column]));
      std::optional<double> time = 0.0;
      if (outcome <= Outcome::dropped) {
        KERNSEL_ASSIGN(time, read_time(column, units_[i]));
      }
      KERNSEL_TRY(
          cells_.end_row(time ? outcome : Outcome::failed, time.value_or(0), table_.line()));
    }
    return {};
  }

  /// Empty for a run that failed.
  Result<std::optional<double>> read_time(std::size_t column, TimeUnit unit) {
    std::string_view cell = trimmed(table_.text(column));
    const std::size_t digits = cell.find_last_of("0123456789") + 1;
    if (digits == 0 && (cell.empty() || outcome_of_word(cell) >= Outcome::failed ||
                        is_among(lowercase(cell), "- -- na n/a #n/a none null"))) {
      return std::nullopt;
    }
    const auto suffix = digits > 0 && digits < cell.size()
                            ? time_unit_of(trimmed(cell.substr(digits)))
                            : std::nullopt;
    if (suffix) {
      unit = *suffix;
      cell = cell.substr(0, digits);
    } else if (header_.unit && !cells_.options.unit) {
      const std::string_view word = trimmed(table_.text(*header_.unit));
      const auto own = is_rate_name(word) ? TimeUnit::rate : time_unit_of(lowercase(word));
      if (!own)
        return table_.failure(*header_.unit,
                              fmt::format("{} is none of s, ms, us, ns", shown(word)));
      unit = *own;
    }
    KERNSEL_ASSIGN(const double value, table_.real(column, cell));
    if (value == 0 && header_.form == Form::aiter_moe) return 0.0;
    if (value == 0 && unit != TimeUnit::rate) {
      return table_.failure(
          column,
          "a time must be positive; write more digits, or leave the cell empty if the run failed");
    }
    const double time_us = microseconds(value, unit);
    return std::isfinite(time_us) && time_us > 0 ? std::optional(time_us) : std::nullopt;
  }

  TableReader table_;
  TimingHeader header_;
  TimingCells& cells_;
  std::vector<TimeUnit> units_;  ///< For each column of times.
  std::vector<std::pair<std::size_t, std::string>> outcomes_;
  std::vector<std::pair<std::size_t, TimingColumn*>> columns_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
