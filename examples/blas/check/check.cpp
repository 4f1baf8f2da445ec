// Checks every solution against the reference. `--small` keeps to what the emulator can run: the
// smallest problems, and no vendor.
#include <cmath>

#include "checker.hpp"
#include "engines.hpp"
#include "reference.hpp"

namespace blas {
namespace {

using gpu::Guarded;
using gpu::Layout;
using kernsel::Status;
using Checker = gpu::Checker<Gemm, Operands>;

struct Case {
  Gemm problem;
  int padding = 0;  ///< Elements between columns, and between matrices.
  int offset = 0;   ///< Elements by which every pointer is off its alignment.
  bool epilogue = true;
};

const std::vector<Case> small_cases{
    {{1, 1, 1}},         {{3, 5, 0}},      {{8, 1, 8}, 0, 0, false}, {{33, 17, 67, 2}, 3},
    {{40, 2, 72, 2}, 8}, {{8, 3, 576}},    {{136, 32, 72}, 8},       {{35, 7, 40}, 0, 0, false},
    {{8, 8, 8}, 0, 1},   {{8, 8, 8}, 4, 4}};

const std::vector<Case> other_cases{{{24, 3, 4096}},         {{16, 8, 2048}, 8},
                                    {{136, 40, 136}, 8},     {{35, 24, 200}, 0, 0, false},
                                    {{200, 32, 4104}},       {{264, 136, 4096}, 8},
                                    {{257, 129, 4099}, 1},   {{1000, 64, 8192}},
                                    {{1000, 4, 8200, 3}, 8}, {{512, 8, 100000}},
                                    {{8, 8, 8, 70000}},      {{1, 5000, 333}},
                                    {{2048, 2048, 2048}},    {{520, 264, 64, 12}, 0, 0, false}};

// A, and then C, has more than 2^32 elements.
const std::vector<Case> huge_cases{{{524296, 8, 8192, 1, true, false, DataType::f16}},
                                   {{524296, 8, 8192, 1, false, false, DataType::f16}},
                                   {{65544, 65544, 8, 1, false, true, DataType::f16}}};

Layout layout_of(const Case& c, std::int64_t length, std::int64_t lines) {
  const std::int64_t ld = length + c.padding;
  return {length, lines, ld, c.problem.batch, ld * lines + c.padding};
}

Status check(Checker& checker, const Case& c) {
  const Gemm& p = c.problem;
  const std::string label =
      fmt::format("{}{} {} {}x{}x{} batch {} padding {} offset {}", p.trans_a ? 'T' : 'N',
                  p.trans_b ? 'T' : 'N', p.dtype == DataType::f32 ? "f32" : "f16", p.m, p.n, p.k,
                  p.batch, c.padding, c.offset);
  const Layout of_a = p.trans_a ? layout_of(c, p.k, p.m) : layout_of(c, p.m, p.k);
  const Layout of_b = p.trans_b ? layout_of(c, p.n, p.k) : layout_of(c, p.k, p.n);
  const Layout of_c = layout_of(c, p.m, p.n);
  const std::int64_t elements = of_a.span() + of_b.span() + 3 * of_c.span();
  if (!gpu::has_room(elements * gpu::bytes_of(p.dtype), label)) return {};

  // A seed of 0 leaves NaN in every element.
  const auto make = [&](const Layout& layout, unsigned seed) -> kernsel::Result<Guarded> {
    KERNSEL_ASSIGN(Guarded made,
                   Guarded::create(checker.runtime(), p.dtype, layout.span(), c.offset));
    if (seed == 0) return made;
    KERNSEL_TRY(gpu::fill_random(p.dtype, made.data(), layout, {seed}, nullptr));
    return made;
  };
  const unsigned c_seed = c.epilogue ? 4 : 0;
  KERNSEL_ASSIGN(const Guarded a, make(of_a, 1));
  KERNSEL_ASSIGN(const Guarded b, make(of_b, 2));
  KERNSEL_ASSIGN(const Guarded bias, make({p.m, 1, p.m}, 3));
  KERNSEL_ASSIGN(const Guarded before, make(of_c, c_seed));
  KERNSEL_ASSIGN(const Guarded wanted, make(of_c, c_seed));
  KERNSEL_ASSIGN(const Guarded got, make(of_c, 0));

  Operands operands{{a.data(), of_a.ld, of_a.stride},
                    {b.data(), of_b.ld, of_b.stride},
                    {wanted.data(), of_c.ld, of_c.stride}};
  if (c.epilogue) operands = {operands.a, operands.b, operands.c, bias.data(), -0.75F, 0.5F};
  KERNSEL_TRY(reference(job_for(p, operands), nullptr));
  operands.c.data = got.data();

  const float root_k = std::sqrt(static_cast<float>(p.k + 1));
  const gpu::Tolerance tolerance = p.dtype == DataType::f32 ? gpu::Tolerance{2e-5F * root_k, 1e-5F}
                                                            : gpu::Tolerance{2e-4F * root_k, 2e-3F};
  return checker.check({p, limits_of(p, operands)}, operands,
                       {label, p.dtype, got, before, wanted, tolerance});
}

Status check_each_kind(Checker& checker, const std::vector<Case>& cases) {
  for (Case c : cases) {
    for (unsigned kind = 0; kind < 8; ++kind) {
      c.problem.trans_a = (kind & 1U) != 0;
      c.problem.trans_b = (kind & 2U) != 0;
      c.problem.dtype = (kind & 4U) != 0 ? DataType::f16 : DataType::f32;
      KERNSEL_TRY(check(checker, c));
    }
  }
  return {};
}

Status run(const std::vector<std::string>& arguments) {
  KERNSEL_ASSIGN(const bool small, gpu::wants_small(arguments));
  KERNSEL_ASSIGN(const kernsel::SharedRuntime runtime, kernsel::hip_runtime());
  return gpu::check_cases(Checker(runtime, small ? own_engines() : engines()), small, small_cases,
                          other_cases, huge_cases);
}

}  // namespace
}  // namespace blas

int main(int argc, char** argv) { return gpu::exit_status(blas::run({argv + 1, argv + argc})); }
