#pragma once

#include <map>
#include <tuple>

#include <kernsel/gemm/detail/latency.hpp>
#include <kernsel/tree/detail/ascending.hpp>
#include <kernsel/tree/detail/loader.hpp>
#include <kernsel/tree/detail/saver.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// TensileLite's Prediction: offers solutions in the order that hipBLASLt 7.2 gives them. That is
/// the analytical model's, with its own exceptions and its own way to settle a close race.
class PredictionNode : public Node {
 public:
  PredictionNode(Loader& in, Value node)
      : solutions_(in.solutions(node, "solutions")),
        held_(held_among(solutions_)),
        estimated_(in.number<bool>(node, "estimated", false)) {
    in.allow_only(node, {"type", "estimated", "solutions"});
    if (held_.empty()) in.reject("'solutions' is empty");
    if (!in.claim(solutions_.size(), Reader::node_cost)) return;
    // Of the solutions that it cannot tell apart, hipBLASLt only ever offers the first.
    std::map<std::array<std::uint32_t, 10>, const Solution*> firsts;
    for (const Solution* solution : solutions_) {
      const GemmKernel kernel = gemm_kernel(*solution).value_or(GemmKernel{});
      if (kernel.tile_m == 0 || kernel.tile_n == 0 || kernel.tile_k == 0) {
        in.reject("the solution '{}' needs tile_m, tile_n and tile_k", solution->name);
        return;
      }
      const std::array shape{
          kernel.tile_m,         kernel.tile_n,        kernel.tile_k,    kernel.instruction_m,
          kernel.instruction_n,  kernel.instruction_k, kernel.occupancy, kernel.work_group_mapping,
          kernel.non_temporal_a, kernel.non_temporal_b};
      if (firsts.emplace(shape, solution).second) candidates_.push_back({kernel, solution});
    }
  }

  bool offer(TreeSearch& search) const override {
    const Query& query = search.query;
    const Device& device = query.device;
    const auto gemm = problem_in<GemmProblem>(search.key());
    Machine machine(device, query.usable_cus(), figures_of(device.architecture, 0));
    if (has_hipblaslt_model(device)) machine.xcds = machine.figures.hipblaslt_xcds;
    const LatencyModel model(gemm, machine, input_of(gemm));

    SmallVector<Placed, 512> order;
    for (std::uint32_t i = 0; i < candidates_.size(); ++i) {
      const GemmKernel& kernel = candidates_[i].kernel;
      const double lds_elements =
          (static_cast<double>(kernel.tile_m) + kernel.tile_n) * kernel.tile_k;
      if (lds_elements * std::floor(bits_of(gemm.a_type) / 8.0) > machine.lds_bytes) continue;
      order.push_back({is_ruled_out(gemm, model, kernel) ? never : cycles(gemm, model, kernel), i});
    }
    if (order.empty()) return false;
    const Placed* const rest = settle_close_race(order.begin(), order.end());

    bool estimated = estimated_ || !is_known(query, gemm);
    const auto take = [&](const Placed& next) {
      const Solution& solution = *candidates_[next.position].solution;
      if (search.admits(solution))
        return search.offer(solution, {next.value, 0, Origin::model, false, estimated});
      // hipBLASLt offers a solution that lacks workspace, so what follows is no longer its answer.
      estimated = estimated || search.last_refusal() == Refusal::workspace;
      return false;
    };
    if (std::any_of(std::as_const(order).begin(), rest, take)) return true;
    order.resize(static_cast<std::size_t>(
        std::copy(rest, std::as_const(order).end(), order.begin()) - order.begin()));
    return in_ascending_order(order, take);
  }

  void list(Listing& listing) const override { listing.hold(held_); }
  [[nodiscard]] std::string description() const override {
    return fmt::format("{} solutions of {} shapes", held_.size(), candidates_.size());
  }
  void save(Saver& out, std::vector<Member>& fields) const override {
    if (estimated_) fields.push_back({"estimated", true});
    fields.push_back({"solutions", out.solutions(solutions_)});
  }

 private:
  static constexpr double never = std::numeric_limits<double>::max();

  struct Candidate {
    GemmKernel kernel;
    const Solution* solution;
  };

  /// Whether we have all that hipBLASLt's model reads, for a call that it would put to the model.
  static bool is_known(const Query& query, const GemmProblem& gemm) {
    const Device& device = query.device;
    return has_hipblaslt_model(device) && device.cu_count != 0 && device.core_khz != 0 &&
           device.memory_khz != 0 && device.l2_bytes != 0 && device.lds_bytes != 0 &&
           query.usable_cus() == device.cu_count && gemm.k != 0 && !gemm.grouped &&
           gemm.mx_block_a == 0 && gemm.mx_block_b == 0 && bits_of(gemm.a_type) >= 8;
  }

