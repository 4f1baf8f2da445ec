// The shipped library as one C function, for compare.py.
#include <dnn/rows.hpp>

#include "exit_status.hpp"

extern "C" int dnn_rows(int rows, int columns, bool half, bool rms_norm, const void* x,
                        const void* weight, void* y, hipStream_t stream) {
  static const auto handle = dnn::Handle::create();
  const dnn::Rows problem{rows, columns, half ? dnn::DataType::f16 : dnn::DataType::f32,
                          rms_norm ? dnn::Operation::rms_norm : dnn::Operation::softmax};
  if (!handle) return gpu::exit_status(kernsel::fail(handle.error()));
  return gpu::exit_status(handle->run(problem, {x, y, weight}, stream));
}
