#pragma once

#include <set>

#include <kernsel/core/detail/file.hpp>
#include <kernsel/workload/workload_text.hpp>

#include "command.hpp"
#include "exports/tuning_files.hpp"
#include "output.hpp"

namespace kernsel::tool {

/// A command that times every solution for a GEMM. Under HIPBLASLT_TUNING_FILE it adds the winner
/// to that file.
inline std::string bench_command(const Request<GemmProblem>& request) {
  using detail::is_among;
  const GemmProblem& gemm = request.problem;
  std::string command = "hipblaslt-bench";
  for (const auto& [name, value] : detail::override_cells({request})) {
    constexpr std::string_view left_out =
        "rotating_buffer hipblaslt-Gflops hipblaslt-GB/s us solution_index gcnArchName CUs";
    const bool is_switch = is_among(
        name,
        "grouped_gemm amaxD bias_vector swizzle_a swizzle_b scaleAlpha_vector gradient use_e");
    if (is_among(name, left_out) || (detail::starts_with(name, "stride_") && gemm.batch == 1) ||
        ((is_switch || detail::starts_with(name, "scale")) && value == "0") ||
        (name == "bias_type" && gemm.bias_type == DataType::none)) {
      continue;
    }
    const std::string flag = name == "swizzle_a"   ? "swizzleA"
                             : name == "swizzle_b" ? "swizzleB"
                                                   : name;
    command +=
        fmt::format(" {}{}{}", name.size() == 1 ? "-" : "--", flag, is_switch ? "" : " " + value);
  }
  if (!gemm.strided_batched) command += " --batch_mode 1";
  if (gemm.c_is_d) command += " --c_equal_d";
  if (request.limits.workspace != Limits::unlimited)
    command += fmt::format(" --workspace {}", request.limits.workspace);
  return command + " --algo_method heuristic --requested_solution -1 --print_kernel_info";
}

/// The flags that write the problems to tune next, in a form that a tuner takes.
struct TuneList {
  std::string path;
  std::string format = "csv";

  void add_arguments(std::vector<Argument>& arguments, const std::string& what) {
    arguments.push_back({"--to-tune", &path, "Write " + what + " to this file"});
    arguments.push_back({"--to-tune-as",
                         &format,
                         "A problem list, hipblaslt-bench commands, or a TunableOp untuned file",
                         false,
                         {"csv", "bench", "tunableop"}});
  }

  Status write(const Schema& schema, const Workload<AnyProblem>& problems) const {
    if (path.empty()) return {};
    KERNSEL_ASSIGN(const std::string text, text_of(schema, problems));
    return detail::replace_file(path, text);
  }

 private:
  Result<std::string> text_of(const Schema& schema, const Workload<AnyProblem>& problems) const {
    if (schema.name != detail::gemm_schema().name) {
      if (format == "csv") return detail::workload_csv(schema, problems);
      return fail(ErrorCode::invalid_value, "--to-tune-as {} needs a library of GemmProblem",
                  format);
    }
    Workload<GemmProblem> gemms;
    std::set<std::string> keys;
    std::string text;
    for (const auto& [request, calls, work] : problems.entries) {
      const GemmProblem gemm = from_any<GemmProblem>(request.problem);
      gemms.entries.push_back({{gemm, request.limits}, std::max<std::uint64_t>(calls, 1), work});
      if (format == "bench") text += bench_command({gemm, request.limits}) + "\n";
      if (format != "tunableop") continue;
      const auto key = detail::tunableop_key({{gemm}}, true);
      if (!key)
        say(fmt::format("{} is not in {}: {}", gemm_text(gemm), path, key.error().message()));
      if (key && keys.insert(*key).second) text += *key + "\n";
    }
    return format == "csv" ? detail::workload_csv(gemms) : text;
  }
};

}  // namespace kernsel::tool
