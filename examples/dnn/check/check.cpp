// Checks every solution against the reference. `--small` keeps to what the emulator can run: the
// smallest problems, and no hipRTC. `--compile-for ARCHITECTURE` only runs hipRTC, with no GPU.
#include <algorithm>

#include "checker.hpp"
#include "engines.hpp"
#include "fitted.hpp"
#include "reference.hpp"

namespace dnn {
namespace {

using gpu::Guarded;
using kernsel::Status;
using Checker = gpu::Checker<Rows, Tensors>;

struct Case {
  Rows problem;
  int offset = 0;  ///< Elements by which every pointer is off its alignment.
  bool in_place = false;
};

const std::vector<Case> small_cases{
    {{1, 1}},      {{9, 3}},      {{70, 8}},   {{9, 15}},   {{5, 64}, 0, true},   {{9, 197}},
    {{3, 256}, 1}, {{3, 512}, 4}, {{3, 1000}}, {{2, 4096}}, {{3, 4099}, 0, true}, {{2, 16400}}};

const std::vector<Case> other_cases{
    {{100003, 7}},  {{70001, 128}}, {{1001, 2056}, 0, true},  {{333, 8192}}, {{77, 28672}},
    {{300, 50257}}, {{257, 65536}}, {{200, 151936}, 0, true}, {{1, 3000000}}};

// More than 2^32 elements.
const std::vector<Case> huge_cases{{{1048583, 4096, DataType::f16, Operation::rms_norm}},
                                   {{33500, 128257, DataType::f16, Operation::softmax}}};

Status check(Checker& checker, const Case& c) {
  const Rows& p = c.problem;
  const bool rms_norm = p.operation == Operation::rms_norm;
  const std::string label =
      fmt::format("{} {} {}x{} offset {}", rms_norm ? "rms_norm" : "softmax",
                  p.dtype == DataType::f32 ? "f32" : "f16", p.rows, p.columns, c.offset);
  const std::int64_t count = p.rows * p.columns;
  if (!gpu::has_room(4 * count * gpu::bytes_of(p.dtype), label)) return {};

  const auto make = [&](std::int64_t elements) {
    return Guarded::create(checker.runtime(), p.dtype, elements, c.offset);
  };
  KERNSEL_ASSIGN(const Guarded x, make(count));
  KERNSEL_ASSIGN(const Guarded weight, make(p.columns));
  KERNSEL_ASSIGN(const Guarded blank, make(count));
  KERNSEL_ASSIGN(const Guarded wanted, make(count));
  KERNSEL_ASSIGN(const Guarded got, make(count));
  // Logits this large overflow unless the largest is subtracted first.
  const gpu::Values values = rms_norm ? gpu::Values{1, -3, 3} : gpu::Values{1, 90, 106, true};
  KERNSEL_TRY(gpu::fill_random(p.dtype, x.data(), {p.columns, p.rows, p.columns}, values, nullptr));
  KERNSEL_TRY(gpu::fill_random(p.dtype, weight.data(), {p.columns, 1, p.columns}, {2}, nullptr));

  Tensors tensors{x.data(), wanted.data(), weight.data(), 0.01F};
  KERNSEL_TRY(reference(job_for(p, tensors), rms_norm, p.dtype, nullptr));
  tensors.y = got.data();
  if (c.in_place) tensors.x = got.data();
  const gpu::Tolerance tolerance =
      p.dtype == DataType::f32 ? gpu::Tolerance{1e-30F, 2e-5F} : gpu::Tolerance{6.1e-8F, 1e-3F};
  return checker.check({p, limits_of(tensors)}, tensors,
                       {label, p.dtype, got, c.in_place ? x : blank, wanted, tolerance});
}

Status check_each_kind(Checker& checker, const std::vector<Case>& cases) {
  for (Case c : cases) {
    for (const DataType dtype : {DataType::f32, DataType::f16}) {
      for (const Operation operation : {Operation::softmax, Operation::rms_norm}) {
        c.problem.dtype = dtype;
        c.problem.operation = operation;
        KERNSEL_TRY(check(checker, c));
      }
    }
  }
  return {};
}

Status compile_for(const std::string& architecture) {
  const kernsel::RtcProgram program = fitted_program({});
  for (const char* name : fitted_kernels) {
    KERNSEL_TRY(program.compile({architecture}, name, {{"packs", 7}}));
  }
  return {};
}

Status run(const std::vector<std::string>& arguments) {
  if (arguments.size() == 2 && arguments[0] == "--compile-for") return compile_for(arguments[1]);
  KERNSEL_ASSIGN(const bool small, gpu::wants_small(arguments));
  KERNSEL_ASSIGN(const kernsel::SharedRuntime runtime, kernsel::hip_runtime());
  auto checked = engines();
  if (small) {
    checked.erase(std::find_if(checked.begin(), checked.end(),
                               [](const auto& engine) { return engine.name() == "fitted"; }));
  }
  return gpu::check_cases(Checker(runtime, checked), small, small_cases, other_cases, huge_cases);
}

}  // namespace
}  // namespace dnn

int main(int argc, char** argv) { return gpu::exit_status(dnn::run({argv + 1, argv + argc})); }
