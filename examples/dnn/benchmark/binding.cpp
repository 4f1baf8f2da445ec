// The shipped library as one C function, for compare.py.
#include <cstdio>

#include <dnn/rows.hpp>

extern "C" int dnn_rows(int rows, int columns, bool half, bool rms_norm, const void* x,
                        const void* weight, void* y, hipStream_t stream) {
  static const auto handle = dnn::Handle::create();
  const dnn::Rows problem{rows, columns, half ? dnn::DataType::f16 : dnn::DataType::f32,
                          rms_norm ? dnn::Operation::rms_norm : dnn::Operation::softmax};
  const kernsel::Status status =
      handle ? handle->run(problem, {x, y, weight}, stream) : kernsel::fail(handle.error());
  if (!status) fmt::print(stderr, "error: {}\n", status.error().message());
  return status ? 0 : 1;
}
