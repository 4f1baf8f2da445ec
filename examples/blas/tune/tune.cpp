#include <kernsel/runtime/hip.hpp>
#include <kernsel/workload/autotune_main.hpp>

#include "engines.hpp"

int main(int argc, char** argv) {
  const auto make_operands = [](const blas::Gemm& p, kernsel::Scratch& scratch) {
    const kernsel::Elements elements{gpu::in_kernsel(p.dtype)};
    const auto count = [&](std::int64_t each) {
      return static_cast<std::uint64_t>(each * p.batch);
    };
    return blas::dense(p, scratch.input(count(p.m * p.k), elements),
                       scratch.input(count(p.k * p.n), elements),
                       scratch.output(count(p.m * p.n), elements));
  };
  kernsel::AutotuneOptions options;
  if (const auto vendor = blas::vendor_engine()) options.baseline = vendor->name();
  return kernsel::autotune_main(
      argc, argv, [] { return kernsel::hip_runtime(); }, blas::engines(), make_operands, options);
}