  /// hipBLASLt 7.2 hands its model the number of a type, and the model's list has one more before
  /// the 8-bit floats. So each of those is taken for the one before it.
  static DataType input_of(const GemmProblem& gemm) {
    const DataType input = gemm.input_a_type;
    if (gemm.xf32) return DataType::xf32;
    if (input != gemm.input_b_type) return input;
    if (input == DataType::f8_fnuz) return DataType::xf32;
    return input == DataType::f8 ? DataType::f8_fnuz : input;
  }

  static bool is_ruled_out(const GemmProblem& gemm, const LatencyModel& model,
                           const GemmKernel& kernel) {
    if (model.is_small_batch_beyond(kernel)) return true;
    if (!LatencyModel::uses_matrix_unit(kernel) && (gemm.m > 2 || gemm.trans_a || gemm.trans_b))
      return true;
    if (gemm.batch != 1) return false;
    const LatencyModel::Streamed operand = model.streamed(kernel);
    if (operand == LatencyModel::Streamed::neither)
      return (kernel.non_temporal_a | kernel.non_temporal_b) != 0;
    return (operand == LatencyModel::Streamed::a ? kernel.non_temporal_a : kernel.non_temporal_b) !=
           4;
  }

  static double cycles(const GemmProblem& gemm, const LatencyModel& model,
                       const GemmKernel& kernel) {
    // Every kernel counts as stream-K, with one group on each CU, that cannot share out many tiles.
    StreamKWork work = model.work(kernel);
    work.occupancy = 1;
    work.partial_bytes = 0x1p64;
    double result = model.cycles(kernel, stream_k_grid(work, model.machine().cus, never).groups);

    // Corrections for particular kernels.
    const auto tile = std::tuple(kernel.tile_m, kernel.tile_n, kernel.tile_k);
    if (tile == std::tuple(64U, 32U, 32U) && !gemm.trans_b && bits_of(gemm.a_type) == 16)
      result *= 10;
    if (model.input() != DataType::xf32 || model.machine().figures.unit != MatrixUnit::cdna4)
      return result;
    const auto m = static_cast<double>(gemm.m);
    const auto n = static_cast<double>(gemm.n);
    const auto k = static_cast<double>(gemm.k);
    if (tile == std::tuple(256U, 256U, 32U) && !(gemm.trans_a && gemm.trans_b)) {
      const bool is_compute_bound =
          6 * m * n * k / ((m * n + n * k + m * k) * bits_of(gemm.a_type) / 8) >= 1000;
      result *= is_compute_bound ? 0.4 : (gemm.trans_b ? 0.6 : 0.8);
    }
    return k >= 16 * m && k >= 16 * n && kernel.tile_k >= 128 ? result / 2 : result;
  }

  /// Moves those within 1% of the best to the front, and returns their end. They go by the work
  /// that a tile does for each element that it moves, and the leaders in that by their size.
  Placed* settle_close_race(Placed* begin, Placed* end) const {
    const double best = std::min_element(begin, end)->value;
    Placed* const rest = std::partition(
        begin, end, [&](const Placed& each) { return (each.value - best) / best < 0.01; });
    const auto tile = [&](const Placed& each) {
      const GemmKernel& kernel = candidates_[each.position].kernel;
      return std::array<double, 3>{1.0 * kernel.tile_m, 1.0 * kernel.tile_n, 1.0 * kernel.tile_k};
    };
    const auto intensity = [&](const Placed& each) {
      const auto [m, n, k] = tile(each);
      return 2 * m * n * k / (m * k + n * k + m * n);
    };
    std::sort(begin, rest, [&](const Placed& a, const Placed& b) {
      return intensity(a) != intensity(b) ? intensity(a) > intensity(b) : a < b;
    });
    Placed* const leaders = std::find_if(begin, rest, [&](const Placed& each) {
      return intensity(*begin) - intensity(each) >= 1e-6;
    });
    std::sort(begin, leaders, [&](const Placed& a, const Placed& b) {
      return tile(a) != tile(b) ? tile(a) > tile(b) : a < b;
    });
    return rest;
  }

  std::vector<const Solution*> solutions_;
  std::vector<const Solution*> held_;
  bool estimated_;  // The file is of a release with another model.
  std::vector<Candidate> candidates_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
