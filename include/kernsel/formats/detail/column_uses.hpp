#pragma once

#include <numeric>

#include <kernsel/formats/detail/timing_cells.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

using TimingColumns = std::vector<TimingColumn*>;

/// Numbers the rows so that those that agree in some columns share a number.
struct RowGroups {
  RowGroups(std::size_t rows, const TimingColumns& columns) : numbers(rows) {
    for (const TimingColumn* column : columns) split_by(column->cells);
  }

  std::vector<std::uint32_t> numbers;  ///< In order of appearance.
  std::size_t count = 1;

  RowGroups& split_by(const std::vector<std::uint32_t>& cells) {
    if (determines(cells)) return *this;
    std::unordered_map<std::uint64_t, std::uint32_t> pairs;
    std::uint64_t previous = ~std::uint64_t{0};
    for (std::size_t row = 0; row < numbers.size(); ++row) {
      const std::uint64_t pair = std::uint64_t{numbers[row]} << 32U | cells[row];
      numbers[row] = std::exchange(previous, pair) == pair
                         ? numbers[row - 1]
                         : pairs.try_emplace(pair, pairs.size()).first->second;
    }
    count = pairs.size();
    return *this;
  }

  /// Whether the rows of each group have one value.
  [[nodiscard]] bool determines(const std::vector<std::uint32_t>& cells) const {
    return groups_that_differ(cells) == 0;
  }

  [[nodiscard]] std::size_t groups_that_differ(const std::vector<std::uint32_t>& cells) const {
    constexpr std::uint32_t unseen = ~0U;
    constexpr std::uint32_t several = ~1U;
    std::vector<std::uint32_t> values(count, unseen);
    for (std::size_t row = 0; row < numbers.size(); ++row) {
      std::uint32_t& value = values[numbers[row]];
      value = value == unseen || value == cells[row] ? cells[row] : several;
    }
    return static_cast<std::size_t>(std::count(values.begin(), values.end(), several));
  }
};

inline TimingColumns columns_with(TimingCells& cells, std::initializer_list<ColumnUse> uses) {
  TimingColumns found;
  for (TimingColumn& column : cells.columns) {
    if (std::find(uses.begin(), uses.end(), column.use) != uses.end()) found.push_back(&column);
  }
  return found;
}

inline std::string names_of(const TimingColumns& columns) {
  std::vector<std::string> names;
  for (const TimingColumn* column : columns) names.push_back(printable(column->name, 60));
  return join(names, ", ");
}

/// Leaves every column a size, a kind, the solution, a knob, the fold or ignored.
class ColumnSettler {
 public:
  explicit ColumnSettler(TimingCells& cells) : cells_(cells), rows_(cells.rows.size()) {}

  Status settle() {
    using U = ColumnUse;
    if (with({U::problem, U::figure, U::size, U::kind}).empty() && !cells_.options.schema) {
      // The columns were reordered, and the problem follows the solution.
      for (TimingColumn* column : with({U::unknown})) column->use = U::problem;
    }
    const bool has_one_name = RowGroups(rows_, with({U::solution})).count == 1;
    for (TimingColumn* column : with({U::problem, U::if_varying})) {
      if (column->use == U::if_varying && !column->varies()) {
        column->use = U::absent;
      } else if (column->use == U::problem && has_one_name && is_knob_name(column->name) &&
                 column->varies()) {
        infer(*column, U::knob);
      } else if (cells_.options.schema) {
        column->use = U::unknown;
      } else {
        settle_as_field(*column);
      }
    }
    for (TimingColumn* column : with({U::figure})) settle_figure(*column);
    for (TimingColumn* column : with({U::unknown})) settle_unknown(*column);
    if (with({U::solution, U::knob}).empty()) {
      return fail(ErrorCode::bad_file,
                  "{}: no column names the solution; call it 'variant', or give --solution-column "
                  "or --knob, or --time-column with a column for each",
                  cells_.files[0]);
    }
    if (!cells_.holds_winners) KERNSEL_TRY(check_comparisons());
    describe();
    return {};
  }

 private:
  [[nodiscard]] TimingColumns with(std::initializer_list<ColumnUse> uses) const {
    return columns_with(cells_, uses);
  }

  void infer(TimingColumn& column, ColumnUse use) {
    column.use = use;
    has_inferred_ = true;
  }

  void warn(std::string_view text) const {
    log(cells_.options.logger, Severity::warning, fmt::format("{}: {}", cells_.files[0], text));
  }

  /// A few words or fractions among whole numbers are slips, which reading it as a size reports.
  void settle_as_field(TimingColumn& column) {
    std::size_t words = 0;
    std::size_t fractions = 0;
    for (std::size_t i = 1; i < column.texts.size(); ++i) {
      std::string text = column.texts[i];
      std::replace(text.begin(), text.end(), ',', '.');
      const auto number = parse_real(text);
      words += number || text.find_first_not_of("0123456789. \xC2\xA0") == text.npos ? 0U : 1U;
      // `4.096` may be a size with a thousands separator.
      const bool may_be_grouped = text[0] != '0' && text.size() - text.rfind('.') == 4;
      fractions += number && *number != std::floor(*number) && !may_be_grouped ? 1U : 0U;
    }
    const std::size_t distinct = column.texts.size() - 1;
    if (column.use == ColumnUse::if_varying && is_device_name(column.name)) {
      warn(fmt::format(
          "the rows are from several devices, which {} tells apart; --where {}={} takes one",
          shown(column.name), printable(column.name), printable(column.texts[1])));
      infer(column, ColumnUse::kind);
    } else if (distinct == 0 || (2 * fractions >= distinct && 2 * distinct > rows_)) {
      infer(column, ColumnUse::ignored);
    } else if (words == distinct || 2 * fractions >= distinct) {
      infer(column, ColumnUse::kind);
    } else {
      column.use = ColumnUse::size;
    }
  }

