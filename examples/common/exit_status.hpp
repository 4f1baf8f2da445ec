#pragma once

#include <cstdio>

#include <kernsel/core/error.hpp>

namespace gpu {

/// Prints any failure, and returns what `main` should.
inline int exit_status(const kernsel::Status& status) {
  if (!status) fmt::print(stderr, "error: {}\n", status.error().message());
  return status ? 0 : 1;
}

}  // namespace gpu
