#pragma once

#include <kernsel/workload/detail/gemm_words.hpp>

#include "exports/tuning_build.hpp"

// Writers of the files that hipBLASLt and PyTorch read. Neither reader knows CSV's quotes.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Keeps text that came from a user's file in one cell of one line.
inline std::string bare_cell(std::string text) {
  for (char& letter : text) {
    if (letter == ',' || letter == '"' || static_cast<unsigned char>(letter) < 0x20) letter = '_';
  }
  return text;
}

/// hipBLASLt finds an override by these alone, and then checks that the solution is supported.
inline std::string override_key(const GemmProblem& gemm) {
  return fmt::format("{} {} {} {} {} {} {} {} {} {} {}", gemm.trans_a, gemm.trans_b, gemm.m, gemm.n,
                     gemm.k, gemm.batch, name_of(gemm.a_type), name_of(gemm.b_type),
                     name_of(gemm.c_type), name_of(gemm.compute_type), gemm.xf32);
}

inline std::string override_compute_type(const GemmProblem& gemm) {
  if (gemm.xf32) return bench_name(DataType::xf32);
  const bool fast = gemm.a_type == DataType::f32 && gemm.b_type == DataType::f32 &&
                    gemm.input_a_type != DataType::f32;
  return fast ? "f32_" + bench_name(gemm.input_a_type) : bench_name(gemm.compute_type);
}

inline std::int64_t bench_scale_mode(const GemmProblem& gemm, std::uint8_t block) {
  for (const BlockScaleMode& known : block_scale_modes) {
    if (known.block == block && known.type == gemm.mx_scale_type) return known.mode;
  }
  return block == 0 ? static_cast<std::int64_t>(gemm.scale_ab) : block_scale_modes[0].mode;
}

/// A gradient goes by the name of its activation.
inline std::string_view bench_activation(const GemmProblem& gemm) {
  if (gemm.gradient && gemm.activation == Activation::dgelu) return "gelu";
  if (gemm.gradient && gemm.activation == Activation::drelu) return "relu";
  return gemm.activation == Activation::silu
             ? "swish"
             : activation_names[static_cast<std::size_t>(gemm.activation)];
}

