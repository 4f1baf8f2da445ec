#include <kernsel/runtime/hip.hpp>
#include <kernsel/workload/autotune_main.hpp>

#include "engines.hpp"

int main(int argc, char** argv) {
  const auto make_tensors = [](const dnn::Rows& p, kernsel::Scratch& scratch) {
    const kernsel::Elements elements{gpu::in_kernsel(p.dtype)};
    const auto count = static_cast<std::uint64_t>(p.rows * p.columns);
    return dnn::Tensors{scratch.input(count, elements), scratch.output(count, elements),
                        scratch.input(static_cast<std::uint64_t>(p.columns), elements)};
  };
  return kernsel::autotune_main(
      argc, argv, [] { return kernsel::hip_runtime(); }, dnn::engines(), make_tensors);
}
