#pragma once
#include <kernsel/results/results_store.hpp>  // Where this header now lives.
