#pragma once

#include <kernsel/core/detail/file.hpp>

#include "exports/tune_list.hpp"
#include "library_argument.hpp"
#include "problem_files.hpp"
#include "reports/report_html.hpp"
#include "reports/report_json.hpp"
#include "reports/report_workload.hpp"
#include "store_choice.hpp"

// What `report` and `diff` share.

namespace kernsel::tool {

struct ReportOutput {
  std::string format = "table";
  std::string page;
  TuneList to_tune;
  Schema schema;  ///< Of the problems to tune.

  void add_arguments(std::vector<Argument>& arguments, const std::string& what_to_tune) {
    to_tune.add_arguments(arguments, what_to_tune);
    arguments.push_back({"-o,--html", &page, "Also write a self-contained HTML page to this file"});
    arguments.push_back({"--format",
                         &format,
                         "table is a summary, csv has a row for each problem, and json has all",
                         false,
                         {"table", "csv", "json"}});
  }

  Status show(const detail::Report& report, const std::vector<std::string>& inputs) const {
    for (const std::string& input : inputs) {
      if (!same_file(page, input) && !same_file(to_tune.path, input)) continue;
      return fail(ErrorCode::invalid_value, "{}: the output would replace an input", input);
    }
    if (report.to_tune) KERNSEL_TRY(to_tune.write(schema, *report.to_tune));
    if (!page.empty()) KERNSEL_TRY(detail::replace_file(page, detail::report_html(report)));
    const bool has_list =
        report.to_tune && !report.to_tune->entries.empty() && to_tune.path.empty();
    if (format != "table") {
      fmt::print("{}", format == "csv" ? detail::report_csv(report) : detail::report_json(report));
    } else if (page.empty()) {
      fmt::print("{}\nAdd -o report.html for a page with plots and every row{}.\n",
                 detail::report_text(report),
                 has_list ? ", and --to-tune FILE for the problems to tune" : "");
    } else {
      fmt::print("{}\nWrote {}\n", detail::report_text(report), page);
    }
    if (to_tune.path.empty() || report.to_tune) return {};
    return fail(ErrorCode::invalid_value, "{} is not written: this report offers nothing to tune",
                to_tune.path);
  }
};

/// A page is passed around, so it does not show the folders of the machine that made it.
inline std::string file_name(const std::string& path) {
  const std::filesystem::path whole(path);
  return path == "-" ? "standard input"
                     : (whole.has_filename() ? whole : whole.parent_path()).filename().string();
}

inline std::string workload_name(const std::vector<std::string>& paths) {
  const std::string first = file_name(paths.front());
  return paths.size() == 1 ? first : fmt::format("{} and {} more", first, paths.size() - 1);
}

inline std::string selector_name(const std::string& path, const Device& device) {
  return file_name(path) + (device.architecture.empty() ? "" : " on " + device.name());
}

inline Result<detail::ReportWorkload> workload_for(const Schema& schema, const Device& device,
                                                   const ProblemFiles& files) {
  KERNSEL_ASSIGN(const WorkloadOptions options, files.options());
  return detail::read_report_workload(schema, device, {files.paths.begin(), files.paths.end()},
                                      options);
}

}  // namespace kernsel::tool
