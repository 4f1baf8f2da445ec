#pragma once

#include <kernsel/gemm/kernel.hpp>
#include <kernsel/tensile/detail/device_predicate.hpp>
#include <kernsel/tensile/detail/problem_predicate.hpp>
#include <kernsel/tree/detail/solution_table.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Turns one solution record of a `.dat` file into a row. The predicates that a GemmKernel can say
/// go there, and the rest become a condition, which most solutions of a part then share.
class DatSolution {
 public:
  DatSolution(Reader& in, Arena& arena, Value record) : in_(in), condition_(in, arena) {
    row_.index = in.number<std::uint32_t>(record, "index");
    row_.name = in.text(record, "name");
    row_.kernel = record["kernelName"].text();
    row_.device = device_condition_of(in, record, "hardwarePredicate", arena);
    row_.kind = kind_of(record["problemType"], arena);
    read_size_mapping(record["sizeMapping"]);
    add(in.map(record, "problemPredicate"), "problemPredicate");
    if (const Value task = record["taskPredicate"]; !task.is_null()) add(task, "taskPredicate");
    row_.problem = condition_.finish();
    std::memcpy(parameters_.data(), &kernel_, sizeof kernel_);
    row_.rule = parameters_;
  }

  [[nodiscard]] const SolutionRow& row() const { return row_; }

 private:
  std::uint32_t item(Value list, std::size_t position, std::string_view name = "value") {
    return in_.as<std::uint32_t>(list.at(position), name);
  }

  /// A split-K factor of -1 leaves the choice to the launch, which can always choose 1.
  std::uint32_t split_factor(Value value, std::string_view name = "value") {
    return static_cast<std::uint32_t>(std::max(in_.as<std::int32_t>(value, name), 1));
  }

  std::uint32_t product(std::initializer_list<std::uint32_t> factors) {
    std::uint64_t result = 1;
    for (const std::uint32_t factor : factors)
      result = in_.as<std::uint32_t>(result * factor, "value");
    return static_cast<std::uint32_t>(result);
  }

  Value kind_of(Value type, Arena& arena) {
    if (type["transA"].is_null()) return {};
    const Reader::Place place(in_, "problemType");
    const auto data_type = [&](std::string_view key) {
      return name_of(data_type_of(in_, in_.required(type, key)));
    };
    return arena.map({{"trans_a", in_.number<bool>(type, "transA") ? "T" : "N"},
                      {"trans_b", in_.number<bool>(type, "transB") ? "T" : "N"},
                      {"a_type", data_type("aType")},
                      {"b_type", data_type("bType")},
                      {"c_type", data_type("cType")},
                      {"d_type", data_type("dType")},
                      {"compute_type", data_type("computeType")},
                      {"grouped", in_.number<std::uint8_t>(type, "groupedGemm", 0)},
                      {"mx_block_a", in_.number<std::uint8_t>(type, "mxBlockA", 0)},
                      {"mx_block_b", in_.number<std::uint8_t>(type, "mxBlockB", 0)}});
  }

  void read_size_mapping(Value sizes) {
    const Reader::Place place(in_, "sizeMapping");
    const auto number = [&](std::string_view key) {
      return static_cast<std::uint32_t>(std::max(in_.number<std::int32_t>(sizes, key, 0), 0));
    };
    if (const Value tile = sizes["macroTile"]; !tile.is_null()) {
      kernel_.tile_m = item(tile, 0, "macroTile");
      kernel_.tile_n = item(tile, 1, "macroTile");
    }
    if (const Value instruction = sizes["matrixInstruction"]; instruction.size() != 0) {
      kernel_.instruction_m = item(instruction, 0, "matrixInstruction");
      kernel_.instruction_n = item(instruction, 1, "matrixInstruction");
      kernel_.instruction_k = item(instruction, 2, "matrixInstruction");
    }
    work_group_ = sizes["workGroup"];
    kernel_.tile_k = number("depthU");
    kernel_.split_k = std::max(number("globalSplitU"), 1U);
    kernel_.workspace_per_element = number("workspaceSizePerElemC");
    kernel_.workspace_per_bias_element = number("workspaceSizePerElemBias");
    kernel_.occupancy = number("CUOccupancy");
    kernel_.non_temporal_a = number("nonTemporalA");
    kernel_.non_temporal_b = number("nonTemporalB");

    // The newest files say the same with two words in place of a number.
    static constexpr std::array<std::string_view, 3> assignments{"StaticGrid", "DynamicWorkQueue",
                                                                 "Hybrid"};
    std::size_t mode = number("streamK");
    if (const Value strategy = sizes["tileProcessingStrategy"]; strategy.text() == "StreamK") {
      const Value assignment = sizes["workAssignment"];
      const std::size_t stated =
          3 + (assignment.is_null() ? 0 : in_.choice(assignment, "workAssignment", assignments));
      if (!sizes["streamK"].is_null() && mode != stated) {
        in_.reject("'streamK' is {}, which conflicts with 'workAssignment'", mode);
      }
      mode = stated;
    } else if (strategy.text() == "None" && mode != 0) {
      in_.reject("'streamK' is {}, which conflicts with 'tileProcessingStrategy'", mode);
    }
    if (mode > 5) in_.reject("'streamK' is {}, and must be from 0 to 5", mode);
    if (mode != 0) row_.needs.stream_k = static_cast<StreamK>(std::max<std::size_t>(mode, 3));
  }

