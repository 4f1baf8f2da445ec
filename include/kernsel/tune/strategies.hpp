#pragma once
#include <kernsel/search/strategies.hpp>  // Where this header now lives.
