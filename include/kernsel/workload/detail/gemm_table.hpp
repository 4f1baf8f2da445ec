#pragma once

#include <kernsel/formats/detail/table_reader.hpp>
#include <kernsel/workload/detail/aiter.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline const std::vector<std::string> gemm_sizes{"m", "n", "k"};

/// How the columns of a table of GEMMs are read: ours, hipBLASLt's overrides, what the bench
/// programs and rocblas-gemm-tune print, Transformer Engine's cache, aiter's and vLLM's.
class GemmTable {
 public:
  static Result<GemmTable> of(std::vector<std::string> names, const WorkloadOptions& options,
                              WorkloadFacts& facts, FileNotes& notes) {
    GemmTable table(std::move(names), options, notes);
    KERNSEL_TRY(table.bind());
    KERNSEL_TRY(table.settle_layout(facts));
    table.settle_meanings();
    return table;
  }

  [[nodiscard]] std::size_t width() const { return names_.size(); }

  /// Empty for a function that is no GEMM.
  Result<std::optional<WorkloadRow>> row(const CellSplitter& cells) {
    GemmDraft draft;
    draft.problem.trans_a = is_linear_layer_;
    if (is_rocblas_) draft.winner.backend = "rocblas";
    const std::string_view function = function_ ? trimmed(cells[*function_]) : "";
    if (is_rocblas_ && !function.empty() && !read_rocblas_function(function, draft))
      return std::nullopt;
    for (const auto& [column, setter] : columns_) {
      const std::string_view cell = trimmed(cells[column]);
      if (cell.empty()) continue;
      const Status status = setter(draft, cell);
      if (!status) return notes_->failure(names_[column], status.error().message());
    }
    if (function == "gemm" && draft.problem.compute_type == DataType::none) {
      draft.problem.compute_type = draft.problem.a_type;
    }
    if (layout_ == Layout::row_major) complete_aiter(draft);
    auto row = draft.finish(*options_, layout_, *notes_);
    if (!row) return notes_->failure(row.error().message());
    if (!row->winner.index && is_rocblas_) row->winner.backend.clear();
    row->line = notes_->line;
    return std::move(*row);
  }

 private:
  GemmTable(std::vector<std::string> names, const WorkloadOptions& options, FileNotes& notes)
      : names_(std::move(names)), options_(&options), notes_(&notes), family_(notes.file()) {}

  Status bind() {
    std::vector<std::string_view> unknown;
    for (std::size_t column = 0; column < names_.size(); ++column) {
      const std::string& name = names_[column];
      const GemmSetter setter = gemm_setter(name);
      if (column_key(name) == "function") {
        function_ = column;
      } else if (setter == nullptr) {
        if (!name.empty()) unknown.emplace_back(name);
      } else if (setter != setters::harmless) {
        for (const auto& [earlier, same] : columns_) {
          if (same != setter || setter == setters::scale_c_or_d || setter == setters::index)
            continue;
          return notes_->failure(fmt::format("the columns {} and {} mean the same; keep one",
                                             shown(names_[earlier]), shown(name)));
        }
        columns_.emplace_back(column, setter);
      }
    }
    for (const std::string_view name : unknown) {
      notes_->once(Severity::warning, fmt::format("the column {} is not known, and is ignored{}",
                                                  shown(name), likely_meant(name)));
    }
    return {};
  }

  [[nodiscard]] std::string likely_meant(std::string_view misspelt) const {
    std::vector<std::string_view> absent;
    for (const char* name :
         {"trans_a", "trans_b", "batch", "a_type", "epilogue", "workspace", "calls"}) {
      if (!has_any({name})) absent.emplace_back(name);
    }
    return misspelt.size() < 4 ? "" : did_you_mean(misspelt, absent);
  }

  Status settle_layout(WorkloadFacts& facts) {
    if (has_any({"trans_a", "trans_b", "lda", "ldb", "ldc", "ldd"})) return {};
    for (const char* only_aiter : {"cu_num", "q_dtype_w", "bpreshuffle", "kernelId", "scaleAB"}) {
      if (!find_column(names_, only_aiter)) continue;
      layout_ = Layout::row_major;
      return {};
    }
    if (!options_->layout) {
      return notes_->failure(
          "no column settles what M,N,K mean; give --layout row-major for y[M,N] = x[M,K] W[N,K]^T "
          "(aiter), or --layout blas for a column-major M x N result (hipBLASLt, rocBLAS, vLLM)");
    }
    facts.assumed_layout = layout_ = *options_->layout;
    is_linear_layer_ = find_column(names_, "solidx").has_value();
    return {};
  }

  /// Some columns mean what their neighbours say.
  void settle_meanings() {
    const bool names_inputs = has_any({"a_type", "type", "q_dtype_w"});
    const bool is_gemm_tune = has_any({"input_type"}) && find_column(names_, "output_type");
    const bool is_hipblaslt = find_column(names_, "hipblaslt-Gflops").has_value();
    is_rocblas_ =
        is_gemm_tune || find_column(names_, "rocblas-Gflops") || (function_ && !is_hipblaslt);
    if (!names_inputs) replace("input_type", setters::operand_types);
    // The first releases of hipblaslt-bench print one type for all matrices.
    if (!names_inputs && is_hipblaslt) replace("d_type", gemm_setter("type"));
    if (layout_ == Layout::row_major) replace("split_k", setters::winner_split_k);
    // hipblaslt-bench prints the split and mapping that it tried after the problem.
    if (is_hipblaslt) replace("split_k", setters::winner_split_k);
    names_its_backend_ = has_any({"libtype"}) || !find_column(names_, "kernelId");
  }

  void complete_aiter(GemmDraft& draft) {
    if (!names_its_backend_) draft.winner.backend = "ck";
    if (!draft.winner.index && draft.winner.backend == "hipblaslt" && !draft.winner.name.empty())
      draft.winner.backend = "aiter";
    if (family_.empty() && !draft.names_a_type()) family_ = AiterFamily(draft.winner.name);
    family_.complete(draft, *options_, *notes_);
  }

  void replace(std::string_view name, GemmSetter setter) {
    for (auto& column : columns_) {
      if (column.second == gemm_setter(name)) column.second = setter;
    }
  }

  [[nodiscard]] bool has_any(std::initializer_list<std::string_view> names) const {
    for (const std::string_view name : names) {
      for (const auto& column : columns_) {
        if (column.second == gemm_setter(name)) return true;
      }
    }
    return false;
  }

  std::vector<std::string> names_;
  const WorkloadOptions* options_;
  FileNotes* notes_;
  std::vector<std::pair<std::size_t, GemmSetter>> columns_;
  std::optional<std::size_t> function_;
  AiterFamily family_;
  Layout layout_ = Layout::blas;
  bool is_linear_layer_ = false;  ///< vLLM's files hold TN problems and do not say so.
  bool is_rocblas_ = false;
  bool names_its_backend_ = true;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
