// The shipped library as C functions for compare.py, and each of its solutions by name.
#include <kernsel/dispatch/dispatcher.hpp>
#include <kernsel/runtime/hip.hpp>

#include "admitted.hpp"
#include "engines.hpp"
#include "exit_status.hpp"

namespace dnn {
namespace {

Rows problem_of(int rows, int columns, bool half, bool rms_norm) {
  return {rows, columns, half ? DataType::f16 : DataType::f32,
          rms_norm ? Operation::rms_norm : Operation::softmax};
}

using Dispatcher = kernsel::Dispatcher<Rows, Tensors>;

const kernsel::Result<Dispatcher>& untuned() {
  static const auto dispatcher = []() -> kernsel::Result<Dispatcher> {
    KERNSEL_ASSIGN(const kernsel::SharedRuntime runtime, kernsel::hip_runtime());
    return Dispatcher(runtime, engines());
  }();
  return dispatcher;
}

kernsel::Status list_solutions(const Rows& problem, void (*tell)(const char* name)) {
  KERNSEL_TRY(untuned());
  KERNSEL_ASSIGN(const auto solutions,
                 gpu::admitted(untuned()->engines(), {problem}, untuned()->device()));
  for (const gpu::Admitted& solution : solutions) tell(solution.name.c_str());
  return {};
}

kernsel::Status run(const char* solution, const Rows& problem, const Tensors& tensors,
                    hipStream_t stream) {
  if (solution != nullptr) {
    KERNSEL_TRY(untuned());
    return untuned()->launch(solution, {problem}, tensors, stream);
  }
  static const auto handle = Handle::create();
  KERNSEL_TRY(handle);
  return handle->run(problem, tensors, stream);
}

}  // namespace
}  // namespace dnn

extern "C" int dnn_solutions(int rows, int columns, bool half, bool rms_norm,
                             void (*tell)(const char* name)) {
  return gpu::exit_status(
      dnn::list_solutions(dnn::problem_of(rows, columns, half, rms_norm), tell));
}

/// With no `solution`, the library picks one.
extern "C" int dnn_rows(const char* solution, int rows, int columns, bool half, bool rms_norm,
                        const void* x, const void* weight, void* y, hipStream_t stream) {
  return gpu::exit_status(
      dnn::run(solution, dnn::problem_of(rows, columns, half, rms_norm), {x, y, weight}, stream));
}
