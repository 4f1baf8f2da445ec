#pragma once

#include <unordered_map>
#include <vector>

#include <hipblaslt/hipblaslt-ext.hpp>

#include <kernsel/gemm/problem.hpp>
#include <kernsel/tree/selector.hpp>

/// Takes the place of hipblasLtMatmulAlgoGetHeuristic: kernsel selects, and hipBLASLt turns the
/// index into the algorithm that hipblasLtMatmul takes. Use one for each thread and handle.
class KernselHeuristic {
 public:
  /// The selector's library must be the one that this hipBLASLt loads: indices belong to a build.
  KernselHeuristic(hipblasLtHandle_t handle, kernsel::Selector<kernsel::GemmProblem> selector)
      : handle_(handle), selector_(std::move(selector)) {}

  kernsel::Result<hipblasLtMatmulHeuristicResult_t> select(
      const kernsel::Request<kernsel::GemmProblem>& request) {
    KERNSEL_ASSIGN(const kernsel::Selection best, selector_.find_best_solution(request));
    KERNSEL_ASSIGN(auto result, algorithm(static_cast<int>(best.solution->index)));
    result.workspaceSize = best.workspace;
    return result;
  }

 private:
  /// hipBLASLt is asked once for each solution, not for each problem.
  kernsel::Result<hipblasLtMatmulHeuristicResult_t> algorithm(int index) {
    if (const auto known = algorithms_.find(index); known != algorithms_.end())
      return known->second;
    std::vector<int> indices{index};
    std::vector<hipblasLtMatmulHeuristicResult_t> found;
    if (hipblaslt_ext::getAlgosFromIndex(handle_, indices, found) != HIPBLAS_STATUS_SUCCESS ||
        found.empty()) {
      return kernsel::fail(kernsel::ErrorCode::not_found,
                           "hipBLASLt has no solution {}: is the library of another build?", index);
    }
    return algorithms_[index] = found[0];
  }

  hipblasLtHandle_t handle_;
  kernsel::Selector<kernsel::GemmProblem> selector_;
  std::unordered_map<int, hipblasLtMatmulHeuristicResult_t> algorithms_;
};
