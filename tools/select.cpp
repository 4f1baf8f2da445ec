#include <numeric>

#include <kernsel/formats/detail/json_text.hpp>
#include <kernsel/formats/detail/table_writer.hpp>
#include <kernsel/workload/workload_text.hpp>

#include "output.hpp"
#include "problem_flags.hpp"
#include "query_times.hpp"

namespace kernsel::tool {
namespace {

using Rows = std::vector<ListedProblem<AnyProblem>>;

struct SelectArguments {
  LibraryArgument library;
  ProblemFlags problems;
  std::int64_t top = 1;
  std::string all;
  std::string format = "table";
  bool full_names = false;
  bool time = false;
};

struct Answer {
  std::string problem;
  std::vector<Selection> selections;
  std::string cause;  // Of an empty list.
};

template <class Problem>
Result<std::vector<Selection>> selections(const Selector<Problem>& selector,
                                          const Request<Problem>& request,
                                          const SelectArguments& arguments) {
  if (arguments.all.empty()) {
    KERNSEL_ASSIGN(const Ranking ranking, selector.find_top_solutions(request, arguments.top));
    return std::vector<Selection>(ranking.begin(), ranking.end());
  }
  SearchType type = arguments.all == "kind" ? SearchType::kind_only : SearchType::admitted;
  if (arguments.all == "device") type = SearchType::device_only;
  KERNSEL_ASSIGN(const auto solutions, selector.find_all_solutions(request, type));
  std::vector<Selection> result;
  for (const Solution* solution : solutions) {
    result.push_back(selector.admit(*solution, request).value_or(Selection{{}, solution}));
  }
  return result;
}

void print_json(const std::vector<Answer>& answers) {
  fmt::print("[");
  for (const Answer& answer : answers) {
    std::string items;
    for (const Selection& selection : answer.selections) {
      items +=
          fmt::format(R"({}    {{"name": {}, "index": {}, "origin": "{}", "workspace": {})",
                      items.empty() ? "\n" : ",\n", detail::json_text(selection.solution->name),
                      selection.solution->index, name_of(selection.origin), selection.workspace);
      if (selection.extrapolated ||
          (selection.confidence > 0 && selection.origin != Origin::exact)) {
        items += fmt::format(R"(, "confidence": {:.3f}, "extrapolated": {})", selection.confidence,
                             selection.extrapolated);
      }
      items += selection.estimated ? R"(, "estimated": true})" : "}";
    }
    fmt::print("{}\n  {{\"problem\": {}, \"solutions\": [{}]}}",
               &answer == answers.data() ? "" : ",", detail::json_text(answer.problem), items);
  }
  fmt::print("\n]\n");
}

/// A row for each solution, after the fields of its problem.
void print_csv(const Schema& schema, const Rows& rows, const std::vector<Answer>& answers) {
  std::vector<std::size_t> positions(schema.fields.size());
  std::iota(positions.begin(), positions.end(), 0U);
  if (schema.name == detail::gemm_schema().name) {
    Workload<GemmProblem> gemms;
    for (const auto& row : rows) gemms.entries.push_back({typed<GemmProblem>(row.request)});
    positions = detail::listed_fields(gemms);
  }
  detail::TableWriter writer;
  for (const std::size_t i : positions) writer.cell(schema.fields[i].name);
  bool has_estimates = false;
  for (const Answer& answer : answers) {
    for (const Selection& selection : answer.selections) has_estimates |= selection.estimated;
  }
  const auto end_row = [&](auto estimated) {
    has_estimates ? void(writer.row(estimated)) : void(writer.end_row());
  };
  for (const char* name : {"rank", "index", "origin", "workspace_needed", "solution"})
    writer.cell(name);
  end_row("estimated");
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::vector<Selection>& selections = answers[row].selections;
    for (std::size_t rank = 0; rank < std::max<std::size_t>(selections.size(), 1); ++rank) {
      for (const std::size_t i : positions) {
        const std::int64_t value = rows[row].request.problem.values[i];
        schema.fields[i].labels.empty() ? writer.cell(value)
                                        : writer.cell(schema.fields[i].text(value));
      }
      if (selections.empty()) {
        writer.cell("").cell("").cell("none").cell("").cell("");
        end_row("");
      } else {
        const Selection& one = selections[rank];
        writer.cell(rank + 1).cell(one.solution->index).cell(name_of(one.origin));
        writer.cell(one.workspace).cell(one.solution->name);
        end_row(int{one.estimated});
      }
    }
    fmt::print("{}", writer.take());
  }
  fmt::print("{}", writer.take());
}

void print_table(const std::vector<Answer>& answers, bool full_names) {
  std::size_t width = 7;
  for (const Answer& answer : answers) width = std::max(width, answer.problem.size());
  const auto line = [&](std::string_view problem, auto rank, auto index, std::string_view origin,
                        auto workspace, const std::string& name) {
    fmt::print("{}\n", printable(fmt::format("{:<{}}  {:>4}  {:>6}  {:<8}  {:>9}  {}", problem,
                                             width, rank, index, origin, workspace,
                                             full_names ? name : abridged(name))));
  };
  line("problem", "rank", "index", "origin", "workspace", "solution");
  for (const Answer& answer : answers) {
    if (answer.selections.empty()) line(answer.problem, "-", "-", "-", "-", "none" + answer.cause);
    std::size_t rank = 0;
    for (const Selection& selection : answer.selections) {
      const std::string_view problem = rank++ == 0 ? std::string_view(answer.problem) : "";
      line(problem, rank, selection.solution->index, name_of(selection.origin), selection.workspace,
           std::string(selection.solution->name) +
               (selection.extrapolated ? " (outside the measured sizes)" : "") +
               (selection.estimated ? " (kernsel's estimate)" : ""));
    }
  }
}

template <class Problem>
Status answer_rows(const Library<Problem>& library, const SelectArguments& arguments) {
  KERNSEL_ASSIGN(const Rows rows, arguments.problems.rows(library.schema(), vendor_of(library)));
  KERNSEL_ASSIGN(const auto selector, arguments.library.selector(library));
  // Nothing is printed until every row is answered, so that a damaged part leaves no half answer.
  std::vector<Answer> answers;
  for (const auto& row : rows) {
    const Request<Problem> request = typed<Problem>(row.request);
    Answer& answer = answers.emplace_back();
    answer.problem = detail::problem_text(library.schema(), row.request.problem);
    KERNSEL_ASSIGN(answer.selections, selections(selector, request, arguments));
    if (answer.selections.empty() && arguments.format == "table") {
      KERNSEL_ASSIGN(const Explanation explanation, selector.explain(request));
      if (!explanation.cause.empty()) answer.cause = ": " + explanation.cause;
    }
  }
  if (arguments.format == "json") print_json(answers);
  if (arguments.format == "csv") print_csv(library.schema(), rows, answers);
  if (arguments.format == "table") print_table(answers, arguments.full_names);
  return {};
}

template <class Problem>
Status time_rows(Rows rows, const SelectArguments& arguments) {
  std::vector<Request<Problem>> requests;
  requests.reserve(rows.size());
  for (const auto& row : rows) requests.push_back(typed<Problem>(row.request));
  rows = {};
  return print_query_times(arguments.library, requests, arguments.top);
}

Status select(const SelectArguments& arguments) {
  if (arguments.top < 0) return fail(ErrorCode::invalid_value, "--top must not be negative");
  if (arguments.time) {
    KERNSEL_ASSIGN(const Schema schema, arguments.library.schema());
    KERNSEL_ASSIGN(Rows rows, arguments.problems.rows(schema));
    return schema.name == Description<GemmProblem>::value.name
               ? time_rows<GemmProblem>(std::move(rows), arguments)
               : time_rows<AnyProblem>(std::move(rows), arguments);
  }
  KERNSEL_ASSIGN(const OpenedLibrary opened, arguments.library.open());
  return std::visit([&](const auto& library) { return answer_rows(library, arguments); }, opened);
}

}  // namespace

