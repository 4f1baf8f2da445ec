#pragma once

#include <kernsel/gemm/detail/workspace.hpp>

// The limits of a GemmKernel, as AMD's libraries work them out.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline bool offset_fits(std::uint64_t stride, std::uint32_t columns, std::uint32_t shift,
                        DataType type) {
  const __uint128_t elements = static_cast<__uint128_t>(stride) * columns + shift;
  return elements * bits_of(type) < std::uint64_t{8} << 32U;
}

/// True of nearly every problem, and shown by one product: no element has more than 16 bytes.
[[gnu::always_inline]] inline bool offsets_surely_fit(const GemmKernel& kernel, GemmKey gemm) {
  const std::uint64_t stride = gemm.lda() | gemm.ldb() | gemm.ldc() | gemm.ldd();
  const std::uint32_t columns =
      kernel.a_columns | kernel.b_columns | kernel.c_columns | kernel.d_columns;
  return static_cast<__uint128_t>(stride) * columns + (kernel.a_shift | kernel.b_shift) < 1U << 28U;
}

/// Null if there is none.
[[gnu::noinline]] inline const char* overflowing_stride(const AdmissionInput& input) {
  const GemmKernel kernel = gemm_kernel_in(input.parameters);
  const GemmKey gemm(input.key);
  if (!offset_fits(gemm.lda(), kernel.a_columns, kernel.a_shift, gemm.a_type())) return "lda";
  if (!offset_fits(gemm.ldb(), kernel.b_columns, kernel.b_shift, gemm.b_type())) return "ldb";
  if (!offset_fits(gemm.ldc(), kernel.c_columns, 0, gemm.c_type()) && gemm.beta() != Scalar::zero)
    return "ldc";
  return offset_fits(gemm.ldd(), kernel.d_columns, 0, gemm.d_type()) ? nullptr : "ldd";
}

/// hipBLASLt counts in 32-bit floats, which decides sizes within rounding of the limit.
[[gnu::noinline]] inline bool rounded_tile_count_fits(GemmKey gemm, std::uint32_t tile_m,
                                                      std::uint32_t tile_n, std::uint32_t factor,
                                                      std::uint64_t batch, float limit) {
  const auto tiles = [](std::uint64_t size, std::uint32_t tile) {
    constexpr std::uint64_t beyond_any_limit = std::uint64_t{1} << 62U;
    const float quotient =
        static_cast<float>(static_cast<std::int64_t>(std::min(size, beyond_any_limit))) /
        static_cast<float>(std::max(tile, 1U));
    const auto whole = static_cast<float>(static_cast<std::int64_t>(quotient));
    return whole + static_cast<float>(whole < quotient);
  };
  return tiles(gemm.m(), tile_m) * tiles(gemm.n(), tile_n) * static_cast<float>(factor) *
             static_cast<float>(batch) <=
         limit;
}

[[gnu::always_inline]] inline bool tile_count_fits(GemmKey gemm, std::uint32_t tile_m,
                                                   std::uint32_t tile_n, std::uint32_t factor,
                                                   std::uint64_t batch, std::uint32_t limit) {
  // Nearly every problem is far below the limit, which a bound with no division shows.
  const std::uint64_t tile = std::uint64_t{tile_m} * tile_n;
  const std::uint64_t bound =
      saturating_product(gemm.m() + tile_m, gemm.n() + tile_n, factor, batch);
  return bound < saturating_product(tile, limit / 2) ||
         rounded_tile_count_fits(gemm, tile_m, tile_n, factor, batch, static_cast<float>(limit));
}

[[gnu::always_inline]] inline bool intensity_fits(const GemmKernel& kernel, GemmKey gemm) {
  const auto m = static_cast<double>(gemm.m());
  const auto n = static_cast<double>(gemm.n());
  const auto k = static_cast<double>(gemm.k());
  const double reads_c = gemm.beta() == Scalar::zero ? 0 : 1;
  const double bits = m * k * bits_of(gemm.a_type()) + k * n * bits_of(gemm.b_type()) +
                      m * n * (1 + reads_c) * bits_of(gemm.c_type());
  const double intensity = 2 * m * n * (k + reads_c) * 8000 / bits;
  return intensity >= kernel.min_intensity &&
         (kernel.max_intensity == 0 || intensity <= kernel.max_intensity);
}

