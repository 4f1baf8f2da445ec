#pragma once

#include <kernsel/core/data_type.hpp>
#include <kernsel/core/problem.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

// Library files store the numbers of these enums, so a new value goes at the end.

enum class Activation : std::uint8_t {
  none,
  relu,
  gelu,
  dgelu,
  sigmoid,
  silu,
  clamp,
  abs,
  clipped_relu,
  leaky_relu,
  tanh,
  exp,
  gelu_scaling,
  swish,
  drelu,
};

namespace detail {

inline constexpr std::array<std::string_view, 15> activation_names{
    "none",        "relu",      "gelu", "dgelu", "sigmoid",     "silu",  "clamp", "abs",
    "clippedrelu", "leakyrelu", "tanh", "exp",   "geluscaling", "swish", "drelu"};

}  // namespace detail

/// The matrix whose sums a bias gradient holds; `d` for an ordinary bias.
enum class BiasSource : std::uint8_t { a, b, c, d };

enum class Scaling : std::uint8_t { none, scalar, vector };

/// All that selection knows about alpha or beta.
enum class Scalar : std::uint8_t { zero, one, other };

/// Which of a TensileLite library's sets of tables to use.
enum class Metric : std::uint8_t { device_efficiency, cu_efficiency, mlp, stream_k };

/// AMD's two libraries of GEMMs.
enum class GemmVendor : std::uint8_t { none, hipblaslt, rocblas };

namespace detail {
struct GemmExtensions;  // To build or load a library of GEMMs, include <kernsel/gemm/gemm.hpp>.
}

/// A column-major GEMM: D = activation(alpha op(A) op(B) + beta C + bias), where D is m x n and the
/// inner length is k. A type left at `none` or a leading dimension left at 0 follows from the
/// other fields, as `completed` describes.
struct GemmProblem {
  using Extensions = detail::GemmExtensions;

  bool trans_a = false;
  bool trans_b = false;
  DataType a_type = DataType::f32;
  DataType b_type = DataType::none;
  DataType c_type = DataType::none;
  DataType d_type = DataType::none;
  DataType input_a_type = DataType::none;  ///< What the multiplier takes for A.
  DataType input_b_type = DataType::none;

  DataType compute_type = DataType::none;  ///< Of alpha, beta, the accumulator and the activation.
  DataType bias_type = DataType::none;     ///< `none`: no bias.
  BiasSource bias_source = BiasSource::d;
  Activation activation = Activation::none;
  DataType e_type = DataType::none;  ///< Of the auxiliary matrix; `none`: there is none.
  Scaling scale_ab = Scaling::none;
  bool scale_cd = false;
  std::uint8_t scale_alpha_vec = 0;  ///< Bit 0: along m. Bit 1: along n.

  bool gradient = false;
  bool amax_d = false;
  bool xf32 = false;
  bool grouped = false;
  Scalar beta = Scalar::one;
  std::uint8_t sparse = 0;  ///< 1: A is sparse. 2: B is.
  bool swizzle_a = false;
  bool swizzle_b = false;

  std::uint8_t mx_block_a = 0;  ///< Elements for each block scale; 0: no block scaling.
  std::uint8_t mx_block_b = 0;
  DataType mx_scale_type = DataType::e8;
  bool strided_batched = true;  ///< False: arrays of pointers.
  bool c_is_d = false;
  Scalar alpha = Scalar::one;
  Metric metric = Metric::device_efficiency;
  std::uint8_t split_k = 0;  ///< The caller's split-K factor; 0: the solution's own.

  std::int64_t m = 1;
  std::int64_t n = 1;
  std::int64_t k = 1;
  std::int64_t batch = 1;
  std::int64_t lda = 0;
  std::int64_t ldb = 0;
  std::int64_t ldc = 0;
  std::int64_t ldd = 0;

  bool conjugate_a = false;  ///< With `trans_a`: the conjugate transpose.
  bool conjugate_b = false;
  bool atomics = false;         ///< rocBLAS may use them, as it did by default before ROCm 7.
  bool fp16_alt = false;        ///< rocBLAS's flag to multiply f16 in the range of bf16.
  bool fp16_alt_round = false;  ///< And its flag to round on the way there.
  bool stochastic_rounding = false;
  bool activation_no_guard = false;  ///< The activation need not guard against overflow.
  bool device_arguments = false;     ///< A grouped launch takes its arguments from the device.

