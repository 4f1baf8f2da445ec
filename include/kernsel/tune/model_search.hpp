#pragma once
#include <kernsel/search/model_search.hpp>  // Where this header now lives.
