// Compiled by hipRTC, with the knob `packs` as PACKS. A row of 5120 or 7168 columns then fills its
// registers exactly, and the library ships no code for sizes that an application never meets.
#include "slice.hpp"

// The type is given by its size: HIP 5.2 cannot look up a kernel whose name holds _Float16.
template <class Operation, int ElementBytes>
__global__ void __launch_bounds__(1024) fitted(dnn::Job job) {
  if constexpr (ElementBytes == 4) {
    dnn::resident_row<Operation, float, 4, PACKS>(job, blockDim.x);
  } else {
    dnn::resident_row<Operation, gpu::Half, 8, PACKS>(job, blockDim.x);
  }
}
