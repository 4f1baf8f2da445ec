#pragma once

#include <kernsel/gemm/analytical_node.hpp>
#include <kernsel/gemm/detail/grid_node.hpp>
#include <kernsel/gemm/detail/hipblaslt_node.hpp>
#include <kernsel/gemm/detail/rule.hpp>
#include <kernsel/gemm/detail/tensile_features.hpp>
#include <kernsel/tree/detail/nodes/mlp.hpp>

// All that building or loading a Library<GemmProblem> needs.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

struct GemmExtensions {
  static void add_to(Tree& tree) {
    tree.rule = {gemm_kernel_names, check_gemm_kernel};
    tree.node_readers.push_back(node_reader<HipblasltNode>("hipblaslt"));
    tree.node_readers.push_back(node_reader<GridNode>("grid"));
    tree.node_readers.push_back(node_reader<AnalyticalNode>("analytical"));
    tree.node_readers.push_back(node_reader<MlpNode<TensileFeatures>>("tensile_mlp"));
  }
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
