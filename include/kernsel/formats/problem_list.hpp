#pragma once
#include <kernsel/workload/problem_list.hpp>  // Where this header now lives.
