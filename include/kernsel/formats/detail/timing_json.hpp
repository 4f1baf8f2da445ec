#pragma once

#include <nlohmann/json.hpp>

#include <kernsel/formats/detail/benchmark_names.hpp>
#include <kernsel/formats/detail/file_name_fields.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The results of Google Benchmark and nvbench, Kernel Tuner's caches, and vLLM's configurations
/// for mixtures of experts.
class TimingJson {
 public:
  using Json = nlohmann::json;

  static constexpr std::size_t max_bytes = std::size_t{1} << 30U;
  static constexpr std::size_t max_depth = 64;

  static bool starts(std::string_view text) {
    if (starts_with(text, "\xEF\xBB\xBF")) text.remove_prefix(3);
    for (const std::string_view line : words_in(text.substr(0, 4096), "\r\n")) {
      const std::string_view start = trimmed(line);
      if (!start.empty() && !starts_with(start, "//") && !starts_with(start, "```"))
        return start[0] == '{';
    }
    return false;
  }

  static Result<Json> parse(LineReader& lines) {
    KERNSEL_ASSIGN(std::string text, lines.whole(max_bytes));
    KERNSEL_TRY(make_standard(text, lines.name()));
    try {
      return Json::parse(text, nullptr, true, true);
    } catch (const Json::exception& error) {
      return failure(lines.name(), error);
    }
  }

  static Status add(const Json& file, TimingCells& cells) {
    try {
      if (file.contains("tune_params_keys")) return add_kernel_tuner(file, cells);
      if (!file.contains("benchmarks")) return add_vllm(file, cells);
      for (const Json& benchmark : file["benchmarks"]) {
        KERNSEL_TRY(benchmark.contains("states") ? add_nvbench(file, benchmark, cells)
                                                 : add_google_benchmark(benchmark, cells));
      }
      return {};
    } catch (const Json::exception& error) {
      return failure(cells.files.back(), error);
    }
  }

 private:
  static Failure failure(std::string_view file, const Json::exception& error) {
    const std::string_view text = error.what();
    return fail(ErrorCode::bad_file, "{}: {}", file,
                printable(text.substr(text.find(']') + 2, 300)));
  }

  /// Python and Google Benchmark write NaN and Infinity, and Kernel Tuner leaves its cache open
  /// while it runs. A pasted file may have code fences.
  static Status make_standard(std::string& text, std::string_view file) {
    std::size_t depth = 0;
    bool in_string = false;
    for (std::size_t i = 0; i < text.size(); ++i) {
      const char letter = text[i];
      if (letter == '"') in_string = !in_string;
      if (letter == '\\') ++i;
      if (in_string) continue;
      if (letter == '`' && depth == 0) {
        for (; i < text.size() && text[i] > ' '; ++i) text[i] = ' ';
      }
      if (letter == '{' || letter == '[') ++depth;
      if ((letter == '}' || letter == ']') && depth > 0) --depth;
      if (depth > max_depth)
        return fail(ErrorCode::bad_file, "{} nests deeper than the limit of {}", file, max_depth);
      if (letter == 'N' && text.compare(i, 3, "NaN") == 0) text.replace(i, 3, "-1 ");
      if (letter == 'I' && text.compare(i, 8, "Infinity") == 0)
        text.replace(i, 8, i > 0 && text[i - 1] == '-' ? "1       " : "-1      ");
    }
    const std::size_t last = text.find_last_not_of(" \t\r\n");
    if (depth == 2 && text[last] == ',' && contains(text, "\"tune_params_keys\""))
      text.replace(last, 1, "}}");
    return {};
  }

  static std::string text_of(const Json& value) {
    if (value.is_boolean()) return value.get<bool>() ? "1" : "0";
    if (value.is_string()) return std::string(trimmed(value.get_ref<const std::string&>()));
    return value.is_null() ? "" : value.dump();
  }

  /// nvbench writes numbers as strings.
  static Status end_row(TimingCells& cells, const Json& time, TimeUnit unit) {
    const double value =
        time.is_number() ? time.get<double>() : parse_real(text_of(time)).value_or(0);
    // Early releases of Kernel Tuner mark a failure with this time.
    const bool ran = value > 0 && value < 1e20;
    const bool is_invalid = !ran && outcome_of_word(text_of(time)) == Outcome::inadmissible;
    return cells.end_row(ran          ? Outcome::timed
                         : is_invalid ? Outcome::inadmissible
                                      : Outcome::failed,
                         microseconds(value, unit), 0);
  }

