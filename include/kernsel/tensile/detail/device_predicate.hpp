#pragma once

#include <kernsel/tree/device_condition.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline void add_device_predicate(Reader& in, Value predicate, DeviceCondition& condition) {
  const std::string_view type = in.text(predicate, "type");
  if (type == "AMDGPU") {
    add_device_predicate(in, in.map(predicate, "value"), condition);
  } else if (type == "And") {
    for (const Value& part : in.list(predicate, "value")) add_device_predicate(in, part, condition);
  } else if (type == "Or") {
    for (const Value& part : in.list(predicate, "value")) {
      if (part["type"].text() != "PciChipId") in.reject("only chip ids can be joined by 'Or'");
      add_device_predicate(in, part, condition);
    }
  } else if (type == "Processor" || type == "TargetProcessor") {
    const std::string_view processor = in.text(predicate, "value");
    // A gfx900 kernel is taken to run on every later processor.
    if (type == "Processor" || processor != "gfx900") condition.architecture = processor;
  } else if (type == "CUCount") {
    condition.cu_count = in.number<std::uint32_t>(predicate, "value");
  } else if (type == "PciChipId") {
    condition.chip_ids.push_back(in.number<std::uint32_t>(predicate, "value"));
  } else if (type != "TruePred") {
    in.reject("unknown hardware predicate '{}'", type);
  }
}

/// The stored DeviceCondition for a hardware predicate of TensileLite's.
inline Value device_condition_of(Reader& in, Value map, std::string_view key, Arena& arena) {
  const Value predicate = in.map(map, key);
  const Reader::Place place(in, key);
  DeviceCondition condition;
  add_device_predicate(in, predicate, condition);
  return stored(condition, arena);
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
