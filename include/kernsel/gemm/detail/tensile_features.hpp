#pragma once

#include <kernsel/gemm/detail/key.hpp>
#include <kernsel/tree/detail/loader.hpp>
#include <kernsel/tree/detail/saver.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The twelve inputs of TensileLite's MLP. Sizes are clamped before their remainders are taken,
/// which is a flaw, but its models were trained that way.
class TensileFeatures {
 public:
  TensileFeatures(Loader& /*in*/, Value /*node*/) {}

  [[nodiscard]] static constexpr std::size_t size() { return 12; }

  static void compute(const std::uint64_t* key, float* inputs) {
    const GemmKey gemm(key);
    const std::array<std::uint64_t, 4> sizes{
        std::min<std::uint64_t>(gemm.m(), 16384), std::min<std::uint64_t>(gemm.n(), 16384),
        std::min<std::uint64_t>(gemm.k(), 16384), std::min<std::uint64_t>(gemm.batch(), 32)};
    for (std::size_t i = 0; i < 4; ++i) {
      inputs[i] = static_cast<float>(static_cast<int>(sizes[i]));
      inputs[5 + i] = static_cast<float>(static_cast<int>(sizes[i] % 256));
    }
    const float m = inputs[0];
    const float n = inputs[1];
    const float k = inputs[2];
    const float work = m * n * k / 1e9F;
    const float traffic = (m * n + m * k + k * n) / 1e6F;
    inputs[4] = std::log(std::max(m * n, 1.0F));
    inputs[9] = work;
    inputs[10] = traffic;
    inputs[11] = traffic == 0 ? 0 : work / traffic;
  }

  static void save(Saver& /*out*/, std::vector<Member>& /*node*/) {}
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