/// hipBLASLt 0.12 reads exactly 37 cells by position, and later releases read by name. So these are
/// those 37, and more follow only for a problem that they cannot describe.
inline std::vector<NamedCell> override_cells(const WorkloadRow& row) {
  const GemmProblem& gemm = row.request.problem;
  std::vector<NamedCell> cells;
  const auto add = [&](const char* name, const auto& value) {
    cells.emplace_back(name, fmt::format("{}", value));
  };
  const auto add_matrix = [&](const char* leading_name, std::int64_t leading,
                              const char* stride_name, std::int64_t columns) {
    add(leading_name, leading);
    add(stride_name, static_cast<std::uint64_t>(leading) * static_cast<std::uint64_t>(columns));
  };
  add("transA", gemm.trans_a ? "T" : "N");
  add("transB", gemm.trans_b ? "T" : "N");
  add("grouped_gemm", int{gemm.grouped});
  add("batch_count", gemm.batch);
  add("m", gemm.m);
  add("n", gemm.n);
  add("k", gemm.k);
  add("alpha", static_cast<int>(gemm.alpha));
  add_matrix("lda", gemm.lda, "stride_a", gemm.trans_a ? gemm.m : gemm.k);
  add("beta", static_cast<int>(gemm.beta));
  add_matrix("ldb", gemm.ldb, "stride_b", gemm.trans_b ? gemm.k : gemm.n);
  add_matrix("ldc", gemm.ldc, "stride_c", gemm.n);
  add_matrix("ldd", gemm.ldd, "stride_d", gemm.n);
  add("a_type", bench_name(gemm.a_type));
  add("b_type", bench_name(gemm.b_type));
  add("c_type", bench_name(gemm.c_type));
  add("d_type", bench_name(gemm.d_type));
  add("compute_type", override_compute_type(gemm));
  add("scaleA", bench_scale_mode(gemm, gemm.mx_block_a));
  add("scaleB", bench_scale_mode(gemm, gemm.mx_block_b));
  add("scaleC", int{gemm.scale_cd});
  add("scaleD", int{gemm.scale_cd});
  add("amaxD", int{gemm.amax_d});
  add("activation_type", bench_activation(gemm));
  const bool bias = gemm.bias_type != DataType::none;
  add("bias_vector", int{bias});
  add("bias_type", bench_name(bias ? gemm.bias_type : gemm.d_type));
  add("rotating_buffer", 0);
  const double time_us = row.winner.time_us;
  add("hipblaslt-Gflops", fmt::format("{:g}", time_us > 0 ? flops_of(gemm) / time_us / 1e3 : 0));
  add("hipblaslt-GB/s", 0);
  add("us", fmt::format("{:g}", time_us));
  add("solution_index", row.winner.index.value_or(-1));
  add("gcnArchName", bare_cell(row.winner.architecture));
  add("CUs", row.winner.cu_count);
  if (gemm.swizzle_a) add("swizzle_a", 1);
  if (gemm.swizzle_b) add("swizzle_b", 1);
  if (gemm.scale_alpha_vec != 0) add("scaleAlpha_vector", 1);
  if (gemm.gradient) add("gradient", 1);
  if (gemm.bias_source != BiasSource::d)
    add("bias_source", "abcd"[static_cast<int>(gemm.bias_source)]);
  if (gemm.e_type != DataType::none) {
    add("use_e", 1);
    add("aux_type", bench_name(gemm.e_type));
  }
  return cells;
}

inline Result<std::string_view> torch_name(DataType type) {
  using T = DataType;
  constexpr std::array<std::pair<T, std::string_view>, 10> names{
      {{T::f32, "float"},
       {T::f64, "double"},
       {T::f16, "Half"},
       {T::bf16, "BFloat16"},
       {T::f8, "Float8_e4m3fn"},
       {T::f8_fnuz, "Float8_e4m3fnuz"},
       {T::bf8, "Float8_e5m2"},
       {T::bf8_fnuz, "Float8_e5m2fnuz"},
       {T::c32, "c10::complex<float>"},
       {T::c64, "c10::complex<double>"}}};
  for (const auto& [known, name] : names) {
    if (known == type) return name;
  }
  return fail(ErrorCode::invalid_value, "TunableOp has no GEMM of the type {}", name_of(type));
}

