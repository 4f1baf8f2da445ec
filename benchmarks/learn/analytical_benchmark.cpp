// analytical_benchmark TIMINGS.csv DEVICE TYPE
//
// Scores the analytical model against measured GEMMs, none of which it learns from. The table has
// the columns m, n, k, batch, trans_a, trans_b, knob_tile_m, knob_tile_n and knob_tile_k.

#include <ctime>

#include <kernsel/formats/detail/table_reader.hpp>
#include <kernsel/formats/timing_table_csv.hpp>
#include <kernsel/gemm/gemm.hpp>
#include <kernsel/learn/quality.hpp>
#include <kernsel/results/detail/times.hpp>
#include <kernsel/tree/builder.hpp>
#include <kernsel/tree/selector.hpp>

namespace kernsel {
namespace {

using detail::Cell;
using detail::ProblemTimes;
using detail::Times;

/// In the order of `names`, which is sorted.
Result<std::vector<GemmKernel>> read_tiles(const std::string& path,
                                           const std::vector<std::string>& names) {
  KERNSEL_ASSIGN(auto rows, detail::TableReader::open(
                                path, {"variant", "knob_tile_m", "knob_tile_n", "knob_tile_k"}));
  const std::array sides{std::pair(*rows.find("knob_tile_m"), &GemmKernel::tile_m),
                         std::pair(*rows.find("knob_tile_n"), &GemmKernel::tile_n),
                         std::pair(*rows.find("knob_tile_k"), &GemmKernel::tile_k)};
  const std::size_t variant = *rows.find("variant");
  std::vector<GemmKernel> kernels(names.size());
  KERNSEL_TRY(rows.for_each_row([&]() -> Status {
    const auto name = std::lower_bound(names.begin(), names.end(), rows.text(variant));
    for (const auto& [column, side] : sides) {
      KERNSEL_ASSIGN(const std::int64_t size, rows.integer(column));
      kernels.at(static_cast<std::size_t>(name - names.begin())).*side =
          static_cast<std::uint32_t>(size);
    }
    return {};
  }));
  return kernels;
}

GemmProblem gemm_of(const AnyProblem& problem, DataType type) {
  const std::vector<std::int64_t>& values = problem.values;
  GemmProblem gemm{values[4] != 0, values[5] != 0, type};
  std::tie(gemm.m, gemm.n, gemm.k, gemm.batch) =
      std::tie(values[0], values[1], values[2], values[3]);
  return gemm;
}

Status run(const std::string& path, std::string_view device_name, std::string_view type_name) {
  KERNSEL_ASSIGN(const Device device, named_device(device_name));
  const std::optional<DataType> type = parse_data_type(type_name);
  if (!type) return fail(ErrorCode::invalid_value, "unknown type '{}'", type_name);
  const Schema schema{"", {{"m"}, {"n"}, {"k"}, {"batch"}, {"trans_a"}, {"trans_b"}}};
  KERNSEL_ASSIGN(const TimingTable table, read_timing_table_of(schema, path));
  KERNSEL_ASSIGN(const Times times, detail::times_of(table));
  KERNSEL_ASSIGN(const std::vector<GemmKernel> kernels, read_tiles(path, times.solutions));
  std::vector<SolutionSpec> solutions;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    solutions.emplace_back(times.solutions[i]).rule = gemm_rule(kernels[i]);
  }
  KERNSEL_ASSIGN(const auto library,
                 build_library<GemmProblem>(solutions, nodes::analytical(times.solutions)));
  const Selector<GemmProblem> selector(library, device);

  std::vector<double> first, any_of_tile, best_of_tile, any;
  double seconds = 0;
  for (const ProblemTimes& timed : times.rows) {
    const auto is_timed = [&](const Solution& solution) {
      const Cell* cell = timed.find(static_cast<std::uint32_t>(solution.index));
      return cell != nullptr && cell->has_time();
    };
    const std::clock_t start = std::clock();
    KERNSEL_ASSIGN(const Ranking top,
                   selector.find_top_solutions({gemm_of(timed.problem, *type)}, 1, is_timed));
    seconds += static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    const auto picked = static_cast<std::uint32_t>(top.front().solution->index);
    std::vector<double> of_tile, all;
    for (const Cell& cell : timed.cells) {
      if (!cell.has_time()) continue;
      all.push_back(cell.relative);
      if (solutions[cell.solution].rule == solutions[picked].rule) of_tile.push_back(cell.relative);
    }
    first.push_back(timed.find(picked)->relative);
    any_of_tile.push_back(quality_of(of_tile).geometric_mean);
    best_of_tile.push_back(*std::max_element(of_tile.begin(), of_tile.end()));
    any.push_back(quality_of(all).geometric_mean);
  }
  fmt::print("{}{}{}{}{}{:.1f} us a pick\n", detail::quality_heading(),
             detail::quality_line("first pick", quality_of(first)),
             detail::quality_line("any of its tile", quality_of(any_of_tile)),
             detail::quality_line("best of its tile", quality_of(best_of_tile)),
             detail::quality_line("any solution", quality_of(any)),
             1e6 * seconds / static_cast<double>(first.size()));
  return {};
}

}  // namespace
}  // namespace kernsel

int main(int argc, char** argv) {
  if (argc != 4) {
    fmt::print(stderr, "usage: analytical_benchmark TIMINGS.csv DEVICE TYPE\n");
    return 1;
  }
  const kernsel::Status status = kernsel::run(argv[1], argv[2], argv[3]);
  if (!status) fmt::print(stderr, "analytical_benchmark: {}\n", status.error().message());
  return status ? 0 : 1;
}
