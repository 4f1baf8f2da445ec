// Tunes for five seconds, keeps the times in row_sums.db, and writes the library row_sums.kernsel.
#include <cstdio>

#include <kernsel/plan/autotune.hpp>
#include <kernsel/runtime/hip.hpp>

#include "row_sums.hpp"

namespace {

using namespace std::chrono_literals;

Args make_args(const RowSums& p, kernsel::Scratch& scratch) {
  const auto rows = static_cast<std::size_t>(p.rows);
  const auto columns = static_cast<std::size_t>(p.columns);
  const Args args{scratch.input<float>(rows * columns), scratch.output<float>(rows)};
  scratch.reference([=](hipStream_t stream) { launch_plainly(p, args, stream); });
  return args;
}

kernsel::Status tune() {
  KERNSEL_ASSIGN(const auto runtime, kernsel::hip_runtime());
  kernsel::Dispatcher row_sums(runtime, {row_sums_engine()});

  std::vector<RowSums> problems;
  for (const RowSums& p : kernsel::problems_between(RowSums{1, 4}, RowSums{1 << 20, 1 << 16})) {
    if (p.rows <= (1 << 24) / p.columns) problems.push_back(p);
  }
  KERNSEL_ASSIGN(auto store, kernsel::ResultsStore::open("row_sums.db"));
  KERNSEL_ASSIGN(const auto report, kernsel::autotune(row_sums, problems, make_args, store, 5s));
  fmt::print("{}", report.text());
  return kernsel::save_library(report.library, "row_sums.kernsel");
}

}  // namespace

int main() {
  const kernsel::Status status = tune();
  if (!status) fmt::print(stderr, "error: {}\n", status.error().message());
  return status ? 0 : 1;
}
