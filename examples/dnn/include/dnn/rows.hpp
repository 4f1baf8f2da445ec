// Softmax and RMSNorm along the rows of a dense, row-major matrix, computed in f32.
#pragma once

#include <cstdint>
#include <memory>

#include <hip/hip_runtime_api.h>

#include <kernsel/core/error.hpp>
#include <kernsel/core/problem.hpp>

#include "data_type.hpp"

namespace dnn {

using gpu::DataType;

enum class Operation : std::uint8_t { softmax, rms_norm };

/// All that the choice of a kernel depends on. There are at most 2^32 rows and 2^30 columns.
struct Rows {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  DataType dtype = DataType::f32;
  Operation operation = Operation::softmax;

  static constexpr auto describe() {
    // `direction` is the name that timing tables give to the category of an operation's variants.
    return kernsel::problem("rows", kernsel::size("rows", &Rows::rows),
                            kernsel::size("columns", &Rows::columns),
                            kernsel::kind("dtype", &Rows::dtype, "f32", "f16"),
                            kernsel::kind("direction", &Rows::operation, "softmax", "rms_norm"));
  }
};

struct Tensors {
  const void* x = nullptr;
  void* y = nullptr;             ///< May be `x`.
  const void* weight = nullptr;  ///< RMSNorm's, one value for each column.
  float epsilon = 1e-6F;         ///< RMSNorm's.
};

/// The library on one GPU. Threads may share it.
class Handle {
 public:
  /// For the calling thread's current GPU. Kernels that are compiled at their first use are kept
  /// in the folder `code_cache`, if one is named.
  static kernsel::Result<Handle> create(const std::string& code_cache = {});

  kernsel::Status run(const Rows& problem, const Tensors& tensors, hipStream_t stream) const;

  /// The solution that `run` would launch, and why.
  [[nodiscard]] std::string explain(const Rows& problem) const;

 private:
  struct State;
  explicit Handle(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

}  // namespace dnn
