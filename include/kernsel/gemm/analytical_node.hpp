#pragma once

#include <kernsel/tree/node_specs.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace nodes {

/// Who divides a GEMM's work among the CUs.
enum class Partition : std::uint8_t {
  tiles,     ///< One work-group for each tile and each of the kernel's `split_k` parts.
  stream_k,  ///< The kernel, at launch.
};

/// Ranks GEMM solutions by estimated time, with no measurements. Each solution's `rule` is a
/// `gemm_rule` with at least its tile.
inline NodeSpec analytical(const Names& solutions, Partition partition = Partition::tiles) {
  return detail::node_spec([&](const detail::Document&, detail::Arena& arena) {
    return arena.map({{"type", "analytical"},
                      {"stream_k", partition == Partition::stream_k},
                      {"solutions", arena.texts(solutions)}});
  });
}

}  // namespace nodes

KERNSEL_DETAIL_END_NAMESPACE
