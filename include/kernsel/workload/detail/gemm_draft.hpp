#pragma once

#include <kernsel/formats/detail/file_notes.hpp>
#include <kernsel/workload/workload_row.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// A GEMM while its columns, flags or keys are read, in any order.
struct GemmDraft {
  GemmDraft() {
    problem.a_type = DataType::none;
    problem.m = problem.n = problem.k = unset;
    winner.backend = "hipblaslt";
  }

  static constexpr std::int64_t unset = -1;

  GemmProblem problem;
  Limits limits;
  RecordedSolution winner;
  std::uint64_t calls = 1;
  DataType precision = DataType::none;  ///< Of every matrix that has no type of its own.
  DataType weight_type = DataType::none;
  std::optional<bool> bias;  ///< Logs give a bias type even with no bias, so this overrules it.
  std::optional<bool> auxiliary;
  std::optional<Error> bias_type_error;
  std::optional<std::int64_t> engine_scale_mode;  ///< Transformer Engine's.
  bool fnuz = false;                              ///< Whether `f8` is the encoding of gfx942.
  bool xf32_if_f32 = false;                       ///< rocBLAS logs its math mode with every type.
  bool has_block_scales = false;
  bool has_c_for_a = false;  ///< A conjugate transpose, which is a plain one for a real type.
  bool has_c_for_b = false;
  std::uint32_t unread_rocblas_flags = 0;

  [[nodiscard]] bool names_a_type() const {
    return problem.a_type != DataType::none || precision != DataType::none ||
           weight_type != DataType::none;
  }

  /// `finish`, with the caller's type for a row that names none, and a note if that is a guess.
  Result<WorkloadRow> finish(const WorkloadOptions& options, Layout layout,
                             FileNotes& notes) const {
    if (!names_a_type() && options.type == DataType::f32 && !options.type_is_known) {
      notes.once(Severity::warning, "no type is named, so f32 is assumed; --type says otherwise");
    }
    return finish(options.type, layout);
  }

  /// Gives the row whose defaults are filled in.
  [[nodiscard]] Result<WorkloadRow> finish(DataType default_type, Layout layout) const {
    GemmProblem whole = problem;
    if (whole.m == unset || whole.n == unset || whole.k == unset) {
      return fail(ErrorCode::bad_file, "the size {} is missing",
                  whole.m == unset   ? "m"
                  : whole.n == unset ? "n"
                                     : "k");
    }
    if (bias_type_error && bias != false) return fail(bias_type_error->at("bias_type"));
    settle_types(whole, default_type, layout);
    if (layout == Layout::row_major) {
      std::swap(whole.m, whole.n);
      whole.trans_a = true;
    }
    whole = whole.completed();
    const auto settle = [&](DataType& type, std::optional<bool> present) {
      if (present == false) type = DataType::none;
      if (present == true && type == DataType::none) type = whole.d_type;
    };
    settle(whole.bias_type, bias);
    settle(whole.e_type, auxiliary);
    if (engine_scale_mode && bits_of(whole.a_type) <= 8) KERNSEL_TRY(settle_engine_scales(whole));
    if (whole.a_type == DataType::c32 || whole.a_type == DataType::c64) {
      whole.conjugate_a |= has_c_for_a;
      whole.conjugate_b |= has_c_for_b;
    }
    whole.xf32 |= xf32_if_f32 && whole.a_type == DataType::f32;
    // hipBLASLt logs the gradient of an activation as that activation with `--gradient`.
    if (whole.gradient && whole.activation == Activation::gelu)
      whole.activation = Activation::dgelu;
    if (whole.gradient && whole.activation == Activation::relu)
      whole.activation = Activation::drelu;
    WorkloadRow row{{whole, limits}, 0, calls, winner, {}};
    if (!winner.index && winner.backend == "hipblaslt") row.winner.backend.clear();
    return row;
  }

 private:
  /// From the values of hipblasLtMatmulMatrixScale_t.
  Status settle_engine_scales(GemmProblem& whole) const {
    const std::int64_t mode = *engine_scale_mode;
    if (mode > 3) return fail(ErrorCode::bad_file, "the scale mode {} is not known", mode);
    if (mode == 0 || mode == 3) whole.scale_ab = mode == 0 ? Scaling::scalar : Scaling::vector;
    if (mode == 1 || mode == 2) whole.mx_block_a = whole.mx_block_b = mode == 1 ? 16 : 32;
    if (mode == 1) whole.mx_scale_type = DataType::f8;
    return {};
  }

  void settle_types(GemmProblem& whole, DataType default_type, Layout layout) const {
    const auto fill = [](DataType& type, DataType value) {
      if (type == DataType::none) type = value;
    };
    if (whole.d_type == DataType::none && whole.c_type == DataType::none) {
      // A table of quantised weights names no output type, and aiter's default is bf16.
      const bool narrow =
          layout == Layout::row_major && !names_a_type() && bits_of(default_type) <= 8;
      const bool quantised =
          narrow || (weight_type != DataType::none && precision == DataType::none);
      whole.d_type = quantised ? DataType::bf16 : precision;
    }
    fill(whole.b_type, layout == Layout::row_major ? weight_type : DataType::none);
    for (const DataType type : {precision, weight_type, default_type}) fill(whole.a_type, type);
    for (const DataType type : {precision, whole.a_type}) fill(whole.b_type, type);
    if (layout == Layout::row_major) {
      fill(whole.d_type, whole.c_type == DataType::none ? whole.a_type : whole.c_type);
      std::swap(whole.a_type, whole.b_type);
    }
    for (DataType* type : {&whole.a_type, &whole.b_type, &whole.d_type, &whole.compute_type}) {
      if (*type == DataType::xf32) {
        *type = DataType::f32;
        whole.xf32 = true;
      }
      if (fnuz && *type == DataType::f8) *type = DataType::f8_fnuz;
      if (fnuz && *type == DataType::bf8) *type = DataType::bf8_fnuz;
    }
  }
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
