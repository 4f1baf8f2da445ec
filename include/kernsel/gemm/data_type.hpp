#pragma once
#include <kernsel/core/data_type.hpp>  // Where this header now lives.
