#pragma once

#include <kernsel/gemm/analytical_node.hpp>
#include <kernsel/gemm/grid_node.hpp>
#include <kernsel/gemm/hipblaslt_node.hpp>
#include <kernsel/gemm/rule.hpp>
#include <kernsel/gemm/tensile_features.hpp>
#include <kernsel/tree/nodes/mlp.hpp>

// All that building or loading a Library<GemmProblem> needs.

namespace kernsel::detail {

struct GemmExtensions {
  static void add_to(Tree& tree) {
    tree.rule = {gemm_kernel_names, check_gemm_kernel};
    tree.node_readers.push_back(node_reader<HipblasltNode>("hipblaslt"));
    tree.node_readers.push_back(node_reader<GridNode>("grid"));
    tree.node_readers.push_back(node_reader<AnalyticalNode>("analytical"));
    tree.node_readers.push_back(node_reader<MlpNode<TensileFeatures>>("tensile_mlp"));
  }
};

}  // namespace kernsel::detail