Command select_command() {
  const auto arguments = std::make_shared<SelectArguments>();
  Command command{
      "select", "Pick the best solutions for each problem",
      fmt::format(
          "{}\n{}\nA row that nothing serves keeps its place, and is no failure.\n\n"
          "Examples:\n"
          "  kernsel select /opt/rocm/lib/hipblaslt/library problems.csv --device mi210 --top 5\n"
          "  kernsel select gemm.kernsel -m 4096 -n 128 -k 4096 --trans-a T --type bf16\n"
          "  kernsel select softmax.kernsel --set rows=8,columns=4096",
          library_help, problem_files_help)};
  arguments->library.add_arguments(command.arguments);
  command.arguments.insert(
      command.arguments.end(),
      {{"--top", &arguments->top, "How many solutions to give for each problem"},
       {"--all",
        &arguments->all,
        "List, by index, every solution that is admitted, serves the kind, or is for the device",
        false,
        {"admitted", "kind", "device"}},
       {"--format",
        &arguments->format,
        "csv has a row for each solution, and json an object for each problem",
        false,
        {"table", "csv", "json"}},
       {"--full-names", &arguments->full_names, "Do not cut hipBLASLt's names in the table"},
       {"--time", &arguments->time, "Print only how long opening and asking take"}});
  arguments->library.add_select_flags(command.arguments);
  arguments->problems.add_arguments(command.arguments);
  command.run = [arguments] { return select(*arguments); };
  return command;
}

}  // namespace kernsel::tool
