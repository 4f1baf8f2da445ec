#pragma once

#include <array>
#include <cstring>
#include <optional>
#include <vector>

#include <kernsel/core/solution.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// How a kernel's workspace is counted.
enum class WorkspaceCount : std::uint32_t {
  none,
  elements,     ///< m x n x batch, as in ROCm 6.
  whole_tiles,  ///< With m and n rounded up to the tile, as in ROCm 7.
  all_splits,   ///< m x n x batch, whatever the split, as in rocBLAS.
  stream_k,     ///< A tile for each work-group, if that fits the limit, and otherwise none.
  stream_k_in_one_kernel,  ///< The same, for a kernel that has no second one to add up its parts.
};

/// What admission and the analytical model know about a GEMM kernel. A 0 sets no limit.
struct GemmKernel {
  std::uint32_t min_k = 0;
  std::uint32_t needs_ldc_as_ldd = 0;
  std::uint32_t min_intensity = 0;  ///< In operations for each 1000 bytes moved.
  std::uint32_t max_intensity = 0;

  // Buffer offsets have 32 bits: (leading dimension x columns + shift) x element bytes must fit.
  std::uint32_t a_columns = 0;
  std::uint32_t a_shift = 0;
  std::uint32_t b_columns = 0;
  std::uint32_t b_shift = 0;
  std::uint32_t c_columns = 0;  ///< Not applied when beta is 0.
  std::uint32_t d_columns = 0;

  // tiles x batch x groups_per_tile is at most 2^24.
  std::uint32_t group_tile_m = 0;
  std::uint32_t group_tile_n = 0;
  std::uint32_t groups_per_tile = 0;

  /// `xcc` must be a power of two that divides the CU count.
  std::uint32_t xcc = 0;

  std::uint32_t split_k = 1;
  WorkspaceCount workspace_count = WorkspaceCount::none;
  std::uint32_t work_group_size = 0;  ///< Gives Needs::work_items.

  // tiles x flags_per_tile, and x batch if `flags_per_batch`, is at most 409,600.
  std::uint32_t flags_per_tile = 0;
  std::uint32_t flags_per_batch = 0;
  std::uint32_t flag_tile_m = 0;
  std::uint32_t flag_tile_n = 0;

  std::uint32_t workspace_per_element = 0;  ///< Bytes, for each split.
  std::uint32_t workspace_per_bias_element = 0;
  std::uint32_t tile_m = 0;
  std::uint32_t tile_n = 0;
  std::uint32_t tile_k = 0;

  std::uint32_t instruction_m = 0;  ///< The matrix instruction; all 0 if it uses none.
  std::uint32_t instruction_n = 0;
  std::uint32_t instruction_k = 0;
  std::uint32_t occupancy = 0;  ///< Work-groups that a CU holds at once.
  std::uint32_t non_temporal_a = 0;
  std::uint32_t non_temporal_b = 0;

  std::uint32_t estimated = 0;           ///< Makes its selections `estimated`.
  std::uint32_t automatic_split_k = 0;   ///< The split is chosen for each problem, as in ROCm 7.
  std::uint32_t amax_bytes = 0;          ///< Of workspace, for each tile.
  std::uint32_t work_group_mapping = 0;  ///< Only tells apart kernels of one shape.
  /// For each tile of an automatic split, which is given up where they would pass 409,600.
  std::uint32_t automatic_split_flags = 0;
};

namespace detail {

/// The members of GemmKernel, in order, as the JSON form names them.
inline constexpr std::array<std::string_view, sizeof(GemmKernel) / 4> gemm_kernel_names{
    "min_k",
    "needs_ldc_as_ldd",
    "min_intensity",
    "max_intensity",
    "a_columns",
    "a_shift",
    "b_columns",
    "b_shift",
    "c_columns",
    "d_columns",
    "group_tile_m",
    "group_tile_n",
    "groups_per_tile",
    "xcc",
    "split_k",
    "workspace_count",
    "work_group_size",
    "flags_per_tile",
    "flags_per_batch",
    "flag_tile_m",
    "flag_tile_n",
    "workspace_per_element",
    "workspace_per_bias_element",
    "tile_m",
    "tile_n",
    "tile_k",
    "instruction_m",
    "instruction_n",
    "instruction_k",
    "occupancy",
    "non_temporal_a",
    "non_temporal_b",
    "estimated",
    "automatic_split_k",
    "amax_bytes",
    "work_group_mapping",
    "automatic_split_flags"};
static_assert(!gemm_kernel_names.back().empty());

inline GemmKernel gemm_kernel_in(const std::uint32_t* parameters) {
  GemmKernel kernel;
  std::memcpy(static_cast<void*>(&kernel), parameters, sizeof kernel);
  return kernel;
}

}  // namespace detail

/// For `SolutionSpec::rule`.
[[nodiscard]] inline std::vector<std::uint32_t> gemm_rule(const GemmKernel& kernel) {
  std::vector<std::uint32_t> parameters(detail::gemm_kernel_names.size());
  std::memcpy(parameters.data(), &kernel, sizeof kernel);
  return parameters;
}

/// For a solution of a Library<GemmProblem>. Empty if it was given no rule.
[[nodiscard]] inline std::optional<GemmKernel> gemm_kernel(const Solution& solution) {
  if (solution.applicability.parameters == nullptr) return std::nullopt;
  return detail::gemm_kernel_in(solution.applicability.parameters);
}

KERNSEL_DETAIL_END_NAMESPACE
