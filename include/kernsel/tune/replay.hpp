#pragma once
#include <kernsel/search/replay.hpp>  // Where this header now lives.
