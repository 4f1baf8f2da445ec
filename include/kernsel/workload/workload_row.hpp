#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <kernsel/core/log.hpp>
#include <kernsel/core/request.hpp>
#include <kernsel/gemm/problem.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// What `M,N,K` mean in a table whose other columns do not say.
enum class Layout : std::uint8_t {
  blas,       ///< Column-major: D is m x n.
  row_major,  ///< y[M,N] = x[M,K] W[N,K]^T, which is the BLAS call TN with m = N and n = M.
};

struct WorkloadOptions {
  std::optional<Layout> layout;   ///< With none, a table that needs one is an error.
  DataType type = DataType::f32;  ///< For a table that names no type.
  Logger logger = {};             ///< Hears of each row that is left out.
};

namespace detail {

/// The kernel that a tuning file or log names for a problem.
struct RecordedWinner {
  std::string backend;  ///< In lower case: `hipblaslt`, `rocblas`, `default`, `asm`... or empty.
  std::optional<std::int64_t> index;  ///< Valid only in the build that it was tuned with.
  double time_us = 0;                 ///< 0 when the file gives no finite time.
  std::string architecture;           ///< As the file spells it, if it does.
  std::uint32_t cu_count = 0;
};

/// One row of a workload file.
struct WorkloadRow {
  Request<GemmProblem> request;  ///< Its problem is completed.
  std::size_t line = 0;
  std::uint64_t calls = 1;
  RecordedWinner winner;
  std::vector<std::string> tunableop_cells;  ///< The row as a TunableOp file had it, if one did.
};

}  // namespace detail

/// What a workload file says besides its rows.
struct WorkloadFacts {
  std::string name;
  std::optional<Layout> assumed_layout;    ///< Set if the options had to settle it.
  std::optional<std::string> git_version;  ///< Of a hipBLASLt override file.
  std::vector<std::pair<std::string, std::string>> validators;  ///< Of a TunableOp file.
  std::uint64_t other_functions = 0;                            ///< Logged calls that are no GEMM.
};

/// The distinct problems of some files, heaviest first.
template <class Problem>
struct Workload {
  struct Entry {
    Request<Problem> request;
    std::uint64_t calls = 0;
    double work = 0;  ///< Of all its calls: a GEMM's FLOPs, or else the product of the sizes.
  };

  std::vector<Entry> entries;
  std::vector<WorkloadFacts> files;
};

/// One row of a problem list.
template <class Problem>
struct ListedProblem {
  Request<Problem> request;
  std::size_t line = 0;
  std::uint64_t calls = 1;
};

namespace detail {

/// A column's name and the text of its cell.
using NamedCell = std::pair<std::string, std::string>;

inline const Schema& gemm_schema() {
  static const Schema schema = schema_of<GemmProblem>();
  return schema;
}

inline double flops_of(const GemmProblem& gemm) {
  return 2 * static_cast<double>(gemm.m) * static_cast<double>(gemm.n) *
         static_cast<double>(gemm.k) * static_cast<double>(gemm.batch);
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
