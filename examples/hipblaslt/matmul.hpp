#pragma once

#include <array>
#include <memory>

#include <hipblaslt/hipblaslt-ext.hpp>

#include <kernsel/gemm/problem.hpp>

/// hipBLASLt's descriptors of a GEMM, which a program that calls hipblasLtMatmul already has.
class Matmul {
 public:
  /// Empty for what this example does not describe: more than a bias, ReLU or GELU, and rare types.
  static std::unique_ptr<Matmul> of(const kernsel::GemmProblem& gemm) {
    using kernsel::Activation;
    using kernsel::DataType;
    for (const DataType type : {gemm.a_type, gemm.b_type, gemm.c_type, gemm.d_type}) {
      if (!hip_type(type)) return nullptr;
    }
    const bool bias = gemm.bias_type != DataType::none;
    if ((bias && !hip_type(gemm.bias_type)) || gemm.activation > Activation::gelu ||
        gemm.gradient || gemm.scale_ab != kernsel::Scaling::none || gemm.e_type != DataType::none ||
        gemm.xf32) {
      return nullptr;
    }
    return std::unique_ptr<Matmul>(new Matmul(gemm));
  }

  Matmul(const Matmul&) = delete;
  Matmul& operator=(const Matmul&) = delete;
  ~Matmul() {
    hipblasLtMatmulDescDestroy(operation_);
    for (const hipblasLtMatrixLayout_t matrix : matrices_) hipblasLtMatrixLayoutDestroy(matrix);
  }

  /// hipBLASLt's own verdict on an algorithm, and the workspace that it wants.
  bool supports(hipblasLtHandle_t handle, hipblasLtMatmulAlgo_t algorithm, std::size_t& workspace) {
    return hipblaslt_ext::matmulIsAlgoSupported(handle, operation_, &one_, matrices_[0],
                                                matrices_[1], &one_, matrices_[2], matrices_[3],
                                                algorithm, workspace) == HIPBLAS_STATUS_SUCCESS;
  }

 private:
  explicit Matmul(const kernsel::GemmProblem& gemm) {
    using kernsel::DataType;
    const DataType compute = gemm.compute_type;
    hipblasLtMatmulDescCreate(&operation_,
                              compute == DataType::i32   ? HIPBLAS_COMPUTE_32I
                              : compute == DataType::f64 ? HIPBLAS_COMPUTE_64F
                                                         : HIPBLAS_COMPUTE_32F,
                              hip_type(compute).value_or(HIP_R_32F));
    if (compute == DataType::i32) one_.i32 = 1;
    if (compute == DataType::f64) one_.f64 = 1;
    set(HIPBLASLT_MATMUL_DESC_TRANSA, gemm.trans_a ? HIPBLAS_OP_T : HIPBLAS_OP_N);
    set(HIPBLASLT_MATMUL_DESC_TRANSB, gemm.trans_b ? HIPBLAS_OP_T : HIPBLAS_OP_N);
    constexpr std::array<std::array<hipblasLtEpilogue_t, 2>, 3> epilogues{
        {{HIPBLASLT_EPILOGUE_DEFAULT, HIPBLASLT_EPILOGUE_BIAS},
         {HIPBLASLT_EPILOGUE_RELU, HIPBLASLT_EPILOGUE_RELU_BIAS},
         {HIPBLASLT_EPILOGUE_GELU, HIPBLASLT_EPILOGUE_GELU_BIAS}}};
    const bool bias = gemm.bias_type != DataType::none;
    set(HIPBLASLT_MATMUL_DESC_EPILOGUE, epilogues[static_cast<std::size_t>(gemm.activation)][bias]);
    if (bias) {
      set(HIPBLASLT_MATMUL_DESC_BIAS_POINTER, &one_);  // Only a launch would read it.
      set(HIPBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, *hip_type(gemm.bias_type));
    }
    const auto batch = static_cast<std::int32_t>(gemm.batch);
    matrices_ = {matrix(gemm.a_type, gemm.trans_a, gemm.m, gemm.k, gemm.lda, batch),
                 matrix(gemm.b_type, gemm.trans_b, gemm.k, gemm.n, gemm.ldb, batch),
                 matrix(gemm.c_type, false, gemm.m, gemm.n, gemm.ldc, batch),
                 matrix(gemm.d_type, false, gemm.m, gemm.n, gemm.ldd, batch)};
  }

  static std::optional<hipDataType> hip_type(kernsel::DataType type) {
    using T = kernsel::DataType;
    constexpr std::array<std::pair<T, hipDataType>, 8> types{{{T::f64, HIP_R_64F},
                                                              {T::f32, HIP_R_32F},
                                                              {T::f16, HIP_R_16F},
                                                              {T::bf16, HIP_R_16BF},
                                                              {T::i32, HIP_R_32I},
                                                              {T::i8, HIP_R_8I},
                                                              {T::f8, HIP_R_8F_E4M3},
                                                              {T::bf8, HIP_R_8F_E5M2}}};
    for (const auto& [ours, theirs] : types) {
      if (ours == type) return theirs;
    }
    return std::nullopt;
  }

  static hipblasLtMatrixLayout_t matrix(kernsel::DataType type, bool transposed, std::int64_t rows,
                                        std::int64_t columns, std::int64_t leading,
                                        std::int32_t batch) {
    if (transposed) std::swap(rows, columns);
    hipblasLtMatrixLayout_t layout = nullptr;
    hipblasLtMatrixLayoutCreate(&layout, *hip_type(type), static_cast<std::uint64_t>(rows),
                                static_cast<std::uint64_t>(columns), leading);
    const std::int64_t stride = leading * columns;
    hipblasLtMatrixLayoutSetAttribute(layout, HIPBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &batch,
                                      sizeof batch);
    hipblasLtMatrixLayoutSetAttribute(layout, HIPBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &stride,
                                      sizeof stride);
    return layout;
  }

  template <class Value>
  void set(hipblasLtMatmulDescAttributes_t attribute, Value value) {
    hipblasLtMatmulDescSetAttribute(operation_, attribute, &value, sizeof value);
  }

  hipblasLtMatmulDesc_t operation_ = nullptr;
  std::array<hipblasLtMatrixLayout_t, 4> matrices_{};
  union {
    float f32;
    double f64;
    std::int32_t i32;
  } one_{1.0F};
};
