#pragma once

#include <kernsel/formats/detail/table_reader.hpp>
#include <kernsel/workload/detail/gemm_columns.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline const std::vector<std::string> gemm_sizes{"m", "n", "k"};

/// How the columns of a table of GEMMs are read: ours, hipBLASLt's overrides, Transformer Engine's
/// cache, aiter's and vLLM's.
class GemmTable {
 public:
  static Result<GemmTable> of(const TableReader& table, const WorkloadOptions& options,
                              WorkloadFacts& facts) {
    GemmTable result;
    KERNSEL_TRY(result.bind(table, options.logger));
    result.type_ = options.type;
    if (result.has_any({"trans_a", "trans_b", "lda", "ldb", "ldc", "ldd"})) return result;
    for (const char* only_aiter : {"cu_num", "q_dtype_w", "bpreshuffle", "kernelId", "scaleAB"}) {
      if (table.find(only_aiter)) {
        result.layout_ = Layout::row_major;
        result.ignore("split_k");  // In aiter's tables it is a knob of the winner.
        return result;
      }
    }
    if (!options.layout) {
      return table.failure(
          "no column settles what M,N,K mean; give --layout row-major for y[M,N] = x[M,K] W[N,K]^T "
          "(aiter), or --layout blas for a column-major M x N result (hipBLASLt, rocBLAS, vLLM)");
    }
    facts.assumed_layout = result.layout_ = *options.layout;
    result.linear_layer_ = table.find("solidx").has_value();
    return result;
  }

  [[nodiscard]] Result<WorkloadRow> row(const TableReader& table) const {
    KERNSEL_TRY(table.check_row());
    GemmDraft draft;
    draft.problem.trans_a = linear_layer_;
    for (const auto& [column, setter] : columns_) {
      const std::string_view cell = trimmed(table.text(column));
      if (cell.empty()) continue;
      const Status status = setter(draft, cell);
      if (!status) return table.failure(column, status.error().message());
    }
    auto row = draft.finish(type_, layout_);
    if (!row) return table.failure(row.error().message());
    row->line = table.line();
    return row;
  }

 private:
  Status bind(const TableReader& table, const Logger& logger) {
    std::vector<std::size_t> unknown;
    for (std::size_t column = 0; column < table.columns().size(); ++column) {
      std::string_view name = table.columns()[column];
      // hipblaslt-bench numbers its headers: `[0]:transA,transB,...`
      if (starts_with(name, "[")) name.remove_prefix(name.find(':') + 1);
      const GemmSetter setter = gemm_setter(name);
      if (setter == nullptr) {
        unknown.push_back(column);
        continue;
      }
      for (const auto& [earlier, same] : columns_) {
        if (same != setter || setter == setters::scale_c_or_d) continue;
        return table.failure(fmt::format("the columns {} and {} mean the same; keep one",
                                         shown(table.columns()[earlier]), shown(name)));
      }
      columns_.emplace_back(column, setter);
    }
    for (const std::size_t column : unknown) warn_if_misspelt(table, column, logger);
    return {};
  }

  /// Other columns are ignored in silence, but a slip in one of these would change every row.
  void warn_if_misspelt(const TableReader& table, std::size_t column, const Logger& logger) const {
    const std::string key = column_key(table.columns()[column]);
    if (key.size() < 4 || key.size() > 16) return;
    for (const char* name : {"trans_a", "trans_b", "batch", "a_type", "epilogue", "workspace"}) {
      if (edit_distance(key, name) != 1 || has_any({name})) continue;
      const Failure note = table.failure(column, fmt::format("ignored; did you mean '{}'?", name));
      return log(logger, Severity::warning, note.value().message());
    }
  }

  void ignore(std::string_view name) {
    const auto has_name = [&](const auto& column) { return column.second == gemm_setter(name); };
    columns_.erase(std::remove_if(columns_.begin(), columns_.end(), has_name), columns_.end());
  }

  [[nodiscard]] bool has_any(std::initializer_list<std::string_view> names) const {
    for (const std::string_view name : names) {
      for (const auto& column : columns_) {
        if (column.second == gemm_setter(name)) return true;
      }
    }
    return false;
  }

  std::vector<std::pair<std::size_t, GemmSetter>> columns_;
  Layout layout_ = Layout::blas;
  DataType type_ = DataType::f32;
  bool linear_layer_ = false;  ///< vLLM's files hold TN problems and do not say so.
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
