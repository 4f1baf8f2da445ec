#pragma once
#include <kernsel/workload/workload.hpp>  // Where this header now lives.
