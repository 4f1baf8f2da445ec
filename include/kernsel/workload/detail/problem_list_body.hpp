#pragma once

#include <kernsel/workload/detail/workload_reader.hpp>
#include <kernsel/workload/problem_list.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

namespace detail {

using VisitProblemRow = std::function<void(ListedProblem<AnyProblem>)>;

inline bool is_transpose(const Field& field) {
  return field.name == "trans_a" || field.name == "trans_b";
}

/// Whether the schema has the named fields, and none that `whole` lacks.
inline bool is_part_of(const Schema& schema, const Schema& whole,
                       const std::vector<std::string>& needed) {
  const auto in_whole = [&](const Field& field) { return whole.position(field.name).has_value(); };
  const auto in_schema = [&](const std::string& name) { return schema.position(name).has_value(); };
  return std::all_of(needed.begin(), needed.end(), in_schema) &&
         std::all_of(schema.fields.begin(), schema.fields.end(), in_whole);
}

KERNSEL_DETAIL_INLINE bool describes_gemm(const Schema& schema) {
  return is_part_of(schema, gemm_schema(), gemm_sizes);
}

KERNSEL_DETAIL_INLINE AnyProblem problem_as(const Schema& schema, const Schema& own,
                                            const AnyProblem& problem) {
  AnyProblem part;
  for (const Field& field : schema.fields) {
    const std::size_t position = *own.position(field.name);
    const std::int64_t value = problem.values[position];
    const std::string text = own.fields[position].text(value);
    // A table may spell a type `fp16` or `torch.float16`.
    const bool is_type = !field.labels.empty() && ends_with(field.name, "type");
    const DataType type = find_type(is_type ? text : "").value_or(DataType::none);
    const auto synonym =
        std::find_if(field.labels.begin(), field.labels.end(), [&](const std::string& label) {
          return type != DataType::none && find_type(label) == type;
        });
    part.values.push_back(
        field.labels.empty() ? value : field.parse(text).value_or(synonym - field.labels.begin()));
  }
  return part;
}

KERNSEL_DETAIL_INLINE AnyProblem gemm_as(const Schema& schema, const GemmProblem& gemm) {
  return schema.name == gemm_schema().name ? to_any(gemm)
                                           : problem_as(schema, gemm_schema(), to_any(gemm));
}

inline Result<std::int64_t> problem_value(const Field& field, std::string_view cell) {
  auto value = field_value(field, cell);
  if (!value && field.labels.empty() && is_transpose(field)) {
    if (const auto transposed = transpose_in(trimmed(cell))) return std::int64_t{*transposed};
  }
  return value;
}

inline Status read_schema_table(const Schema& schema, LineReader lines,
                                const WorkloadOptions& options, WorkloadReader::Rows rows,
                                const VisitProblemRow& visit) {
  KERNSEL_ASSIGN(auto table, TableReader::open(std::move(lines), schema.names()));
  std::vector<std::size_t> columns;
  for (const Field& field : schema.fields) columns.push_back(*table.find(field.name));
  std::vector<std::pair<std::size_t, GemmSetter>> others;
  for (const char* name : {"workspace", "alignment", "calls"}) {
    const auto column = table.find(name);
    if (column && !schema.position(name)) others.emplace_back(*column, gemm_setter(name));
  }
  const auto read_row = [&]() -> Status {
    KERNSEL_TRY(table.check_row());
    AnyProblem problem;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const auto value = problem_value(schema.fields[i], table.text(columns[i]));
      if (!value) return table.failure(columns[i], value.error().message());
      problem.values.push_back(*value);
    }
    GemmDraft draft;
    for (const auto& [column, setter] : others) {
      const std::string_view cell = trimmed(table.text(column));
      const Status status = cell.empty() ? Status{} : setter(draft, cell);
      if (!status) return table.failure(column, status.error().message());
    }
    visit({{std::move(problem), draft.limits}, table.line(), draft.calls});
    return {};
  };
  Status first_fault;
  for (bool any = false;;) {
    KERNSEL_ASSIGN(const bool more, table.next());
    if (!more && !any && first_fault && rows == WorkloadReader::Rows::work) {
      return fail(ErrorCode::bad_file, "{} has a header but no rows", table.name());
    }
    if (!more) return any ? Status{} : first_fault;
    Status status = read_row();
    any |= status.has_value();
    if (status) continue;
    if (rows == WorkloadReader::Rows::queries) return status;
    log(options.logger, Severity::warning, fmt::format("{}; left out", status.error().message()));
    if (first_fault) first_fault = status;
  }
}

