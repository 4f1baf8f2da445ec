// Compiled by hipRTC, with the knob `packs` as PACKS. A row of 5120 or 7168 columns then fills its
// registers exactly, and the library ships no code for sizes that an application never meets.
#include "slice.hpp"

template <class Operation, class T>
__global__ void __launch_bounds__(1024) fitted(dnn::Job job) {
  dnn::resident_row<Operation, T, 16 / sizeof(T), PACKS>(job, blockDim.x);
}
