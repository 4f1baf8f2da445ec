// All that a shipped application runs: the engines, the embedded library and the dispatcher.
#include <dnn_library.hpp>

#include <kernsel/dispatch/dispatcher.hpp>
#include <kernsel/runtime/hip.hpp>
#include <kernsel/tree/library_file.hpp>

#include "engines.hpp"

namespace dnn {

struct Handle::State : kernsel::Dispatcher<Rows, Tensors> {
  using Dispatcher::Dispatcher;
};

kernsel::Result<Handle> Handle::create(const std::string& code_cache) {
  KERNSEL_ASSIGN(const kernsel::SharedRuntime runtime, kernsel::hip_runtime());
  auto dispatcher = std::make_shared<State>(runtime, engines(code_cache));
  KERNSEL_TRY(dispatcher->use(kernsel::load_library<Rows>(dnn_library())));
  return Handle(std::move(dispatcher));
}

kernsel::Status Handle::run(const Rows& problem, const Tensors& tensors, hipStream_t stream) const {
  constexpr std::int64_t most_columns = std::int64_t{1} << 30U;
  constexpr std::int64_t most_rows = std::int64_t{1} << 32U;
  if (problem.rows < 0 || problem.rows > most_rows || problem.columns < 0 ||
      problem.columns > most_columns) {
    return kernsel::fail(kernsel::ErrorCode::invalid_value,
                         "there are {} rows of {} columns, and may be from 0 to {} of 0 to {}",
                         problem.rows, problem.columns, most_rows, most_columns);
  }
  if (problem.rows == 0 || problem.columns == 0) return {};
  if (problem.operation == Operation::rms_norm && tensors.weight == nullptr) {
    return kernsel::fail(kernsel::ErrorCode::invalid_value, "RMSNorm needs weights");
  }
  return (*state_)(kernsel::Request{problem, limits_of(tensors)}, tensors, stream);
}

std::string Handle::explain(const Rows& problem) const { return state_->explain(problem); }

}  // namespace dnn
