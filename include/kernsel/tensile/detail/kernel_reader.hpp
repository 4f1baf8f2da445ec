#pragma once

#include <kernsel/gemm/kernel.hpp>
#include <kernsel/tensile/detail/dialect.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Gathers what a GemmKernel can say of one solution: its sizes, and the predicates with numbers.
class KernelReader {
 public:
  KernelReader(Dialect& dialect, Value sizes, bool finds_amax)
      : dialect_(dialect), in_(dialect.in()), finds_amax_(finds_amax) {
    read_size_mapping(sizes);
  }

  GemmKernel kernel;
  Needs needs;
  bool never_applies = false;

  /// False for a predicate that is not the kernel's to say.
  bool add(std::string_view type, Value predicate) {
    static constexpr std::array<std::pair<std::string_view, void (KernelReader::*)(Value)>, 13>
        readers{{
            {"GlobalSplitUCheckMinK", &KernelReader::least_k},
            {"BufferLoadOffsetLimitCheck", &KernelReader::load_offsets},
            {"BufferLoadOffsetLimitCheck_Beta", &KernelReader::c_offsets},
            {"BufferStoreOffsetLimitCheck", &KernelReader::d_offsets},
            {"WorkgroupNumberCheck", &KernelReader::group_count},
            {"WorkgroupMappingXCCCheck", &KernelReader::xcc},
            {"SynchronizerSizeCheck", &KernelReader::synchronizer},
            {"WorkspaceCheck", &KernelReader::workspace},
            {"LaunchLimits", &KernelReader::launch_limits},
            {"LDCEqualsLDD", &KernelReader::same_strides},
            {"CDStridesEqual", &KernelReader::same_strides},
            {"AIGreaterThanEqual", &KernelReader::least_intensity},
            {"AILessThanEqual", &KernelReader::greatest_intensity},
        }};
    for (std::size_t i = 0; i < readers.size(); ++i) {
      if (!same_text(readers[i].first, type)) continue;
      const Reader::Place place(in_, type);
      dialect_.known_fields(predicate, {"type", "value", "index"});
      if (predicate["index"].integer() != 0) in_.reject("'index' must be 0");
      // A kernel has room for one limit of each sort.
      if ((std::exchange(seen_, seen_ | 1U << i) >> i & 1U) != 0) in_.reject("occurs twice");
      (this->*readers[i].second)(predicate["value"]);
      return true;
    }
    return false;
  }

 private:
  std::uint32_t number(Value value) { return in_.as<std::uint32_t>(value, "value"); }

  std::uint32_t item(Value list, std::size_t position, std::string_view name = "value") {
    return in_.as<std::uint32_t>(list.at(position), name);
  }

  void expect_items(Value list, std::size_t count) {
    if (!list.is_list() || list.size() != count) in_.reject("'value' must have {} numbers", count);
  }

  void expect_nothing(Value value) {
    if (!value.is_null()) in_.reject("takes no 'value'");
  }

  /// A split-K factor of -1 leaves the choice to the launch, which can always choose 1.
  std::uint32_t split_factor(Value value) {
    return static_cast<std::uint32_t>(std::max(in_.as<std::int32_t>(value, "value"), 1));
  }

  std::uint32_t product(std::initializer_list<std::uint32_t> factors) {
    std::uint64_t result = 1;
    for (const std::uint32_t factor : factors) result = number(result * factor);
    return static_cast<std::uint32_t>(result);
  }

  void read_size_mapping(Value sizes) {
    const Reader::Place place(in_, "sizeMapping");
    const auto count = [&](std::string_view key) {
      return static_cast<std::uint32_t>(std::max(in_.number<std::int32_t>(sizes, key, 0), 0));
    };
    if (const Value tile = sizes["macroTile"]; !tile.is_null()) {
      kernel.tile_m = item(tile, 0, "macroTile");
      kernel.tile_n = item(tile, 1, "macroTile");
    }
    if (const Value instruction = sizes["matrixInstruction"]; instruction.size() != 0) {
      kernel.instruction_m = item(instruction, 0, "matrixInstruction");
      kernel.instruction_n = item(instruction, 1, "matrixInstruction");
      kernel.instruction_k = item(instruction, 2, "matrixInstruction");
    }
    work_group_ = sizes["workGroup"];
    const auto split = in_.number<std::int32_t>(sizes, "globalSplitU", 1);
    kernel.split_k = static_cast<std::uint32_t>(std::max(split, 1));
    kernel.automatic_split_k = split == -1 ? 1 : 0;
    constexpr std::uint32_t in_one_kernel = 3;
    if (split == -1 && count("globalAccumulation") == in_one_kernel)
      kernel.automatic_split_flags = count("synchronizerSizePerWG");
    kernel.tile_k = count("depthU");
    kernel.workspace_per_element = count("workspaceSizePerElemC");
    kernel.workspace_per_bias_element = count("workspaceSizePerElemBias");
    kernel.occupancy = count("CUOccupancy");
    kernel.non_temporal_a = count("nonTemporalA");
    kernel.non_temporal_b = count("nonTemporalB");
    kernel.work_group_mapping =
        static_cast<std::uint32_t>(in_.number<std::int32_t>(sizes, "workGroupMapping", 0));
    // These make tiles of batches or of several sums, which no shipped kernel does.
    dialect_.unverified |= count("packBatchDims") != 0 || split < -1;
    read_stream_k(sizes, count("streamK"));
  }