/// Takes a table with the schema's fields as columns or, where they describe a GEMM, any format.
inline Result<WorkloadFacts> for_each_problem(const Schema& schema, const TextSource& source,
                                              const WorkloadOptions& options,
                                              WorkloadReader::Rows rows,
                                              const VisitProblemRow& visit) {
  KERNSEL_ASSIGN(auto lines, LineReader::open(source));
  const auto has_own_columns = [&] {
    return options.layout != Layout::row_major &&
           TableReader::open(TextSource::memory(lines.start()), schema.names()).has_value();
  };
  if (schema.name == gemm_schema().name || (describes_gemm(schema) && !has_own_columns())) {
    const auto convert = [&](const WorkloadRow& row) {
      visit({{gemm_as(schema, row.request.problem), row.request.limits}, row.line, row.calls});
    };
    return WorkloadReader(std::move(lines), options, rows, {convert}).read();
  }
  if (is_part_of(schema, convolution_schema(), {"c", "h", "w", "k"}) && !has_own_columns()) {
    const bool is_whole = schema == convolution_schema();
    const auto convert = [&](ListedProblem<AnyProblem> row) {
      if (!is_whole)
        row.request.problem = problem_as(schema, convolution_schema(), row.request.problem);
      visit(std::move(row));
    };
    return WorkloadReader(std::move(lines), options, rows, {{}, convert}).read();
  }
  WorkloadFacts facts;
  facts.name = lines.name();
  KERNSEL_TRY(read_schema_table(schema, std::move(lines), options, rows, visit));
  return facts;
}

inline WorkloadOptions with_blas_by_default(WorkloadOptions options) {
  options.layout = options.layout.value_or(Layout::blas);
  return options;
}

inline void note_assumed_layout(const WorkloadFacts& facts, const WorkloadOptions& given) {
  if (!facts.assumed_layout || given.layout) return;
  log(given.logger, Severity::info,
      fmt::format("{}: no column settles what m,n,k mean, so the BLAS layout (column-major) is "
                  "assumed; --layout says otherwise",
                  facts.name));
}

}  // namespace detail

KERNSEL_DETAIL_INLINE Result<std::vector<ListedProblem<GemmProblem>>> read_gemm_list(
    const TextSource& source, const WorkloadOptions& options) {
  KERNSEL_ASSIGN(auto lines, detail::LineReader::open(source));
  std::vector<ListedProblem<GemmProblem>> rows;
  const WorkloadOptions settled = detail::with_blas_by_default(options);
  const auto add = [&](const detail::WorkloadRow& row) {
    rows.push_back({row.request, row.line, row.calls});
  };
  detail::WorkloadReader reader(std::move(lines), settled, detail::WorkloadReader::Rows::queries,
                                {add});
  KERNSEL_ASSIGN(const WorkloadFacts facts, reader.read());
  detail::note_assumed_layout(facts, options);
  return rows;
}

KERNSEL_DETAIL_INLINE Result<std::vector<ListedProblem<AnyProblem>>> read_problem_list(
    const Schema& schema, const TextSource& source, const WorkloadOptions& options) {
  std::vector<ListedProblem<AnyProblem>> rows;
  KERNSEL_ASSIGN(const WorkloadFacts facts,
                 detail::for_each_problem(schema, source, detail::with_blas_by_default(options),
                                          detail::WorkloadReader::Rows::queries,
                                          [&](auto row) { rows.push_back(std::move(row)); }));
  detail::note_assumed_layout(facts, options);
  return rows;
}

namespace detail {

KERNSEL_DETAIL_INLINE Result<Request<AnyProblem>> problem_request(
    const Schema& schema, const std::vector<NamedCell>& cells, const WorkloadOptions& options) {
  const std::vector<std::string> names = schema.names();
  const auto is_given = [&](const std::string& field) {
    return std::any_of(cells.begin(), cells.end(), [&](const NamedCell& cell) {
      return column_key(cell.first) == column_key(field);
    });
  };
  if (schema.name == gemm_schema().name ||
      (describes_gemm(schema) && !std::all_of(names.begin(), names.end(), is_given))) {
    KERNSEL_ASSIGN(const auto gemm, gemm_request(cells, options));
    return Request<AnyProblem>{gemm_as(schema, gemm.problem), gemm.limits};
  }
  GemmDraft draft;
  std::vector<std::optional<std::int64_t>> values(names.size());
  for (const auto& [name, text] : cells) {
    if (const auto position = find_column(names, name)) {
      const auto value = problem_value(schema.fields[*position], text);
      if (!value) return fail(value.error().at(name));
      values[*position] = *value;
    } else if (name == "workspace" || name == "alignment") {
      KERNSEL_TRY(set_named(draft, name, text));
    } else {
      return fail(ErrorCode::invalid_value, "the problem has no field {}; it has {}", shown(name),
                  join(names, ", "));
    }
  }
  Request<AnyProblem> request{{}, draft.limits};
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!values[i]) return fail(ErrorCode::invalid_value, "the field '{}' is missing", names[i]);
    request.problem.values.push_back(*values[i]);
  }
  return request;
}

}  // namespace detail

KERNSEL_DETAIL_END_NAMESPACE
