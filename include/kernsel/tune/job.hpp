#pragma once
#include <kernsel/cluster/job.hpp>  // Where this header now lives.