template <class... Args>
[[gnu::noinline]] Refusal refuse(Refusal refusal, std::string* reason,
                                 fmt::format_string<Args...> text, Args... args) {
  if (reason != nullptr) *reason = fmt::vformat(text, fmt::make_format_args(args...));
  return refusal;
}

inline Refusal check_gemm_kernel(const AdmissionInput& input, Findings& needs,
                                 std::string* reason) {
  const GemmKernel kernel = gemm_kernel_in(input.parameters);
  const GemmKey gemm(input.key);
  if (((gemm.m() - 1) | (gemm.n() - 1) | (gemm.batch() - 1) | gemm.k()) >> 63U != 0) {
    return refuse(Refusal::problem, reason, "needs m, n and batch >= 1, and k >= 0");
  }
  if (gemm.k() < kernel.min_k) {
    return refuse(Refusal::problem, reason, "needs k >= {} (k is {})", kernel.min_k, gemm.k());
  }
  if (kernel.needs_ldc_as_ldd != 0 && gemm.ldc() != gemm.ldd()) {
    return refuse(Refusal::problem, reason, "needs ldc = ldd");
  }
  if ((kernel.min_intensity | kernel.max_intensity) != 0 && !intensity_fits(kernel, gemm)) {
    return refuse(Refusal::problem, reason, "is for another arithmetic intensity");
  }
  if (const char* overflowing =
          offsets_surely_fit(kernel, gemm) ? nullptr : overflowing_stride(input)) {
    return refuse(Refusal::problem, reason, "has 32-bit buffer offsets, too few for this {}",
                  overflowing);
  }
  if (kernel.xcc > 1 &&
      ((kernel.xcc & (kernel.xcc - 1)) != 0 || input.cu_count % kernel.xcc != 0)) {
    return refuse(Refusal::device, reason, "needs a CU count that is a multiple of {}", kernel.xcc);
  }
  if (kernel.groups_per_tile != 0 &&
      !tile_count_fits(gemm, kernel.group_tile_m, kernel.group_tile_n, kernel.groups_per_tile,
                       gemm.batch(), 16777216)) {
    return refuse(Refusal::launch_limits, reason, "would launch more than 16777216 work-groups");
  }
  if (kernel.flags_per_tile != 0 &&
      (input.group_size > 16 ||
       !tile_count_fits(gemm, kernel.flag_tile_m, kernel.flag_tile_n, kernel.flags_per_tile,
                        kernel.flags_per_batch != 0 ? gemm.batch() : 1, synchronizer_flags))) {
    return refuse(Refusal::launch_limits, reason, "would run out of split-K synchronizer flags");
  }
  if (kernel.work_group_size != 0) {
    needs.work_items = saturating_sum(
        needs.work_items,
        saturating_product(tiles_over(gemm.m(), kernel.tile_m), tiles_over(gemm.n(), kernel.tile_n),
                           gemm.batch(), std::max(kernel.split_k, 1U), kernel.work_group_size));
  }
  needs.estimated |= kernel.estimated != 0;
  if (kernel.workspace_count == WorkspaceCount::none) return Refusal::none;
  const std::optional<std::uint64_t> workspace = gemm_workspace(kernel, input, needs.estimated);
  if (!workspace) {
    return refuse(Refusal::workspace, reason, "would keep more than 128 MiB of split-K results");
  }
  // A grouped problem asked about alone stands for a group whose workspace is counted elsewhere.
  if (!gemm.grouped() || input.group_size != 0) {
    needs.workspace = saturating_sum(needs.workspace, *workspace);
  }
  return Refusal::none;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
