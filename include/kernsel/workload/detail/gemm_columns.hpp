#pragma once

#include <kernsel/workload/detail/gemm_setters.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Every name that a column, flag or key of a GEMM has in some format.
inline const Words<GemmSetter>& gemm_columns() {
  static const Words<GemmSetter> columns = [] {
    using namespace setters;
    using G = GemmProblem;
    using D = GemmDraft;
    Words<GemmSetter> all;
    const auto add = [&](GemmSetter setter, std::string_view names) {
      for (const std::string_view name : split(names, ' ')) all.emplace(name, setter);
    };
    add(of_problem<&G::m, count_in>, "m sizem");
    add(of_problem<&G::n, count_in>, "n sizen");
    add(of_problem<&G::k, count_in>, "k sizek");
    add(of_problem<&G::batch, count_in>, "batch batch_count batch_size b");
    add(of_problem<&G::lda, count_in>, "lda");
    add(of_problem<&G::ldb, count_in>, "ldb");
    add(of_problem<&G::ldc, count_in>, "ldc");
    add(of_problem<&G::ldd, count_in>, "ldd");
    add(transpose<&G::trans_a, &D::has_c_for_a>, "trans_a transa transposea transpose_a");
    add(transpose<&G::trans_b, &D::has_c_for_b>, "trans_b transb transposeb transpose_b");
    add(of_problem<&G::alpha, scalar_in>, "alpha");
    add(of_problem<&G::beta, scalar_in>, "beta");

    add(of_draft<&D::precision, type_in>, "type dtype precision data_type datatype");
    add(of_draft<&D::weight_type, type_in>, "q_dtype_w");
    add(of_problem<&G::a_type, type_in>, "a_type type_a a_dtype dtype_a");
    add(of_problem<&G::b_type, type_in>, "b_type type_b b_dtype dtype_b");
    add(of_problem<&G::c_type, type_in>, "c_type type_c");
    add(of_problem<&G::d_type, type_in>, "d_type type_d outdtype out_dtype otype");
    add(output_types, "cd_type output_type");
    add(input_types, "input_type");
    add(of_problem<&G::input_a_type, type_in>, "input_a_type compute_input_typea");
    add(of_problem<&G::input_b_type, type_in>, "input_b_type compute_input_typeb");
    add(compute_type, "compute_type comp");
    add(of_problem<&G::xf32, flag_in>, "xf32");

    add(epilogue, "epilogue epi");
    add(of_draft<&D::bias, flag_in>, "bias bias_vector");
    add(bias_type, "bias_type");
    add(bias_source, "bias_source bias_src");
    add(of_problem<&G::activation, activation_in>, "activation activation_type");
    add(of_draft<&D::auxiliary, flag_in>, "use_e");
    add(of_problem<&G::e_type, type_in>, "e_type");
    add(auxiliary_type, "aux_type");
    add(of_problem<&G::gradient, flag_in>, "gradient");
    add(of_problem<&G::amax_d, flag_in>, "amax_d amaxd");

    add(scale_ab, "scale_ab scaleab");
    add(scale_mode<&G::mx_block_a>, "scalea");
    add(scale_mode<&G::mx_block_b>, "scaleb");
    add(of_draft<&D::engine_scale_mode, count_in>, "scale_mode fp8_scale");
    add(scale_c_or_d, "scale_cd scalec scaled");
    add(of_problem<&G::scale_alpha_vec, at_most<3>>, "scale_alpha_vec");
    add(of_problem<&G::scale_alpha_vec, flag_in>, "scalealpha_vector");
    add(of_problem<&G::mx_block_a, at_most<255>>, "mx_block_a");
    add(of_problem<&G::mx_block_b, at_most<255>>, "mx_block_b");
    add(of_problem<&G::mx_scale_type, type_in>, "mx_scale_type");

    add(of_problem<&G::grouped, flag_in>, "grouped grouped_gemm");
    add(of_problem<&G::sparse, at_most<2>>, "sparse");
    add(of_problem<&G::swizzle_a, flag_in>, "swizzle_a swizzlea bpreshuffle");
    add(of_problem<&G::swizzle_b, flag_in>, "swizzle_b swizzleb");
    add(of_problem<&G::strided_batched, flag_in>, "strided_batched");
    add(of_problem<&G::c_is_d, flag_in>, "c_is_d c_equal_d");
    add(of_problem<&G::split_k, at_most<255>>, "split_k splitk");
    add(of_problem<&G::conjugate_a, flag_in>, "conjugate_a");
    add(of_problem<&G::conjugate_b, flag_in>, "conjugate_b");
    add(of_problem<&G::atomics, flag_in>, "atomics atomics_allowed");
    add(of_problem<&G::fp16_alt, flag_in>, "fp16_alt");
    add(of_problem<&G::fp16_alt_round, flag_in>, "fp16_alt_round");
    add(of_problem<&G::stochastic_rounding, flag_in>, "stochastic_rounding");
    add(of_problem<&G::activation_no_guard, flag_in>, "activation_no_guard");
    add(of_problem<&G::device_arguments, flag_in>, "device_arguments");
    add(batch_mode, "batch_mode");
    add(math_mode, "math_mode");
    add(rocblas_flags, "flags");
    add(deterministic, "deterministic atomics_not_allowed");
    add(atomics_mode, "atomics_mode");
    add(cu_budget, "cu_budget sm_count_target");
    add(metric, "metric");
    add(workspace, "workspace ws_max");
    add(alignment, "alignment");

    add(of_draft<&D::calls, count_in>, "calls call_count");
    add(setters::index, "solution_index soulution_index solidx algo_id kernelid");
    add(solution_name, "solution_name");
    add(name_of_kernel, "kernelname kernel_name");
    add(backend, "libtype");
    add(time_us, "us");
    add(architecture, "gcnarchname gfx");
    add(cu_count, "cus cu_num");
    add(capability, "dev_cap");

    // Strides and the arguments of the epilogue; how a benchmark ran; what it measured.
    add(harmless,
        "stride_a stride_b stride_c stride_d stride_e lde any_stride bias_stride scale_type alphai "
        "betai activation_arg1 activation_arg2 outofplace ws_min");
    add(harmless,
        "api_method algo_method algo requested_solution wgm i iters j cold_iters v verify rotating "
        "rotating_buffer flush flush_batch_count flush_memory_size use_gpu_timer initialization "
        "device print_kernel_info skip_slow_solution_ratio use_user_args hmm log_function_name "
        "log_datatype norm_check unit_check timing adaptive name category");
    add(harmless,
        "hipblaslt_gflops hipblaslt_gb/s rocblas_gflops rocblas_gb/s cpu_gflops cpu_us norm_error "
        "atol rtol gflops tflops flops bw err_ratio errratio aidx line rank index "
        "origin "
        "solution workspace_needed confidence extrapolated estimated");
    return all;
  }();
  return columns;
}