  void add(Value predicate, std::string_view key) {
    const Reader::Place place(in_, key);
    add(predicate);
  }

  void add(Value predicate) {
    if (!in_.ok()) return;
    const std::string_view type = predicate["type"].text();
    if (type == "And") {
      for (const Value& part : in_.list(predicate, "value")) add(part);
    } else if (!add_to_kernel(type, predicate["value"])) {
      condition_.add(predicate);
    }
  }

  bool add_to_kernel(std::string_view type, Value value) {
    const Reader::Place place(in_, type);
    if (type == "GlobalSplitUCheckMinK") {
      const std::uint32_t split = value.is_list() ? split_factor(value.at(1)) : 1;
      if (split > 1) kernel_.min_k = product({item(value, 0), split});
      if (!value.is_list()) kernel_.min_k = in_.as<std::uint32_t>(value, "value");
    } else if (type == "BufferLoadOffsetLimitCheck") {
      kernel_.a_columns = in_.number<std::uint32_t>(value, "DUorMT0");
      kernel_.b_columns = in_.number<std::uint32_t>(value, "DUorMT1");
      kernel_.a_shift = in_.number<std::uint32_t>(value, "ShiftPtrElemA");
      kernel_.b_shift = in_.number<std::uint32_t>(value, "ShiftPtrElemB");
    } else if (type == "BufferLoadOffsetLimitCheck_Beta") {
      kernel_.c_columns = in_.as<std::uint32_t>(value, "value");
    } else if (type == "BufferStoreOffsetLimitCheck") {
      kernel_.d_columns = in_.as<std::uint32_t>(value, "value");
    } else if (type == "WorkgroupNumberCheck") {
      kernel_.group_tile_m = item(value, 0);
      kernel_.group_tile_n = item(value, 1);
      kernel_.groups_per_tile = split_factor(value.at(2));
    } else if (type == "WorkgroupMappingXCCCheck") {
      add_xcc_check(value);
    } else if (type == "SynchronizerSizeCheck") {
      add_synchronizer_check(value);
    } else if (type == "WorkspaceCheck") {
      add_workspace_check(value);
    } else if (type == "LaunchLimits") {
      kernel_.work_group_size =
          product({item(work_group_, 0, "workGroup"), item(work_group_, 1, "workGroup"),
                   item(work_group_, 2, "workGroup")});
    } else if (type == "LDCEqualsLDD" || type == "CDStridesEqual") {
      kernel_.needs_ldc_as_ldd = 1;
    } else if (type == "AIGreaterThanEqual" || type == "AILessThanEqual") {
      const double thousandths = std::clamp(in_.as<double>(value, "value") * 1000, 1.0, 4e9);
      (type == "AILessThanEqual" ? kernel_.max_intensity : kernel_.min_intensity) =
          static_cast<std::uint32_t>(thousandths);
    } else if (type == "DeterministicMode" && value.integer() == 0) {
      row_.needs.notes = Notes::nondeterministic;
    } else {
      return false;
    }
    return true;
  }

  void add_xcc_check(Value value) {
    const auto xcc = in_.as<std::int32_t>(value.at(0), "value");
    const auto group = in_.as<std::int32_t>(value.at(1), "value");
    // An XCC count of -1 is chosen at launch, and a group of -1 is the device's CU count.
    if (xcc == -1) return;
    if (xcc > 0 && group == -1) {
      kernel_.xcc = static_cast<std::uint32_t>(xcc);
    } else if (xcc <= 0 || (xcc & (xcc - 1)) != 0 || group % xcc != 0) {
      const Member never{"type", "FalsePred"};
      condition_.add({ValueType::map, &never, 1});
    }
  }

  /// ROCm 6 gives five values, the last in threads. ROCm 7 counts waves, and adds the split.
  void add_synchronizer_check(Value value) {
    const bool is_rocm7 = value.size() == 6;
    if (is_rocm7 && std::abs(in_.as<std::int16_t>(value.at(5), "value")) == 1) return;
    kernel_.flag_tile_m = item(value, 0);
    kernel_.flag_tile_n = item(value, 1);
    kernel_.flags_per_tile =
        product({item(value, 2), item(value, 3), item(value, 4) / (is_rocm7 ? 1 : 64)});
    kernel_.flags_per_batch = is_rocm7 ? 1 : 0;
  }

  /// ROCm 6 gives the numbers here. ROCm 7 takes them from `sizeMapping`.
  void add_workspace_check(Value value) {
    kernel_.workspace_count =
        value.is_null() ? WorkspaceCount::whole_tiles : WorkspaceCount::elements;
    if (value.is_null()) return;
    kernel_.workspace_per_element = item(value, 0);
    kernel_.workspace_per_bias_element = item(value, 1);
    kernel_.split_k = split_factor(value.at(2));
  }

  Reader& in_;
  ConditionWriter condition_;
  GemmKernel kernel_;
  Value work_group_;
  std::array<std::uint32_t, gemm_kernel_names.size()> parameters_{};
  SolutionRow row_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
