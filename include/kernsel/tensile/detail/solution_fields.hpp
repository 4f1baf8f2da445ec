#pragma once

#include <kernsel/tensile/detail/dialect.hpp>

// The fields of a solution in each release that kernsel's answers were compared with. A file does
// not name its release, so its solutions are known by the fields that they have.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// A set of releases.
using Releases = std::uint8_t;

namespace release {

inline constexpr Releases hipblaslt_6_4 = 1;
inline constexpr Releases hipblaslt_7_1 = 2;
inline constexpr Releases hipblaslt_7_2 = 4;
inline constexpr Releases rocblas_7_2 = 8;
inline constexpr Releases hipblaslt_7 = hipblaslt_7_1 | hipblaslt_7_2;
inline constexpr Releases hipblaslt = hipblaslt_6_4 | hipblaslt_7;
inline constexpr Releases all = hipblaslt | rocblas_7_2;
/// For a field that is known only from descriptions of other releases.
inline constexpr Releases none = 0;

}  // namespace release

struct FieldGroup {
  Releases releases;
  std::string_view names;
};

inline constexpr std::array<FieldGroup, 3> record_fields{{
    {release::all,
     "name problemType hardwarePredicate problemPredicate sizeMapping debugKernel "
     "libraryLogicIndex index ideals linearModel"},
    {release::hipblaslt, "kernelName internalArgsSupport"},
    {release::hipblaslt_7 | release::rocblas_7_2, "taskPredicate"},
}};

inline constexpr std::array<FieldGroup, 4> problem_type_fields{{
    {release::all,
     "operationIdentifier aType bType cType dType useBeta highPrecisionAccumulate "
     "useInitialStridesAB useInitialStridesCD stridedBatched f32XdlMathOp"},
    {release::hipblaslt,
     "transA transB computeInputType eType computeType useBias biasSrcWhiteList useE useScaleAB "
     "useScaleCD useScaleAlphaVec biasDataTypeWhiteList groupedGemm useGradient activationType "
     "activationArgLength activationComputeDataType activationNoGuard sparse "
     "supportDeviceUserArguments outputAmaxD swizzleTensorA swizzleTensorB"},
    {release::rocblas_7_2, "stochasticRounding"},
    {release::none,
     "computeInputTypeA computeInputTypeB mxBlockA mxBlockB mxTypeA mxTypeB "
     "mxScaleFormat metadataLayout useGateResidual fusedGemmA2A"},
}};

inline constexpr std::array<FieldGroup, 5> size_mapping_fields{{
    {release::all,
     "workGroup macroTile threadTile depthU staggerU globalSplitU staggerStrideShift "
     "workGroupMapping packBatchDims magicDivAlg streamK streamKAtomic sourceKernel "
     "globalAccumulation workspaceSizePerElemC"},
    {release::hipblaslt,
     "waveNum matrixInstruction grvwA grvwB gwvwC gwvwD staggerUMapping globalSplitUPGR "
     "workspaceSizePerElemBias activationFused CustomKernelName workGroupMappingXCC "
     "workGroupMappingXCCGroup globalSplitUCoalesced globalSplitUWorkGroupMappingRoundRobin"},
    {release::hipblaslt_7,
     "CUOccupancy PrefetchGlobalRead MathClocksUnrolledLoop "
     "synchronizerSizePerWG nonTemporalA nonTemporalB"},
    {release::rocblas_7_2,
     "packSummationDims persistentKernel persistentKernelAlongBatch preloadKernargs"},
    {release::none,
     "customMainLoopScheduling WaveGroup LocalSplitU DirectToLdsA DirectToLdsB "
     "DirectToVgprA DirectToVgprB tileProcessingStrategy workAssignment"},
}};

inline constexpr std::array<FieldGroup, 2> internal_arguments_fields{{
    {release::hipblaslt, "version gsu wgm staggerU useUniversalArgs"},
    {release::hipblaslt_7_2, "useSFC"},
}};

/// Checks the fields of one of a record's maps, for record after record.
class FieldCheck {
 public:
  FieldCheck(Dialect& dialect, Span<FieldGroup> groups) : dialect_(dialect), groups_(groups) {}

  /// The releases that write just these fields. An absent map has none.
  Releases releases_of(Value map) {
    const Span<Member> members = map.members();
    const auto is_same = [](const Member& member, std::string_view key) {
      return member.key == key;
    };
    if (is_set_ && std::equal(members.begin(), members.end(), keys_.begin(), keys_.end(), is_same))
      return releases_;
    if (!map.is_null() && !map.is_map()) dialect_.in().reject("must be a map");
    if (!dialect_.in().claim(members.size() + 16, 512)) return release::none;
    keys_.clear();
    for (const Member& member : members) keys_.push_back(member.key);
    is_set_ = true;
    return releases_ = check();
  }

 private:
  Releases check() {
    std::vector<std::string_view> unknown = keys_;
    unsigned releases = release::all;
    for (const FieldGroup& group : groups_) {
      for (const std::string_view name : split(group.names, ' ')) {
        const auto rest = std::remove(unknown.begin(), unknown.end(), name);
        if (unknown.end() - rest > 1) dialect_.in().reject("'{}' occurs twice", name);
        releases &= rest != unknown.end() ? group.releases : ~unsigned{group.releases};
        unknown.erase(rest, unknown.end());
      }
    }
    if (unknown.empty()) return static_cast<Releases>(releases);
    dialect_.unknown("field", unknown[0]);
    return release::none;
  }

  Dialect& dialect_;
  Span<FieldGroup> groups_;
  bool is_set_ = false;
  std::vector<std::string_view> keys_;  // Of the last map, in the file's bytes.
  Releases releases_ = release::none;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