  /// `bandwidth` or `iterations` is a size if the solutions of a problem agree in it.
  void settle_figure(TimingColumn& column) {
    using U = ColumnUse;
    const auto is_whole = [](const std::string& text) { return whole_number(text).has_value(); };
    const bool may_be_size = !cells_.options.schema &&
                             std::all_of(column.texts.begin() + 1, column.texts.end(), is_whole);
    const RowGroups problems = RowGroups(rows_, with({U::size, U::kind})).split_by(column.cells);
    const std::size_t compared =
        problems.groups_that_differ(RowGroups(rows_, with({U::solution, U::knob})).numbers);
    infer(column, may_be_size && 2 * compared > problems.count ? U::size : U::ignored);
  }

  void settle_unknown(TimingColumn& column) {
    using U = ColumnUse;
    const bool is_measured = 2 * column.texts.size() > rows_ + 2 && rows_ > 8;
    if (!column.varies() || is_measured) return infer(column, U::ignored);
    const RowGroups solutions(rows_, with({U::solution}));
    if (solutions.determines(column.cells) && rows_ >= 2 * solutions.count)
      return infer(column, U::knob);
    if (RowGroups(rows_, with({U::size, U::kind, U::solution, U::knob})).determines(column.cells)) {
      return infer(column, U::ignored);
    }
    if (is_knob_name(column.name)) return infer(column, U::knob);
    infer(column, U::ignored);
    if (!cells_.options.schema) return settle_as_field(column);
    warn(
        fmt::format("rows of one problem and solution differ in {}, which is ignored; --where or "
                    "--knob says otherwise",
                    shown(column.name)));
  }

  /// A knob, a row's number or a throughput that is taken for a size gives each row a problem of
  /// its own, and then every solution is the best.
  Status check_comparisons() const {
    const RowGroups solutions(rows_, with({ColumnUse::solution, ColumnUse::knob}));
    if (solutions.count == 1) return {};
    const TimingColumns fields = with({ColumnUse::size, ColumnUse::kind});
    TimingColumns following;
    TimingColumns unique;
    TimingColumns others;
    for (TimingColumn* column : fields) {
      const bool is_doubtful =
          !column->is_stated && column->use == ColumnUse::size && column->varies();
      const bool follows =
          is_doubtful && rows_ >= 2 * solutions.count && solutions.determines(column->cells);
      const bool is_unique = is_doubtful && 2 * column->texts.size() > rows_ + 2;
      (follows ? following : is_unique ? unique : others).push_back(column);
    }
    const auto compares = [&](const RowGroups& problems) {
      return 2 * problems.groups_that_differ(solutions.numbers) > problems.count;
    };
    const RowGroups problems(rows_, fields);
    const RowGroups fewer(rows_, others);
    const std::string advice =
        (following.empty() ? ""
                           : fmt::format("{} follows the variant, so give --knob {}",
                                         names_of(following), printable(following[0]->name))) +
        (following.empty() || unique.empty() ? "" : "; ") +
        (unique.empty() ? ""
                        : fmt::format("{} differs from row to row, so give --ignore {}",
                                      names_of(unique), printable(unique[0]->name)));
    const bool has_none = problems.groups_that_differ(solutions.numbers) == 0;
    if (!compares(problems) && !advice.empty() && !others.empty() && compares(fewer) &&
        4 * RowGroups(fewer).split_by(solutions.numbers).count > rows_) {
      return fail(ErrorCode::bad_file,
                  "{}: {} two variants; {}. That leaves {} problems. --size says that a column is "
                  "a size after all",
                  cells_.files[0], has_none ? "no problem has" : "few problems have", advice,
                  fewer.count);
    }
    if (has_none && problems.count > 1) {
      warn("no problem has two variants, so each is taken for the winner, and scores say nothing");
    } else if (!following.empty() && problems.count > 1) {
      warn(fmt::format("{} follows the variant; if it is no size, give --knob",
                       names_of(following)));
    }
    return {};
  }

  void describe() const {
    using U = ColumnUse;
    const TimingColumns names = with({U::solution});
    const bool is_plain = !has_inferred_ && cells_.time_note.empty() &&
                          with({U::ignored}).empty() && !names.empty() &&
                          column_key(names[0]->name) == "variant";
    if (is_plain) return;
    std::vector<std::string> parts;
    for (const auto& [title, use] : {std::pair("sizes", U::size),
                                     {"kinds", U::kind},
                                     {"solution", U::solution},
                                     {"knobs", U::knob},
                                     {"ignored", U::ignored}}) {
      const TimingColumns columns = with({use});
      if (!columns.empty())
        parts.push_back(fmt::format("{}: {}",
                                    cells_.options.schema && use == U::size ? "fields" : title,
                                    names_of(columns)));
      if (use == U::knob && !cells_.time_note.empty()) parts.push_back("time: " + cells_.time_note);
    }
    log(cells_.options.logger, Severity::info,
        fmt::format("{} is read as {}", cells_.files[0], join(parts, "; ")));
    if (cells_.holds_winners && RowGroups(rows_, with({U::size, U::kind})).count * 2 > rows_) {
      warn("it holds winners only, so it is a start for tuning, and scores say nothing");
    }
  }

  TimingCells& cells_;
  std::size_t rows_;
  bool has_inferred_ = false;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