  /// B and D take A's type, C takes D's type and layout, and matrices are dense. The compute type
  /// is i32 for i8 inputs, the input's own for f64 and complex ones, and otherwise f32. The
  /// multiplier takes the narrower of A's and B's types, or each as it is when both have at most
  /// 8 bits. Only a transposed matrix is conjugated.
  [[nodiscard]] constexpr GemmProblem completed() const {
    GemmProblem whole = *this;
    const auto fill = [](auto& field, auto value) {
      if (field == decltype(value){}) field = value;
    };
    fill(whole.b_type, a_type);
    fill(whole.d_type, c_type == DataType::none ? a_type : c_type);
    fill(whole.c_type, whole.d_type);
    const std::uint32_t a_bits = bits_of(a_type);
    const std::uint32_t b_bits = bits_of(whole.b_type);
    const bool both_narrow = a_bits <= 8 && b_bits <= 8;
    const DataType narrower = b_bits < a_bits ? whole.b_type : a_type;
    fill(whole.input_a_type, both_narrow ? a_type : narrower);
    fill(whole.input_b_type, both_narrow ? whole.b_type : narrower);
    const DataType real_compute = a_bits >= 64 ? a_type : DataType::f32;
    fill(whole.compute_type, a_type == DataType::i8 ? DataType::i32 : real_compute);
    fill(whole.lda, trans_a ? k : m);
    fill(whole.ldb, trans_b ? n : k);
    fill(whole.ldd, ldc == 0 ? m : ldc);
    fill(whole.ldc, whole.ldd);
    whole.conjugate_a = conjugate_a && trans_a;
    whole.conjugate_b = conjugate_b && trans_b;
    return whole;
  }

  [[nodiscard]] constexpr bool is_complete() const {
    constexpr DataType none = DataType::none;
    return b_type != none && c_type != none && d_type != none && input_a_type != none &&
           input_b_type != none && compute_type != none && lda != 0 && ldb != 0 && ldc != 0 &&
           ldd != 0 && (trans_a || !conjugate_a) && (trans_b || !conjugate_b);
  }

  static constexpr auto describe() {
    using G = GemmProblem;
    const auto type = [](std::string_view name, DataType G::*member) {
      return kind(name, member, data_type_names);
    };
    const auto flag = [](std::string_view name, bool G::*member) {
      auto field = kind(name, member);
      field.optional = true;
      return field;
    };
    // The first eight fields share a word of the key, which rules out most rows in one comparison.
    return problem(
        "kernsel::gemm", kind("trans_a", &G::trans_a, "N", "T"),
        kind("trans_b", &G::trans_b, "N", "T"), type("a_type", &G::a_type),
        type("b_type", &G::b_type), type("c_type", &G::c_type), type("d_type", &G::d_type),
        type("input_a_type", &G::input_a_type), type("input_b_type", &G::input_b_type),
        type("compute_type", &G::compute_type), type("bias_type", &G::bias_type),
        kind("bias_source", &G::bias_source, "A", "B", "C", "D"),
        kind("activation", &G::activation, detail::activation_names), type("e_type", &G::e_type),
        kind("scale_ab", &G::scale_ab, "none", "scalar", "vector"), kind("scale_cd", &G::scale_cd),
        kind("scale_alpha_vec", &G::scale_alpha_vec), kind("gradient", &G::gradient),
        kind("amax_d", &G::amax_d), kind("xf32", &G::xf32), kind("grouped", &G::grouped),
        kind("beta", &G::beta, "zero", "one", "other"), kind("sparse", &G::sparse),
        kind("swizzle_a", &G::swizzle_a), kind("swizzle_b", &G::swizzle_b),
        kind("mx_block_a", &G::mx_block_a), kind("mx_block_b", &G::mx_block_b),
        type("mx_scale_type", &G::mx_scale_type), kind("strided_batched", &G::strided_batched),
        kind("c_is_d", &G::c_is_d), kind("alpha", &G::alpha, "zero", "one", "other"),
        kind("metric", &G::metric, "device_efficiency", "cu_efficiency", "mlp", "stream_k"),
        kind("split_k", &G::split_k), size("m", &G::m), size("n", &G::n), size("k", &G::k),
        size("batch", &G::batch), extra("lda", &G::lda), extra("ldb", &G::ldb),
        extra("ldc", &G::ldc), extra("ldd", &G::ldd), flag("conjugate_a", &G::conjugate_a),
        flag("conjugate_b", &G::conjugate_b), flag("atomics", &G::atomics),
        flag("fp16_alt", &G::fp16_alt), flag("fp16_alt_round", &G::fp16_alt_round),
        flag("stochastic_rounding", &G::stochastic_rounding),
        flag("activation_no_guard", &G::activation_no_guard),
        flag("device_arguments", &G::device_arguments));
  }
};

KERNSEL_DETAIL_END_NAMESPACE
