// The kernel of docs/tutorial.md, as host code sees it.
#pragma once

#include <hip/hip_runtime_api.h>

#include <kernsel/core/problem.hpp>
#include <kernsel/knobs/engine.hpp>

struct RowSums {
  int rows = 0;
  int columns = 0;

  static constexpr auto describe() {
    return kernsel::problem("row_sums", kernsel::size("rows", &RowSums::rows),
                            kernsel::size("columns", &RowSums::columns));
  }
};

struct Args {
  const float* matrix;
  float* sums;
};

void launch_plainly(const RowSums& p, const Args& args, hipStream_t stream);

kernsel::Engine<RowSums, Args> row_sums_engine();
