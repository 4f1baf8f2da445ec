// All that a shipped application runs: the engines, the embedded library and the dispatcher.
#include <algorithm>

#include <blas_library.hpp>

#include <kernsel/dispatch/dispatcher.hpp>
#include <kernsel/runtime/hip.hpp>
#include <kernsel/tree/library_file.hpp>

#include "engines.hpp"

namespace blas {
namespace {

kernsel::Status validate(const Gemm& p, const Operands& operands) {
  constexpr std::int64_t largest = std::int64_t{1} << 30U;
  if (std::min({p.m, p.n, p.k, p.batch}) < 0 || std::max({p.m, p.n, p.k, p.batch}) > largest) {
    return kernsel::fail(kernsel::ErrorCode::invalid_value,
                         "m, n, k and batch are {}, {}, {} and {}, and must be from 0 to {}", p.m,
                         p.n, p.k, p.batch, largest);
  }
  const Operands least = dense(p, nullptr, nullptr, nullptr);
  if (operands.a.ld < least.a.ld || operands.b.ld < least.b.ld || operands.c.ld < least.c.ld) {
    return kernsel::fail(
        kernsel::ErrorCode::invalid_value,
        "the leading dimensions are {}, {} and {}, and must be at least {}, {} and {}",
        operands.a.ld, operands.b.ld, operands.c.ld, least.a.ld, least.b.ld, least.c.ld);
  }
  return {};
}

kernsel::Request<Gemm> dense_request(const Gemm& problem) {
  return {problem, limits_of(problem, dense(problem, nullptr, nullptr, nullptr))};
}

}  // namespace

struct Handle::State : kernsel::Dispatcher<Gemm, Operands> {
  using Dispatcher::Dispatcher;
};

kernsel::Result<Handle> Handle::create() {
  KERNSEL_ASSIGN(const kernsel::SharedRuntime runtime, kernsel::hip_runtime());
  auto dispatcher = std::make_shared<State>(runtime, engines());
  KERNSEL_TRY(dispatcher->use(kernsel::load_library<Gemm>(blas_library())));
  return Handle(std::move(dispatcher));
}

kernsel::Status Handle::gemm(const Gemm& problem, const Operands& operands,
                             hipStream_t stream) const {
  KERNSEL_TRY(validate(problem, operands));
  if (problem.m == 0 || problem.n == 0 || problem.batch == 0) return {};
  return (*state_)(kernsel::Request{problem, limits_of(problem, operands)}, operands, stream);
}

kernsel::Result<std::string> Handle::solution(const Gemm& problem) const {
  KERNSEL_ASSIGN(const kernsel::Pick pick, state_->find_best_solution(dense_request(problem)));
  return pick.solution;
}

std::string Handle::explain(const Gemm& problem) const {
  return state_->explain(dense_request(problem));
}

}  // namespace blas
