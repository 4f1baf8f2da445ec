#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <kernsel/core/log.hpp>
#include <kernsel/core/request.hpp>
#include <kernsel/gemm/problem.hpp>
#include <kernsel/knobs/setting.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// What `M,N,K` mean in a table whose other columns do not say.
enum class Layout : std::uint8_t {
  blas,       ///< Column-major: D is m x n.
  row_major,  ///< y[M,N] = x[M,K] W[N,K]^T, which is the BLAS call TN with m = N and n = M.
};

struct WorkloadOptions {
  std::optional<Layout> layout;   ///< With none, a table that needs one is an error.
  DataType type = DataType::f32;  ///< For a table that names no type.
  Logger logger = {};             ///< Hears of each row left out, and of what was assumed.
  bool type_is_known = false;     ///< Says that `f32` is meant. Any other type always is.
  /// Whose library is to be asked. A call that the other logged draws a note.
  GemmVendor vendor = GemmVendor::none;
};

namespace detail {

/// A solution that a tuning file or log names for a problem.
struct RecordedSolution {
  std::string backend;  ///< In lower case: `hipblaslt`, `rocblas`, `default`, `asm`... or empty.
  std::optional<std::int64_t> index;  ///< Valid only in the build that it was tuned with.
  double time_us = 0;                 ///< 0 when the file gives no finite time.
  std::string architecture;           ///< As the file spells it, if it does.
  std::uint32_t cu_count = 0;
  std::string name = {};
  Setting knobs = {};
};

/// One row of a workload file.
struct WorkloadRow {
  Request<GemmProblem> request;  ///< Its problem is completed.
  std::size_t line = 0;
  std::uint64_t calls = 1;
  RecordedSolution winner;  ///< With no backend if nothing was tuned; it may still have a time.
  std::vector<std::string> tunableop_cells;  ///< The row as a TunableOp file had it, if one did.
  std::vector<RecordedSolution> timed =
      {};  ///< Each that a benchmark tried, if one printed the row.
  std::optional<std::int64_t> logged_index = {};  ///< Of the solution that hipBLASLt ran.
  GemmVendor logged_by = GemmVendor::none;

  /// Whether it is from a file that a program takes its solutions from.
  [[nodiscard]] bool is_tuning() const { return !winner.backend.empty() && timed.empty(); }
};

}  // namespace detail

/// What a workload file says besides its rows.
struct WorkloadFacts {
  std::string name;
  std::optional<Layout> assumed_layout;    ///< Set if the options had to settle it.
  std::optional<std::string> git_version;  ///< Of an override file, or of hipblaslt-bench.
  std::vector<std::pair<std::string, std::string>> validators;  ///< Of a TunableOp file.
  std::uint64_t other_functions = 0;                            ///< Logged calls that are no GEMM.
  std::uint64_t convolutions = 0;   ///< Those of them that are MIOpen's convolutions.
  bool has_several_builds = false;  ///< It states more than one Git version.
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

/// The problems of MIOpenDriver's commands. Those of a 2-D convolution have a depth of 1.
[[nodiscard]] inline const Schema& convolution_schema() {
  static const Schema schema = [] {
    Schema all{"kernsel::convolution", {}};
    for (const std::string_view size :
         detail::split("n c d h w k filter_d filter_h filter_w pad_d pad_h pad_w stride_d stride_h "
                       "stride_w dilation_d dilation_h dilation_w groups",
                       ' ')) {
      all.fields.push_back({std::string(size), Role::size});
    }
    const std::vector<std::string> layouts{"channels_first", "channels_last"};
    all.fields.insert(all.fields.end(),
                      {{"dtype", Role::kind, {"f32", "f16", "bf16", "i8", "f8", "bf8"}},
                       {"direction", Role::kind, {"forward", "backward_data", "backward_weights"}},
                       {"transposed", Role::kind},
                       {"in_layout", Role::kind, layouts},
                       {"filter_layout", Role::kind, layouts},
                       {"out_layout", Role::kind, layouts}});
    return all;
  }();
  return schema;
}

namespace detail {

inline constexpr std::uint64_t max_calls = std::numeric_limits<std::int64_t>::max();

struct RowVisitors {
  std::function<void(const WorkloadRow&)> gemm;
  std::function<void(ListedProblem<AnyProblem>)> convolution = {};
};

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
