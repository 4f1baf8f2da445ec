#pragma once
#include <kernsel/cluster/mpi.hpp>  // Where this header now lives.
