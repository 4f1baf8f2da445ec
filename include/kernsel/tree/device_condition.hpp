#pragma once

#include <algorithm>
#include <array>
#include <tuple>

#include <kernsel/core/detail/reader.hpp>
#include <kernsel/core/device.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// The devices that a row or a solution is for. The default is every device.
struct DeviceCondition {
  std::string architecture = {};  ///< Empty: any.
  std::uint32_t cu_count = 0;     ///< 0: any.
  /// None: any. With no architecture, they are gfx950's.
  std::vector<std::uint32_t> chip_ids = {};

  [[nodiscard]] std::string text() const {
    std::string result = architecture.empty() ? "any device" : architecture;
    if (cu_count != 0) result += fmt::format(":{}", cu_count);
    for (const std::uint32_t& chip : chip_ids) {
      result += fmt::format("{}{:#x}", &chip == chip_ids.data() ? ':' : '|', chip);
    }
    return result;
  }
};

/// The condition that singles out a device's model.
[[nodiscard]] inline DeviceCondition device_condition_of(const Device& device) {
  DeviceCondition condition{device.architecture, device.cu_count};
  if (device.chip_id != 0) condition.chip_ids = {detail::physical_chip(device.chip_id)};
  return condition;
}

namespace detail {

enum class DeviceMatch : std::uint8_t { none, exact, chip_fallback };

enum class ChipMatching : std::uint8_t {
  same_model,  ///< A virtual function is its GPU, and an unknown chip may be any.
  hipblaslt,   ///< For its libraries: only the very id matches, and only on gfx950.
};

/// hipBLASLt's libraries are those that do not borrow unless asked.
inline ChipMatching chip_matching(bool library_borrows) {
  return library_borrows ? ChipMatching::same_model : ChipMatching::hipblaslt;
}

/// The chip whose tables a gfx950 chip may use when it has none of its own, or 0.
inline std::uint32_t fallback_chip(std::uint32_t chip) {
  constexpr std::uint32_t mi350x = 0x75a0;
  for (const std::uint32_t id : {0x75b0U, 0x75a2U, 0x75b2U, 0x75a3U, 0x75b3U, 0x75a8U, 0x75b8U}) {
    if (id == chip) return mi350x;
  }
  return 0;
}

/// `cu_count` stands in for the device's own, which differs while it borrows.
inline bool matches_but_for_chip(const DeviceCondition& condition, const Device& device,
                                 std::uint32_t cu_count) {
  return (condition.cu_count == 0 || condition.cu_count == cu_count) &&
         (condition.architecture.empty() || condition.architecture == device.architecture);
}

inline DeviceMatch match(const DeviceCondition& condition, const Device& device,
                         std::uint32_t cu_count, ChipMatching chips) {
  if (!matches_but_for_chip(condition, device, cu_count)) return DeviceMatch::none;
  if (condition.chip_ids.empty()) return DeviceMatch::exact;
  const bool by_model = chips == ChipMatching::same_model;
  if (device.architecture != "gfx950" && (!by_model || condition.architecture.empty())) {
    return DeviceMatch::none;
  }
  const auto names = [&](std::uint32_t chip) {
    return std::any_of(condition.chip_ids.begin(), condition.chip_ids.end(), [&](std::uint32_t id) {
      return by_model ? chips_agree(id, chip) : chip != 0 && id == chip;
    });
  };
  if (names(device.chip_id)) return DeviceMatch::exact;
  const std::uint32_t fallback = fallback_chip(device.chip_id);
  return fallback != 0 && names(fallback) ? DeviceMatch::chip_fallback : DeviceMatch::none;
}

/// TensileLite's order of hardware rows: the more particular first.
KERNSEL_DETAIL_ON_USE
bool goes_before(const DeviceCondition& a, const DeviceCondition& b) {
  const auto precedence = [](const DeviceCondition& row) {
    std::vector<std::pair<bool, std::uint32_t>> chips;
    for (const std::uint32_t id : row.chip_ids) chips.emplace_back(fallback_chip(id) != 0, id);
    std::sort(chips.rbegin(), chips.rend());
    const bool tests_anything = !row.architecture.empty() || row.cu_count != 0 || !chips.empty();
    return std::tuple(tests_anything, !chips.empty(), !chips.empty() && chips[0].first,
                      -static_cast<std::int64_t>(chips.size()), chips, row.cu_count);
  };
  if (precedence(a) != precedence(b)) return precedence(a) > precedence(b);
  return a.cu_count == 0 && a.architecture < b.architecture;
}

KERNSEL_DETAIL_ON_USE
Value stored(const DeviceCondition& condition, Arena& arena) {
  const auto& [architecture, cu_count, chip_ids] = condition;
  return arena.map(
      {{"architecture", architecture.empty() ? Value() : arena.text(architecture)},
       {"cu_count", cu_count == 0 ? Value() : cu_count},
       {"chip_ids", chip_ids.empty() ? Value() : arena.array<std::uint32_t>(chip_ids)}});
}

KERNSEL_DETAIL_ON_USE
DeviceCondition load_device_condition(Reader& in, Value value) {
  DeviceCondition condition;
  if (value.is_null()) return condition;
  const Reader::Place place(in, "device");
  in.allow_only(value, {"architecture", "cu_count", "chip_ids"});
  if (!value["architecture"].is_null()) condition.architecture = in.text(value, "architecture");
  condition.cu_count = in.number<std::uint32_t>(value, "cu_count", 0);
  if (!value["chip_ids"].is_null()) {
    const Span<std::uint32_t> chips = in.array<std::uint32_t>(value, "chip_ids");
    condition.chip_ids.assign(chips.begin(), chips.end());
  }
  return condition;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
