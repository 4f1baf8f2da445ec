#pragma once
#include <kernsel/workload/workload_text.hpp>  // Where this header now lives.
