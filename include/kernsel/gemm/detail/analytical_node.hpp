#pragma once

#include <algorithm>

#include <kernsel/gemm/detail/latency.hpp>
#include <kernsel/tree/detail/ascending.hpp>
#include <kernsel/tree/detail/loader.hpp>
#include <kernsel/tree/detail/saver.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Offers GEMM solutions by ascending estimated cycles.
class AnalyticalNode : public Node {
 public:
  AnalyticalNode(Loader& in, Value node)
      : held_(held_among(in.solutions(node, "solutions"))),
        stream_k_(in.number<bool>(node, "stream_k", false)) {
    in.allow_only(node, {"type", "stream_k", "solutions"});
    if (held_.empty()) in.reject("'solutions' is empty");
    std::vector<std::pair<GemmKernel, const Solution*>> kernels;
    for (const Solution* solution : held_) {
      GemmKernel kernel = gemm_kernel(*solution).value_or(GemmKernel{});
      if (kernel.tile_m == 0 || kernel.tile_n == 0 || kernel.tile_k == 0) {
        in.reject("the solution '{}' needs tile_m, tile_n and tile_k", solution->name);
        return;
      }
      if (stream_k_) kernel.split_k = 1;
      kernels.emplace_back(kernel, solution);
    }
    std::stable_sort(kernels.begin(), kernels.end(), [](const auto& a, const auto& b) {
      return standing(a.first) > standing(b.first);
    });
    for (const auto& [kernel, solution] : kernels) {
      if (shapes_.empty() || standing(shapes_.back().kernel) != standing(kernel)) {
        shapes_.push_back({kernel, {}});
      }
      shapes_.back().solutions.push_back(solution);
    }
  }

  bool offer(TreeSearch& search) const override {
    const Query& query = search.query;
    const Machine machine(query.device, query.usable_cus(),
                          figures_of(query.device.architecture, query.device.chip_id));
    const auto gemm = problem_in<GemmProblem>(search.key());
    const LatencyModel model(gemm, machine, gemm.xf32 ? DataType::xf32 : gemm.input_a_type);
    const std::size_t found = search.found();
    return offer_shapes(search, model, true) ||
           (search.found() == found && offer_shapes(search, model, false));
  }

  void list(Listing& listing) const override { listing.hold(held_); }
  [[nodiscard]] std::string description() const override {
    return fmt::format("{} solutions of {} shapes", held_.size(), shapes_.size());
  }
  void save(Saver& out, std::vector<Member>& fields) const override {
    fields.push_back({"stream_k", stream_k_});
    fields.push_back({"solutions", out.solutions(held_)});
  }

 private:
  /// Solutions that the model cannot tell apart, in ascending index.
  struct Shape {
    GemmKernel kernel;
    std::vector<const Solution*> solutions;
  };
  using Standing = std::pair<double, std::array<std::uint32_t, 10>>;

  /// All that the model reads. On a tie the greater goes first: the more work for each byte loaded,
  /// and then the larger tile.
  static Standing standing(const GemmKernel& kernel) {
    const double bytes_for_work = 1.0 / kernel.tile_m + 1.0 / kernel.tile_n + 1.0 / kernel.tile_k;
    return {-static_cast<float>(bytes_for_work),
            {kernel.tile_m, kernel.tile_n, kernel.tile_k, kernel.instruction_m,
             kernel.instruction_n, kernel.instruction_k, kernel.occupancy, ~kernel.split_k,
             ~kernel.non_temporal_a, ~kernel.non_temporal_b}};
  }

  bool offer_shapes(TreeSearch& search, const LatencyModel& model, bool suited) const {
    SmallVector<Placed, 512> estimates;
    for (std::uint32_t shape = 0; shape < shapes_.size(); ++shape) {
      const GemmKernel& kernel = shapes_[shape].kernel;
      if (model.suits(kernel) != suited) continue;
      const StreamKWork work = model.work(kernel);
      const auto workspace = static_cast<double>(search.query.limits.workspace);
      const double groups = stream_k_ ? stream_k_grid(work, model.machine().cus, workspace).groups
                                      : work.tiles * std::max(kernel.split_k, 1U);
      estimates.push_back({model.cycles(kernel, groups), shape});
    }
    return in_ascending_order(estimates, [&](const Placed& next) {
      const std::vector<const Solution*>& solutions = shapes_[next.position].solutions;
      return std::any_of(solutions.begin(), solutions.end(), [&](const Solution* solution) {
        return search.offer(*solution, {next.value, 0, Origin::model});
      });
    });
  }

  std::vector<const Solution*> held_;
  bool stream_k_;
  std::vector<Shape> shapes_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
