#pragma once
#include <kernsel/measure/hip_compare.hpp>  // Where this header now lives.
