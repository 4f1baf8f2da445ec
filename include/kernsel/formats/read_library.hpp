#pragma once
#include <kernsel/tensile/read_library.hpp>  // Where this header now lives.