  static Status add_google_benchmark(const Json& run, TimingCells& cells) {
    cells.time_note = "real_time";
    if (run.value("run_type", "") == "aggregate" && run.value("aggregate_name", "") != "median")
      return {};
    if (!set_google_benchmark_name(run.at("name").get<std::string>(), cells)) return {};
    if (run.value("error_occurred", false)) return cells.end_row(Outcome::failed, 0, 0);
    if (run.value("skipped", false)) return cells.end_row(Outcome::inadmissible, 0, 0);
    const std::string word = lowercase(text_of(run.at("time_unit")));
    const auto unit = time_unit_of(word);
    if (!unit)
      return fail(ErrorCode::bad_file, "{}: {} is none of s, ms, us, ns", cells.files.back(),
                  shown(word));
    return end_row(cells, run.at("real_time"), *unit);
  }

  /// The member of a list whose `key` is `value`, or null.
  static const Json& find(const Json& object, const char* list, const char* key,
                          const Json& value) {
    static const Json none;
    if (!object.contains(list)) return none;
    for (const Json& item : object[list]) {
      if (item.contains(key) && item[key] == value) return item;
    }
    return none;
  }

  static Status add_nvbench(const Json& file, const Json& benchmark, TimingCells& cells) {
    cells.time_note = "GPU Time";
    for (const Json& state : benchmark["states"]) {
      cells.set("Benchmark", ColumnUse::solution, text_of(benchmark.at("name")));
      const Json& device = find(file, "devices", "id", state.value("device", Json()));
      if (device.contains("name"))
        cells.set("Device Name", ColumnUse::if_varying, text_of(device["name"]));
      for (const Json& axis : state.at("axis_values")) {
        const std::string name = text_of(axis.at("name"));
        cells.set(name, use_of_axis(name), text_of(axis.at("value")));
      }
      const Json* summary = &find(state, "summaries", "tag", "nv/cold/time/gpu/mean");
      if (summary->is_null())
        summary = &find(state, "summaries", "tag", "nv/cpu_only/time/cpu/mean");
      KERNSEL_TRY(
          state.value("is_skipped", false) || summary->is_null()
              ? cells.end_row(Outcome::inadmissible, 0, 0)
              : end_row(cells, find(*summary, "data", "name", "value").at("value"), TimeUnit::s));
    }
    return {};
  }

  static Status add_kernel_tuner(const Json& file, TimingCells& cells) {
    cells.time_note = "time";
    const Json sizes = file.value("problem_size", Json(1));
    for (const Json& entry : file.at("cache")) {
      cells.set("kernel_name", ColumnUse::solution, file.value("kernel_name", "kernel"));
      cells.set("device_name", ColumnUse::if_varying, file.value("device_name", ""));
      // Iterating over one number gives that number.
      std::size_t position = 0;
      for (const Json& size : sizes)
        cells.set(fmt::format("size{}", position++), ColumnUse::problem, text_of(size));
      for (const Json& key : file["tune_params_keys"]) {
        const std::string knob = key.get<std::string>();
        cells.set(knob, ColumnUse::knob, text_of(entry.at(knob)));
      }
      KERNSEL_TRY(end_row(cells, entry.at("time"), TimeUnit::ms));
    }
    return {};
  }

  /// The file's name, as in `E=8,N=3584,device_name=X,dtype=fp8_w8a8.json`, has the other fields.
  static Status add_vllm(const Json& file, TimingCells& cells) {
    cells.holds_winners = true;
    cells.default_solution = "fused_moe";
    const auto named = fields_in_file_name(cells.files.back());
    bool has_tokens = false;
    for (const auto& entry : file.items()) {
      if (!parse_integer(entry.key()) || !entry.value().is_object()) continue;
      has_tokens = true;
      cells.set("tokens", ColumnUse::size, entry.key());
      for (const auto& [name, value] : named) cells.set(name, ColumnUse::if_varying, value);
      for (const auto& knob : entry.value().items())
        cells.set(knob.key(), ColumnUse::knob, text_of(knob.value()));
      KERNSEL_TRY(cells.end_row(Outcome::timed, 0, 0));
    }
    if (has_tokens) return {};
    return fail(ErrorCode::bad_file,
                "{} is not the JSON of Google Benchmark, nvbench or Kernel Tuner, nor one of "
                "vLLM's configurations",
                cells.files.back());
  }
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
