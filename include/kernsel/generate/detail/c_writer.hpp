#pragma once

#include <map>
#include <set>

#include <kernsel/generate/detail/c_model_runtime.hpp>
#include <kernsel/generate/detail/c_runtime.hpp>
#include <kernsel/generate/detail/spelling.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::generating {

/// Users' names appear only in string literals, and cut down to letters and digits in constants.
class CWriter {
 public:
  CWriter(const Program& program, std::string prefix)
      : program_(program), prefix_(std::move(prefix)) {}

  Result<std::string> source() {
    if (prefix_.empty() || words_of(prefix_) != prefix_ || prefix_[0] <= '9') {
      return fail(ErrorCode::invalid_value,
                  "the prefix '{}' must be letters and digits, with single _ between them, and "
                  "start with a letter",
                  prefix_);
    }
    const std::string guard = constant("generated h");
    code("/* {} */\n#ifndef {}\n#define {}\n", heading(), guard, guard);
    code("{}", c_includes);
    write_fields();
    KERNSEL_TRY(write_solutions());
    code("{}\n/* The rest is private. */\n\n", c_declarations);
    code("enum {{ $fields = {}, $solutions = {}, $scratch = {} }};\n{}",
         program_.schema.fields.size(), program_.solutions.size(), program_.longest_scratch,
         c_search);
    if (program_.has("nearest")) code("{}", c_nearest);
    if (program_.has("learned")) code("{}{}", c_features, c_learned);
    for (std::size_t i = 0; i < program_.records.size(); ++i) write_record(i);
    write_pick();
    code("{}\n#endif\n", c_rank);
    return std::move(text_);
  }

 private:
  static constexpr Logic logic{" && ", " || ", "!", "1", "0"};
  static constexpr std::size_t max_knobs = 256;

  /// Our own text, in which `@` starts a public name and `$` a private one.
  template <class... Args>
  void code(fmt::format_string<const Args&...> format, const Args&... args) {
    for (const char letter : fmt::format(format, args...)) {
      if (letter == '@' || letter == '$') {
        text_ += prefix_ + (letter == '@' ? "_" : "_detail_");
      } else {
        text_ += letter;
      }
    }
  }

