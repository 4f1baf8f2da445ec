#include <kernsel/measure/hip_compare.hpp>

namespace gpu {

kernsel::Comparer comparer() { return kernsel::compare_on_gpu(); }

}  // namespace gpu
