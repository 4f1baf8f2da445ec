#pragma once

#include <map>
#include <set>

#include <kernsel/knobs/detail/solution_name.hpp>
#include <kernsel/results/detail/times.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

/// `MT128x64_GSU4` gives MT.0 = 128, MT.1 = 64 and GSU.0 = 4: how generators spell their knobs.
inline Setting numbers_in(std::string_view name) {
  constexpr std::string_view digits = "0123456789";
  Setting setting;
  std::string word;
  std::map<std::string, int> counts;
  for (std::size_t start = 0; (start = name.find_first_of(digits)) != std::string_view::npos;) {
    std::string_view before = name.substr(0, start);
    before.remove_prefix(std::min(before.size(), before.find_last_of("_-, ") + 1));
    if (!before.empty() && before != "x") word = before;
    const std::size_t end = std::min(name.find_first_not_of(digits, start), name.size());
    if (const auto number = parse_integer(name.substr(start, end - start))) {
      setting.push_back({fmt::format("{}.{}", word, counts[word]++), *number});
    }
    name.remove_prefix(end);
  }
  return setting;
}

/// Solutions as rows of numbers: an engine, and a level of each knob. Engines share the knobs that
/// have one name.
class KnobTable {
 public:
  static constexpr std::size_t max_knobs = 48;

  struct Column {
    std::string name;
    std::vector<KnobValue> values;  ///< Sorted. The level after the last means "no such knob".
    std::vector<double> numbers;    ///< The same as numbers, if they all are.
  };

  KnobTable(const std::vector<std::string>& names, const std::vector<Setting>& settings)
      : reads_numbers_(names.size() > max_opaque_names) {
    std::map<std::string, std::set<KnobValue>> values;
    for (std::size_t i = 0; i < names.size(); ++i) {
      for (Assignment& each : describe(names[i], settings.empty() ? Setting() : settings[i]).second)
        values[each.knob].insert(std::move(each.value));
    }
    for (const auto& [name, distinct] : values) {
      if (distinct.size() < 2 || columns_.size() == max_knobs) continue;
      Column& column = columns_.emplace_back(Column{name, {distinct.begin(), distinct.end()}, {}});
      if (column.values.back().type() == KnobType::string) continue;
      for (const KnobValue& value : distinct)
        column.numbers.push_back(std::clamp(value.as<double>(), -1e18, 1e18));
    }
    for (std::size_t i = 0; i < names.size(); ++i)
      add(names[i], settings.empty() ? Setting() : settings[i]);
  }

  /// A value that no earlier solution has is taken for the next one up.
  void add(const std::string& name, const Setting& given) {
    const auto [engine, setting] = describe(name, given);
    const auto next = static_cast<std::uint32_t>(engines_.size());
    engine_of_.push_back(engines_.emplace(engine, next).first->second);
    for (const Column& column : columns_) {
      const KnobValue* const value = find_value(setting, column.name);
      const auto level = value == nullptr ? column.values.end()
                                          : std::lower_bound(column.values.begin(),
                                                             column.values.end() - 1, *value);
      levels_.push_back(static_cast<std::uint32_t>(level - column.values.begin()));
    }
  }

  [[nodiscard]] std::size_t size() const { return engine_of_.size(); }
  [[nodiscard]] std::size_t engine_count() const { return engines_.size(); }
  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  [[nodiscard]] std::uint32_t engine_of(std::uint32_t solution) const {
    return engine_of_[solution];
  }
  [[nodiscard]] std::uint32_t level(std::uint32_t solution, std::size_t knob) const {
    return levels_[solution * columns_.size() + knob];
  }

  /// The knob's value if it is a positive whole number, and otherwise 1.
  [[nodiscard]] std::int64_t count(std::uint32_t solution, std::size_t knob) const {
    const Column& column = columns_[knob];
    const std::uint32_t at = level(solution, knob);
    return at < column.numbers.size()
               ? std::max<std::int64_t>(column.values[at].as<std::int64_t>(), 1)
               : 1;
  }

 private:
  /// A few plain names are taken as they are: the digits in `conv3x3` are no knobs.
  static constexpr std::size_t max_opaque_names = 32;

  [[nodiscard]] std::pair<std::string, Setting> describe(const std::string& name,
                                                         Setting setting) const {
    const bool has_list = name.find('[') != std::string::npos;
    if (setting.empty() && has_list) {
      setting = split_solution_name(name).value_or(Setting());
      for (Assignment& each : setting)
        each.value = KnobValue::parse(each.value.text(), KnobType::integer);
    } else if (setting.empty() && reads_numbers_) {
      setting = numbers_in(name);
      std::string letters = name;
      letters.erase(std::remove_if(letters.begin(), letters.end(),
                                   [](char c) { return c >= '0' && c <= '9'; }),
                    letters.end());
      return {std::move(letters), std::move(setting)};
    }
    const bool names_engine = has_list || setting.empty();
    return {names_engine ? std::string(engine_name_of(name)) : "", std::move(setting)};
  }

  bool reads_numbers_;
  std::vector<Column> columns_;
  std::map<std::string, std::uint32_t> engines_;
  std::vector<std::uint32_t> engine_of_;
  std::vector<std::uint32_t> levels_;
};

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
