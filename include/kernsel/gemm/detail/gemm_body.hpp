#pragma once

#include <kernsel/gemm/detail/admission.hpp>
#include <kernsel/gemm/detail/analytical_node.hpp>
#include <kernsel/gemm/detail/grid_node.hpp>
#include <kernsel/gemm/detail/hipblaslt_node.hpp>
#include <kernsel/gemm/detail/prediction_node.hpp>
#include <kernsel/gemm/detail/rocblas_node.hpp>
#include <kernsel/gemm/detail/tensile_features.hpp>
#include <kernsel/gemm/gemm.hpp>
#include <kernsel/tree/detail/nodes/mlp.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

KERNSEL_DETAIL_INLINE void GemmExtensions::add_to(Tree& tree) {
  tree.admission = {gemm_kernel_names, check_gemm_kernel};
  tree.node_readers.push_back(node_reader<HipblasltNode>("hipblaslt"));
  tree.node_readers.push_back(node_reader<RocblasNode>("rocblas"));
  tree.node_readers.push_back(node_reader<ApuNode>("apu"));
  tree.node_readers.push_back(node_reader<PredictionNode>("prediction"));
  tree.node_readers.push_back(node_reader<GridNode>("grid"));
  tree.node_readers.push_back(node_reader<AnalyticalNode>("analytical"));
  tree.node_readers.push_back(node_reader<MlpNode<TensileFeatures>>("tensile_mlp"));
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