/// Null for a name that is not known.
inline GemmSetter gemm_setter(std::string_view name) {
  const GemmSetter* setter = find_word(gemm_columns(), name);
  return setter == nullptr ? nullptr : *setter;
}

/// Empty text leaves the default. An error names the flag or key.
inline Status set_named(GemmDraft& draft, std::string_view name, std::string_view text) {
  const GemmSetter setter = gemm_setter(name);
  if (setter == nullptr || text.empty()) return {};
  const Status status = setter(draft, text);
  return status ? status : fail(status.error().at(name));
}

/// Reads `gemm_ex`, `rocblas_sgemm_strided_batched` and the like. False for any other function.
inline bool read_rocblas_function(std::string_view name, GemmDraft& draft) {
  const std::string lower = lowercase(name);
  std::string_view rest = lower;
  if (starts_with(rest, "rocblas_")) rest.remove_prefix(8);
  if (rest.find("gemm") == 1) {
    draft.precision = find_type(rest.substr(0, 1)).value_or(draft.precision);
    rest.remove_prefix(1);
  }
  draft.problem.strided_batched = !starts_with(rest, "gemm_batched");
  draft.problem.c_is_d |= !contains(rest, "_ex");  // The others have no D.
  return rest == "gemm" || starts_with(rest, "gemm_");
}

inline void note_unknown(FileNotes& notes, std::string_view what, std::string_view name) {
  notes.once(Severity::warning,
             fmt::format("the {} {} is not known, and is ignored", what, shown(name)));
}

/// One request from what would be a row of a table, such as `{{"m", "64"}, {"a_type", "f16"},
/// ...}`. Unlike in a table, an unknown name is an error.
inline Result<Request<GemmProblem>> gemm_request(const std::vector<NamedCell>& cells,
                                                 const WorkloadOptions& options = {}) {
  GemmDraft draft;
  for (const auto& [name, text] : cells) {
    if (gemm_setter(name) == nullptr) {
      std::vector<std::string_view> known;
      for (const auto& column : gemm_columns()) known.push_back(column.first);
      std::sort(known.begin(), known.end());
      return fail(ErrorCode::invalid_value, "a GEMM has no column {}{}", shown(name),
                  did_you_mean(name, known));
    }
    KERNSEL_TRY(set_named(draft, name, trimmed(text)));
  }
  KERNSEL_ASSIGN(const auto row, draft.finish(options.type, options.layout.value_or(Layout::blas)));
  return row.request;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
