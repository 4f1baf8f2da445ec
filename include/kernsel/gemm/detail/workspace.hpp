#pragma once

#include <kernsel/gemm/detail/key.hpp>
#include <kernsel/gemm/detail/machine.hpp>
#include <kernsel/gemm/detail/stream_k.hpp>
#include <kernsel/gemm/kernel.hpp>
#include <kernsel/tree/detail/query.hpp>

// The workspace of a GemmKernel, as AMD's libraries work it out.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// What hipBLASLt keeps for the kernels that add up their own splits.
inline constexpr std::uint32_t synchronizer_flags = 409600;

/// Stays at the largest value where a plain product would wrap round to a small one.
template <class... Factors>
std::uint64_t saturating_product(std::uint64_t product, Factors... factors) {
  const auto multiply = [&](std::uint64_t factor) {
    const __uint128_t wide = static_cast<__uint128_t>(product) * factor;
    product = wide >> 64U != 0 ? Limits::unlimited : static_cast<std::uint64_t>(wide);
  };
  (multiply(factors), ...);
  return product;
}

inline std::uint64_t saturating_sum(std::uint64_t a, std::uint64_t b) {
  return a + b < a ? Limits::unlimited : a + b;
}

inline std::uint64_t tiles_over(std::uint64_t size, std::uint64_t tile) {
  return tile <= 1 || size == 0 ? size : (size - 1) / tile + 1;
}

[[gnu::always_inline]] inline std::uint64_t tile_count(const GemmKernel& kernel, GemmKey gemm) {
  return saturating_product(tiles_over(gemm.m(), kernel.tile_m),
                            tiles_over(gemm.n(), kernel.tile_n), gemm.batch());
}

[[gnu::always_inline]] inline std::uint64_t partial_tile_bytes(const GemmKernel& kernel) {
  return saturating_product(std::max(kernel.tile_m, 1U), std::max(kernel.tile_n, 1U),
                            kernel.workspace_per_element);
}

/// As many parts as fill the CUs, each of three steps along k or more.
[[gnu::noinline]] inline std::uint64_t automatic_split(const AdmissionInput& input) {
  const GemmKernel kernel = gemm_kernel_in(input.parameters);
  const GemmKey gemm(input.key);
  const std::uint64_t steps = gemm.k() / std::max(kernel.tile_k, 1U);
  const std::uint64_t tiles = tile_count(kernel, gemm);
  if (saturating_product(tiles, kernel.automatic_split_flags) > synchronizer_flags) return 1;
  return std::max<std::uint64_t>(std::min(input.cu_count / tiles, steps / 3), 1);
}

/// With too little on offer, the kernel runs one work-group for each tile, which needs none.
[[gnu::noinline]] inline std::uint64_t stream_k_workspace(const AdmissionInput& input,
                                                          bool& estimated) {
  const GemmKernel kernel = gemm_kernel_in(input.parameters);
  const GemmKey gemm(input.key);
  estimated |= input.cu_count == 0 || !has_hipblaslt_model(input.device);
  const StreamKGrid grid =
      stream_k_grid({static_cast<double>(tile_count(kernel, gemm)),
                     static_cast<double>(tiles_over(gemm.k(), kernel.tile_k)),
                     static_cast<double>(partial_tile_bytes(kernel)),
                     static_cast<double>(std::max(kernel.occupancy, 1U)),
                     kernel.workspace_count == WorkspaceCount::stream_k},
                    std::max(input.cu_count, 1U), static_cast<double>(input.workspace_limit));
  if (!grid.keeps_parts) return 0;
  return saturating_product(static_cast<std::uint64_t>(grid.groups), partial_tile_bytes(kernel));
}

/// Empty if split-K's partial results would pass 128 MiB, which no workspace limit permits.
[[gnu::always_inline]] inline std::optional<std::uint64_t> gemm_workspace(
    const GemmKernel& kernel, const AdmissionInput& input, bool& estimated) {
  constexpr std::uint64_t max_partial_bytes = std::uint64_t{128} << 20U;
  const GemmKey gemm(input.key);
  if (kernel.workspace_count == WorkspaceCount::all_splits) {
    return saturating_product(gemm.m(), gemm.n(), gemm.batch(), kernel.workspace_per_element);
  }
  if (kernel.workspace_count >= WorkspaceCount::stream_k)
    return stream_k_workspace(input, estimated);

  std::uint64_t split = gemm.split_k() != 0 ? gemm.split_k() : kernel.split_k;
  if (kernel.automatic_split_k != 0 && gemm.split_k() == 0) {
    split = automatic_split(input);
    estimated |= input.cu_count == 0;
  }
  const bool has_bias_gradient = gemm.gradient() && gemm.bias_type() != DataType::none;
  if (split <= 1 && !has_bias_gradient && kernel.amax_bytes == 0) return 0;

  const std::uint64_t splits = split > 1 ? split : 0;
  const std::uint64_t element_bytes = splits * kernel.workspace_per_element;
  const std::uint64_t elements = saturating_product(gemm.m(), gemm.n(), gemm.batch());
  std::uint64_t bytes = saturating_product(elements, element_bytes);
  if (bytes > max_partial_bytes) return std::nullopt;
  if (kernel.workspace_count == WorkspaceCount::whole_tiles) {
    const std::uint64_t for_each_tile = saturating_product(partial_tile_bytes(kernel), splits);
    bytes = saturating_product(tile_count(kernel, gemm),
                               saturating_sum(for_each_tile, kernel.amax_bytes));
  }
  if (!has_bias_gradient) return bytes;
  if (gemm.bias_source() == BiasSource::d) {
    const std::uint64_t sum_bytes = element_bytes != 0 ? 0 : bits_of(gemm.compute_type()) / 8;
    return saturating_sum(bytes, saturating_product(elements, sum_bytes));
  }
  const std::uint64_t length = gemm.bias_source() == BiasSource::a ? gemm.m() : gemm.n();
  return saturating_sum(bytes,
                        saturating_product(length, kernel.workspace_per_bias_element, splits));
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