  /// Its runs of letters and digits, joined by `_`.
  static std::string words_of(std::string_view text) {
    std::string result;
    bool is_apart = false;
    for (const char letter : text) {
      const bool is_kept = (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z') ||
                           (letter >= 'A' && letter <= 'Z');
      if (is_kept) result.append(is_apart && !result.empty() ? "_" : "").push_back(letter);
      is_apart = !is_kept;
    }
    return result;
  }

  /// In capitals. A name that is taken gets a number.
  std::string constant(const std::string& words) {
    std::string base = words_of(prefix_ + " " + words);
    for (char& letter : base) letter = letter >= 'a' ? static_cast<char>(letter - 32) : letter;
    std::string name = base;
    for (std::size_t& next = repeats_[base]; !constants_.insert(name).second;)
      name = fmt::format("{}_{}", base, ++next + 1);
    return name;
  }

  /// A constant for each name's position, and then one for their count unless that is empty.
  void write_enum(std::string_view comment, const std::string& group,
                  const std::vector<std::string>& names, const std::string& count = "") {
    const std::string last = count.empty() ? "" : constant(count);
    code("\n/* {} */\nenum {{\n", comment);
    for (const std::string& name : names)
      code("  {},\n", constant(fmt::format("{} {}", group, name)));
    code("{}}};\n", last.empty() ? "" : "  " + last + "\n");
  }

  void write_fields() {
    std::vector<std::string> devices;
    for (const DeviceSteps& device : program_.devices) devices.push_back(device.name);
    write_enum("The devices.", "device", devices, "devices");
    write_enum("A problem is an array with a value for each of these.", "field",
               program_.schema.names(), "fields");
    for (const Field& field : program_.schema.fields) {
      if (!field.labels.empty())
        write_enum("The values of a field.", "value " + field.name, field.labels);
    }
  }

  Status write_solutions() {
    const std::vector<Setting>& settings = program_.settings;
    std::vector<std::string> knobs;
    for (const Setting& setting : settings) {
      for (const Assignment& each : setting) {
        if (std::count(knobs.begin(), knobs.end(), each.knob) == 0) knobs.push_back(each.knob);
        if (knobs.size() > max_knobs)
          return fail(ErrorCode::invalid_value, "the solutions have over {} knobs", max_knobs);
      }
    }
    for (const std::string_view name : program_.solutions) {
      if (name.find('\0') != std::string_view::npos) {
        return fail(ErrorCode::invalid_value, "C cannot hold the zero byte in the name '{}'",
                    printable(name));
      }
    }
    const std::string count = constant("solutions");
    code("\n/* A solution is a position in this list. */\nenum {{ {} = {} }};\n", count,
         settings.size());
    code("static const char* const @names[{}] = {{\n", count);
    for (const std::string_view name : program_.solutions)
      text_ += fmt::format("    {},\n", string_literal(name));
    code("}};\n");
    if (knobs.empty()) return {};

    write_enum("The columns of @knobs.", "knob", knobs, "knobs");
    code("{}static const struct @knob @knobs[{}][{}] = {{\n", c_knob, count, knobs.size());
    for (const Setting& setting : settings) {
      std::vector<std::string> cells;
      for (const std::string& knob : knobs) {
        const KnobValue* const value = find_value(setting, knob);
        cells.push_back(value == nullptr
                            ? "{0, NULL}"
                            : fmt::format("{{{}, {}}}", spelt(value->as<std::int64_t>()),
                                          string_literal(value->text())));
      }
      text_ += fmt::format("    {{{}}},\n", join(cells, ", "));
    }
    code("}};\n");
    return {};
  }

  template <class Number>
  static std::string spelt(Number number) {
    if constexpr (std::is_integral_v<Number>) {
      return integer_expression(number);
    } else {
      return literal(number) + (std::is_same_v<Number, float> ? "f" : "");
    }
  }

  /// Writes the array, and gives its name.
  template <class Number>
  std::string initialiser(const std::string& name, const std::vector<Number>& numbers) {
    constexpr bool is_float = std::is_same_v<Number, float>;
    const std::string type =
        std::is_floating_point_v<Number>
            ? (is_float ? "float" : "double")
            : fmt::format("{}int{}_t", std::is_signed_v<Number> ? "" : "u", 8 * sizeof(Number));
    code("static const {} {}[] = {{{}}};\n", type, name,
         numbers.empty() ? "0" : number_lines(numbers, spelt<Number>));
    return name;
  }
  static std::string initialiser(const std::string& /*name*/, Reference record) {
    return record ? fmt::format("&$data_{}", *record) : "NULL";
  }
  template <class Number>
  static std::string initialiser(const std::string& /*name*/, Number number) {
    return literal(number);
  }

  void write_record(std::size_t position) {
    const Record& record = program_.records[position];
    code("\n");
    std::vector<std::string> members;
    for (const Record::Member& member : record.members) {
      const std::string name = fmt::format("$data_{}_{}", position, member.name);
      members.push_back(
          std::visit([&](const auto& value) { return initialiser(name, value); }, member.value));
    }
    code("static const struct ${} $data_{} = {{\n    {}}};\n", record.type, position,
         join(members, ",\n    "));
  }

  void write_pick() {
    code("{}", c_pick_start);
    for (std::size_t device = 0; device < program_.devices.size(); ++device) {
      code("  if (device == {}) {{\n", device);
      for (const Step& step : program_.devices[device].steps) {
        code("    if ({}${}(&search, &$data_{})) return search.pick;\n",
             always_holds(step.when) ? "" : expression(step.when, logic, true) + " && ",
             step.function, step.record);
      }
      code("  }}\n");
    }
    code("  return -1;\n}}\n");
  }

  const Program& program_;
  std::string prefix_;
  std::string text_;
  std::set<std::string> constants_;
  std::map<std::string, std::size_t> repeats_;
};

}  // namespace detail::generating
KERNSEL_DETAIL_END_NAMESPACE