/// The operator and signature under which TunableOp looks a problem up.
inline Result<std::string> tunableop_key(const WorkloadRow& row, bool leading_dimensions) {
  const GemmProblem& gemm = row.request.problem;
  const std::vector<std::string>& cells = row.tunableop_cells;
  const bool scaled = bits_of(gemm.a_type) == 8;
  const bool bias = gemm.bias_type != DataType::none;
  // A batch of one has the batched operator too, which only the original row can tell.
  const bool batched =
      gemm.batch != 1 || (!cells.empty() && lowercase(cells[1]).find("_b_") != std::string::npos);
  KERNSEL_ASSIGN(const std::string_view a_name, torch_name(gemm.a_type));
  std::string name = fmt::format("Gemm{}TunableOp_{}",
                                 batched ? "StridedBatched"
                                 : bias  ? "AndBias"
                                         : "",
                                 gemm.xf32 ? "tf32" : a_name);
  if (scaled) {
    KERNSEL_ASSIGN(const std::string_view b_name, torch_name(gemm.b_type));
    KERNSEL_ASSIGN(const std::string_view d_name, torch_name(gemm.d_type));
    name = fmt::format("ScaledGemmTunableOp_{}_{}_{}", a_name, b_name, d_name);
  }
  const bool mixed = !scaled && (gemm.b_type != gemm.a_type || gemm.d_type != gemm.a_type);
  if (mixed || gemm.mx_block_a != 0 || gemm.mx_block_b != 0 || (batched && (scaled || bias)) ||
      gemm.gradient || gemm.grouped) {
    return fail(ErrorCode::invalid_value, "TunableOp has no operator for this kind of GEMM");
  }
  const std::string transposes{gemm.trans_a ? 'T' : 'N', gemm.trans_b ? 'T' : 'N'};
  // Only the original row tells a conjugate transpose from a plain one.
  const std::string letters = lowercase(cells.empty() ? transposes : cells[1].substr(0, 2));
  std::string key =
      fmt::format("{}_{},{}_{}_{}_{}", name, transposes, letters, gemm.m, gemm.n, gemm.k);
  if (batched) key += fmt::format("_B_{}", gemm.batch);
  if (!leading_dimensions) return key;
  key += fmt::format("_ld_{}_{}_{}", gemm.lda, gemm.ldb, gemm.ldc);
  if (!scaled || (!cells.empty() && lowercase(cells[1]).find("_rw_") == std::string::npos &&
                  lowercase(cells[1]).find("_ld_") != std::string::npos)) {
    return key;
  }
  const std::string_view bias_name =
      gemm.bias_type == DataType::f32 ? "Float" : torch_name(gemm.bias_type).value_or("None");
  return key + fmt::format("_rw_{}_bias_{}", int{gemm.scale_ab == Scaling::vector}, bias_name);
}

/// A row keeps its own spelling unless the build is known to have another.
inline Result<std::string> tunableop_key(const WorkloadRow& row, const TuningBuild& build) {
  const std::vector<std::string>& cells = row.tunableop_cells;
  const bool has_them = cells.empty() || contains(lowercase(cells[1]), "_ld_");
  return tunableop_key(row, build.leading_dimensions.value_or(has_them));
}

/// An override file for `HIPBLASLT_TUNING_OVERRIDE_FILE`, from rows whose winners are indices of
/// this build.
inline std::string hipblaslt_override_text(const std::vector<WorkloadRow>& rows,
                                           const TuningBuild& build) {
  std::string text = "Git Version: " + bare_cell(build.git_version.value_or("")) + "\n";
  for (const WorkloadRow& row : rows) {
    std::vector<std::string> names;
    std::vector<std::string> values;
    for (auto& [name, value] : override_cells(row)) {
      names.push_back(std::move(name));
      values.push_back(std::move(value));
    }
    text += fmt::format("    {}\n    {}\n", join(names, ","), join(values, ","));
  }
  return text;
}

/// A results file for `PYTORCH_TUNABLEOP_FILENAME`. A time that is not known is 0.
inline Result<std::string> tunableop_results_text(const std::vector<WorkloadRow>& rows,
                                                  const TuningBuild& build) {
  std::string text;
  for (const auto& [name, value] : build.validators) {
    text += fmt::format("Validator,{},{}\n", bare_cell(name), bare_cell(value));
  }
  for (const WorkloadRow& row : rows) {
    KERNSEL_ASSIGN(const std::string key, tunableop_key(row, build));
    const GemmProblem& gemm = row.request.problem;
    std::string winner = "Default";
    if (row.winner.index && row.winner.backend == "rocblas") {
      winner = fmt::format("Gemm_Rocblas_{}", *row.winner.index);
    } else if (row.winner.index && row.winner.backend == "hipblaslt") {
      const std::string transposes{gemm.trans_a ? 'T' : 'N', gemm.trans_b ? 'T' : 'N', '_'};
      winner = fmt::format("Gemm_Hipblaslt_{}{}",
                           build.transposes_in_winner == true ? transposes : "", *row.winner.index);
    }
    text += fmt::format("{},{},{:g}\n", key, winner, row.winner.time_us / 1000);
  }
  return text;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
