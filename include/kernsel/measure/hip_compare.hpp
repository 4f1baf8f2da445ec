#pragma once

// compare_on_gpu needs no more than <kernsel/measure/compare.hpp>. Programs may rely on the rest.
#include <hip/hip_runtime.h>

#include <kernsel/measure/compare.hpp>
#include <kernsel/runtime/hip_device.hpp>
