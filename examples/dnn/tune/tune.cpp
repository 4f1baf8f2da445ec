#include "engines.hpp"
#include "tune_main.hpp"

int main(int argc, char** argv) {
  const auto make_tensors = [](const dnn::Rows& p, kernsel::Scratch& scratch) {
    const kernsel::Elements elements = gpu::elements_of(p.dtype);
    const auto count = static_cast<std::uint64_t>(p.rows * p.columns);
    return dnn::Tensors{scratch.input(count, elements), scratch.output(count, elements),
                        scratch.input(static_cast<std::uint64_t>(p.columns), elements)};
  };
  return gpu::tune_main(argc, argv, dnn::engines(), make_tensors);
}
