#pragma once

#include <kernsel/core/detail/file.hpp>

#include "library_argument.hpp"
#include "problem_files.hpp"
#include "reports/report_html.hpp"
#include "reports/report_json.hpp"
#include "store_choice.hpp"

// What `report` and `diff` share.

namespace kernsel::tool {

struct ReportOutput {
  std::string format = "table";
  std::string page;

  void add_arguments(std::vector<Argument>& arguments) {
    arguments.push_back({"-o,--html", &page, "Also write a self-contained HTML page to this file"});
    arguments.push_back({"--format",
                         &format,
                         "table is a summary, csv has a row for each problem, and json has all",
                         false,
                         {"table", "csv", "json"}});
  }

  Status show(const detail::Report& report, const std::vector<std::string>& inputs) const {
    for (const std::string& input : inputs) {
      if (!same_file(page, input)) continue;
      return fail(ErrorCode::invalid_value, "{}: the page would replace an input", page);
    }
    if (!page.empty()) KERNSEL_TRY(detail::replace_file(page, detail::report_html(report)));
    if (format != "table") {
      fmt::print("{}", format == "csv" ? detail::report_csv(report) : detail::report_json(report));
    } else if (page.empty()) {
      fmt::print("{}\nAdd -o report.html for a page with plots and every row.\n",
                 detail::report_text(report));
    } else {
      fmt::print("{}\nWrote {}\n", detail::report_text(report), page);
    }
    return {};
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

inline Result<Workload<GemmProblem>> workload_for(const Library<GemmProblem>&,
                                                  const ProblemFiles& files) {
  return files.gemm_workload();
}

inline Result<Workload<AnyProblem>> workload_for(const Library<AnyProblem>& library,
                                                 const ProblemFiles& files) {
  return files.workload(library.schema());
}

}  // namespace kernsel::tool
