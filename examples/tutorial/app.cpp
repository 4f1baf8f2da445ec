// Sums the rows of a matrix of ones, before and after the dispatcher is given what `tune` wrote.
#include <algorithm>
#include <cstdio>

#include <kernsel/dispatch/dispatcher.hpp>
#include <kernsel/runtime/hip.hpp>
#include <kernsel/tree/library_file.hpp>

#include "row_sums.hpp"

namespace {

constexpr RowSums problem{100000, 24};

kernsel::Status check_and_clear(kernsel::Runtime& runtime, const kernsel::Buffer& sums) {
  std::vector<float> got(problem.rows);
  KERNSEL_TRY(runtime.copy(got.data(), sums.data(), sums.size(), nullptr));
  KERNSEL_TRY(runtime.fill(sums.data(), 0, sums.size(), nullptr));
  KERNSEL_TRY(runtime.synchronize(nullptr));
  if (std::count(got.begin(), got.end(), float{problem.columns}) == problem.rows) return {};
  return kernsel::fail(kernsel::ErrorCode::runtime, "a sum is not {}", problem.columns);
}

kernsel::Status run() {
  KERNSEL_ASSIGN(const auto runtime, kernsel::hip_runtime());
  kernsel::Dispatcher row_sums(runtime, {row_sums_engine()});

  const std::vector<float> ones(std::size_t{problem.rows} * problem.columns, 1);
  KERNSEL_ASSIGN(const auto matrix, runtime->allocate(ones.size() * sizeof(float)));
  KERNSEL_ASSIGN(const auto sums, runtime->allocate(problem.rows * sizeof(float)));
  hipStream_t stream = nullptr;
  KERNSEL_TRY(runtime->copy(matrix.data(), ones.data(), matrix.size(), stream));
  const Args args{matrix.as<float>(), sums.as<float>()};

  KERNSEL_TRY(row_sums(problem, args, stream));
  KERNSEL_TRY(check_and_clear(*runtime, sums));

  const auto library = kernsel::load_library<RowSums>("row_sums.kernsel");
  KERNSEL_TRY(row_sums.use(library, kernsel::Strictness::strict));
  KERNSEL_TRY(row_sums(problem, args, stream));
  fmt::print("{}", row_sums.explain(problem));
  return check_and_clear(*runtime, sums);
}

}  // namespace

int main() {
  const kernsel::Status status = run();
  if (!status) fmt::print(stderr, "error: {}\n", status.error().message());
  return status ? 0 : 1;
}
