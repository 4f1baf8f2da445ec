#include "engines.hpp"
#include "tune_main.hpp"

int main(int argc, char** argv) {
  const auto make_operands = [](const blas::Gemm& p, kernsel::Scratch& scratch) {
    const kernsel::Elements elements = gpu::elements_of(p.dtype);
    const auto count = [&](std::int64_t each) {
      return static_cast<std::uint64_t>(each * p.batch);
    };
    return blas::dense(p, scratch.input(count(p.m * p.k), elements),
                       scratch.input(count(p.k * p.n), elements),
                       scratch.output(count(p.m * p.n), elements));
  };
  return gpu::tune_main(argc, argv, blas::engines(), make_operands);
}
