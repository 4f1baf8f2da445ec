#pragma once

#include <kernsel/generate/detail/python_runtime.hpp>
#include <kernsel/generate/detail/spelling.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::generating {

/// Users' names appear only in string literals.
class PythonWriter {
 public:
  explicit PythonWriter(const Program& program) : program_(program) {}

  std::string source() {
    text_ = fmt::format("# {}{}", heading(), python_start);
    write_names();
    text_.append(python_search).append(python_learned);
    for (std::size_t i = 0; i < program_.records.size(); ++i) write_record(i);
    std::string devices;
    for (std::size_t i = 0; i < program_.devices.size(); ++i) {
      write_steps(i);
      devices += fmt::format("    {}: Device(_steps_{}),\n", quoted(program_.devices[i].name), i);
    }
    return fmt::format("{}\n\nDEVICES: dict[str, Device] = {{\n{}}}\n{}", text_, devices,
                       python_end);
  }

 private:
  static constexpr Logic logic{" and ", " or ", "not ", "True", "False"};

  static std::string quoted(std::string_view text) {
    const bool is_ascii =
        std::all_of(text.begin(), text.end(), [](char letter) { return (letter & 0x80) == 0; });
    return is_ascii
               ? string_literal(text)
               : fmt::format(R"(b{}.decode("utf-8", "surrogateescape"))", string_literal(text));
  }

  static std::string knobs_of(const Setting& setting) {
    std::vector<std::string> items;
    for (const auto& [knob, value] : setting) {
      items.push_back(
          fmt::format("{}: {}", quoted(knob),
                      value.type() == KnobType::string ? quoted(value.text()) : value.text()));
    }
    return join(items, ", ");
  }

  void write_names() {
    text_ +=
        "\n# Each field of a problem, with the labels of its values 0, 1, 2, ... if it has any.\n"
        "FIELDS: dict[str, list[str]] = {\n";
    for (const Field& field : program_.schema.fields) {
      std::vector<std::string> labels;
      for (const std::string& label : field.labels) labels.push_back(quoted(label));
      text_ += fmt::format("    {}: [{}],\n", quoted(field.name), join(labels, ", "));
    }
    text_ += "}\n\n_SOLUTIONS: list[tuple[str, dict[str, int | float | str]]] = [\n";
    for (std::size_t i = 0; i < program_.solutions.size(); ++i) {
      text_ += fmt::format("    ({}, {{{}}}),\n", quoted(program_.solutions[i]),
                           knobs_of(program_.settings[i]));
    }
    text_ += "]\n\n# Each solution's knobs, by its name.\nKNOBS = dict(_SOLUTIONS)\n";
  }

  /// As text, since Python takes many times as long to compile a list.
  template <class Number>
  static std::string argument(const std::vector<Number>& numbers) {
    const std::string_view parse = std::is_same_v<Number, float> ? "_floats"
                                   : std::is_integral_v<Number>  ? "_integers"
                                                                 : "_doubles";
    return fmt::format(R"({}("""{}    """))", parse, number_lines(numbers, literal<Number>));
  }
  static std::string argument(Reference record) {
    return record ? fmt::format("_DATA_{}", *record) : "None";
  }
  template <class Number>
  static std::string argument(Number number) {
    return literal(number);
  }

  void write_record(std::size_t position) {
    const Record& record = program_.records[position];
    text_ += fmt::format("\n\n_DATA_{} = _{}{}(\n", position,
                         static_cast<char>(record.type[0] - 'a' + 'A'), record.type.substr(1));
    for (const Record::Member& member : record.members) {
      if (member.only_for_c) continue;
      text_ +=
          fmt::format("    {}={},\n", member.name,
                      std::visit([](const auto& value) { return argument(value); }, member.value));
    }
    text_ += ")\n";
  }

  void write_steps(std::size_t device) {
    text_ +=
        fmt::format("\n\ndef _steps_{}(search: _Search, problem: _Problem) -> None:\n", device);
    for (const Step& step : program_.devices[device].steps) {
      if (!always_holds(step.when))
        text_ += fmt::format("    if {}:\n    ", expression(step.when, logic));
      text_ += fmt::format("    _{}(search, _DATA_{})\n", step.function, step.record);
    }
  }

  const Program& program_;
  std::string text_;
};

}  // namespace detail::generating
KERNSEL_DETAIL_END_NAMESPACE