  void read_stream_k(Value sizes, std::size_t mode) {
    // The newest files say the same with two words in place of a number.
    static constexpr std::array<std::string_view, 3> strategies{"None", "DataParallel", "StreamK"};
    static constexpr std::array<std::string_view, 3> assignments{"StaticGrid", "DynamicWorkQueue",
                                                                 "Hybrid"};
    const Value named = sizes["tileProcessingStrategy"];
    const std::size_t strategy =
        named.is_null() ? 1 : in_.choice(named, "tileProcessingStrategy", strategies);
    if (strategy == 2) {
      const Value assignment = sizes["workAssignment"];
      const std::size_t stated =
          3 + (assignment.is_null() ? 0 : in_.choice(assignment, "workAssignment", assignments));
      if (!sizes["streamK"].is_null() && mode != stated) {
        in_.reject("'streamK' is {}, which conflicts with 'workAssignment'", mode);
      }
      mode = stated;
    } else if (strategy == 0 && mode != 0) {
      in_.reject("'streamK' is {}, which conflicts with 'tileProcessingStrategy'", mode);
    }
    if (mode > 5) in_.reject("'streamK' is {}, and must be from 0 to 5", mode);
    if (mode == 0) return;
    needs.stream_k = static_cast<StreamK>(std::max<std::size_t>(mode, 3));
    if (in_.number<bool>(sizes, "streamKAtomic", false)) return;
    const bool is_hand_written = !sizes["CustomKernelName"].text().empty();
    kernel.workspace_count =
        is_hand_written ? WorkspaceCount::stream_k_in_one_kernel : WorkspaceCount::stream_k;
  }

  void least_k(Value value) {
    if (dialect_.is_rocblas()) {
      kernel.min_k = number(value);
      return;
    }
    expect_items(value, 2);
    if (const std::uint32_t split = split_factor(value.at(1)); split > 1)
      kernel.min_k = product({item(value, 0), split});
  }

  void load_offsets(Value value) {
    dialect_.known_fields(value, {"ShiftPtrElemB", "ShiftPtrElemA", "DUorMT1", "DUorMT0"});
    kernel.a_columns = in_.number<std::uint32_t>(value, "DUorMT0");
    kernel.b_columns = in_.number<std::uint32_t>(value, "DUorMT1");
    kernel.a_shift = in_.number<std::uint32_t>(value, "ShiftPtrElemA");
    kernel.b_shift = in_.number<std::uint32_t>(value, "ShiftPtrElemB");
  }
  void c_offsets(Value value) { kernel.c_columns = number(value); }
  void d_offsets(Value value) { kernel.d_columns = number(value); }

  void group_count(Value value) {
    expect_items(value, 3);
    if (value.at(2).integer() == -1) return;  // hipBLASLt does not test an automatic split.
    kernel.group_tile_m = item(value, 0);
    kernel.group_tile_n = item(value, 1);
    kernel.groups_per_tile = split_factor(value.at(2));
  }

  void xcc(Value value) {
    expect_items(value, 2);
    const auto count = in_.as<std::int32_t>(value.at(0), "value");
    const auto group = in_.as<std::int32_t>(value.at(1), "value");
    // An XCC count of -1 is chosen at launch, and a group of -1 is the device's CU count.
    if (count == -1) return;
    if (count > 0 && group == -1) {
      kernel.xcc = static_cast<std::uint32_t>(count);
    } else {
      never_applies |= count <= 0 || (count & (count - 1)) != 0 || group % count != 0;
    }
  }

  /// ROCm 6 gives five values, the last in threads. ROCm 7 counts waves, and adds the split.
  void synchronizer(Value value) {
    const bool is_rocm7 = value.size() != 5;
    expect_items(value, is_rocm7 ? 6 : 5);
    if (is_rocm7 && std::abs(in_.as<std::int16_t>(value.at(5), "value")) == 1) return;
    kernel.flag_tile_m = item(value, 0);
    kernel.flag_tile_n = item(value, 1);
    kernel.flags_per_tile =
        product({item(value, 2), item(value, 3), item(value, 4) / (is_rocm7 ? 1 : 64)});
    kernel.flags_per_batch = is_rocm7 ? 1 : 0;
  }

  /// ROCm 6 gives the numbers here. ROCm 7 takes them from `sizeMapping`.
  void workspace(Value value) {
    if (kernel.workspace_count != WorkspaceCount::none) return;
    if (dialect_.is_rocblas()) {
      kernel.workspace_count = WorkspaceCount::all_splits;
      if (!value.is_null()) kernel.workspace_per_element = number(value);
    } else if (value.is_null()) {
      kernel.workspace_count = WorkspaceCount::whole_tiles;
      kernel.amax_bytes = finds_amax_ ? 4 : 0;
    } else {
      expect_items(value, 3);
      kernel.workspace_count = WorkspaceCount::elements;
      kernel.workspace_per_element = item(value, 0);
      kernel.workspace_per_bias_element = item(value, 1);
      kernel.split_k = split_factor(value.at(2));
    }
  }

  void launch_limits(Value value) {
    expect_nothing(value);
    dialect_.unverified = true;
    kernel.work_group_size =
        product({item(work_group_, 0, "workGroup"), item(work_group_, 1, "workGroup"),
                 item(work_group_, 2, "workGroup")});
  }

  void same_strides(Value value) {
    expect_nothing(value);
    dialect_.unverified = true;
    kernel.needs_ldc_as_ldd = 1;
  }

  /// hipBLASLt 7.2 does not test the intensity of the problem that it is asked, as it is meant to.
  std::uint32_t thousandths(Value value) {
    dialect_.unverified = true;
    return static_cast<std::uint32_t>(std::clamp(in_.as<double>(value, "value") * 1000, 1.0, 4e9));
  }
  void least_intensity(Value value) { kernel.min_intensity = thousandths(value); }
  void greatest_intensity(Value value) { kernel.max_intensity = thousandths(value); }

  Dialect& dialect_;
  Reader& in_;
  bool finds_amax_;
  Value work_group_;
  std::uint32_t seen_ = 0;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
