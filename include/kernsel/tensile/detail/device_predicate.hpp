#pragma once

#include <kernsel/tensile/detail/dialect.hpp>
#include <kernsel/tree/device_condition.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// One of Tensile's hardware predicates.
struct DevicePredicate {
  DevicePredicate(Dialect& dialect, Value map, std::string_view key) {
    const Value predicate = dialect.in().map(map, key);
    const Reader::Place place(dialect.in(), key);
    add(dialect, predicate);
  }

  /// Before ROCm 7, the 8-bit floats of these processors had no names of their own.
  [[nodiscard]] bool has_fnuz() const { return starts_with(condition.architecture, "gfx94"); }

  DeviceCondition condition;
  std::optional<bool> is_apu;

 private:
  void add(Dialect& dialect, Value predicate) {
    Reader& in = dialect.in();
    const std::string_view type = in.text(predicate, "type");
    dialect.known_fields(predicate, {"type", "value"});
    const auto once = [&](bool is_set) {
      if (is_set) in.reject("has '{}' twice", type);
    };
    if (type == "AMDGPU") {
      add(dialect, in.map(predicate, "value"));
    } else if (type == "And") {
      for (const Value& part : in.list(predicate, "value")) add(dialect, part);
    } else if (type == "Or" || type == "PciChipId") {
      once(!condition.chip_ids.empty());
      for (const Value& chip :
           type == "Or" ? in.list(predicate, "value") : Span<Value>(&predicate, 1)) {
        dialect.known_fields(chip, {"type", "value"});
        if (chip["type"].text() != "PciChipId") in.reject("only chip ids can be joined by 'Or'");
        condition.chip_ids.push_back(in.number<std::uint32_t>(chip, "value"));
      }
      if (condition.chip_ids.empty()) in.reject("'Or' has no chip id");
      dialect.unverified = true;
    } else if (type == "Processor" || type == "TargetProcessor") {
      once(!condition.architecture.empty());
      const std::string_view processor = in.text(predicate, "value");
      // A gfx900 kernel is taken to run on every later processor.
      if (type == "Processor" || processor != "gfx900") condition.architecture = processor;
      dialect.unverified |= type != "Processor";
    } else if (type == "CUCount") {
      once(condition.cu_count != 0);
      condition.cu_count = in.number<std::uint32_t>(predicate, "value");
    } else if (type == "IsAPU") {
      once(is_apu.has_value());
      dialect.expect(GemmVendor::rocblas, "'IsAPU'");
      is_apu = in.number<bool>(predicate, "value");
    } else if (type != "TruePred") {
      in.reject("unknown hardware predicate '{}'", type);
    }
  }
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
