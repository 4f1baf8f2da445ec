// Times every solution on a grid of sizes, and keeps the times in row_sums.db.
#include <cstdio>

#include <kernsel/runtime/hip.hpp>
#include <kernsel/tune/tuner.hpp>

#include "row_sums.hpp"

namespace {

Args make_args(const RowSums& p, kernsel::Scratch& scratch) {
  const auto rows = static_cast<std::size_t>(p.rows);
  const auto columns = static_cast<std::size_t>(p.columns);
  const Args args{scratch.input<float>(rows * columns), scratch.output<float>(rows)};
  scratch.reference([=](hipStream_t stream) { launch_plainly(p, args, stream); });
  return args;
}

kernsel::Status tune() {
  std::vector<RowSums> problems;
  for (int rows = 1; rows <= 1 << 20; rows *= 4) {
    for (int columns = 4; columns <= std::min(1 << 16, (1 << 24) / rows); columns *= 2) {
      problems.push_back({rows, columns});
    }
  }
  KERNSEL_ASSIGN(const auto runtime, kernsel::hip_runtime());
  const std::vector engines{row_sums_engine()};

  kernsel::TuneOptions options;
  options.timing = kernsel::Timing::survey;
  KERNSEL_ASSIGN(auto store, kernsel::ResultsStore::open("row_sums.db"));
  KERNSEL_ASSIGN(auto tuner, kernsel::make_tuner(runtime, engines, make_args, options));
  KERNSEL_ASSIGN(const auto report, tuner.tune(problems, store));
  return report.status();
}

}  // namespace

int main() {
  const kernsel::Status status = tune();
  if (!status) fmt::print(stderr, "error: {}\n", status.error().message());
  return status ? 0 : 1;
}
