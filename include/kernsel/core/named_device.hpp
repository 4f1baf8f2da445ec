#pragma once

#include <array>

#include <kernsel/core/detail/on_use.hpp>
#include <kernsel/core/detail/text.hpp>
#include <kernsel/core/device.hpp>
#include <kernsel/core/error.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

struct Architecture {
  std::string_view name;
  std::uint32_t cus_per_xcd;  // 0: one die
  std::uint32_t lds_kib;
  std::uint32_t wavefront;
  std::uint32_t l2_mib;
};

inline constexpr std::array<Architecture, 16> architectures{{
    {"gfx900", 0, 64, 64, 4},
    {"gfx906", 0, 64, 64, 4},
    {"gfx908", 0, 64, 64, 8},
    {"gfx90a", 0, 64, 64, 8},
    {"gfx942", 38, 64, 64, 4},
    {"gfx950", 32, 160, 64, 4},
    {"gfx1030", 0, 64, 32, 4},
    {"gfx1032", 0, 64, 32, 2},
    {"gfx1100", 0, 64, 32, 6},
    {"gfx1101", 0, 64, 32, 4},
    {"gfx1102", 0, 64, 32, 2},
    {"gfx1103", 0, 64, 32, 2},
    {"gfx1150", 0, 64, 32, 2},
    {"gfx1151", 0, 64, 32, 2},
    {"gfx1200", 0, 64, 32, 4},
    {"gfx1201", 0, 64, 32, 8},
}};

struct Product {
  std::string_view name;
  std::string_view device;
  std::uint32_t l2_mib = 0;  // 0: the architecture's
};

inline constexpr std::array<Product, 26> known_products{{
    {"mi100", "gfx908:120"},          {"mi210", "gfx90a:104"},
    {"mi250", "gfx90a:104"},          {"mi250x", "gfx90a:110"},
    {"mi250x/mi250", "gfx90a"},  // rocminfo has this one name for both.
    {"mi300a", "gfx942:228"},         {"mi300x", "gfx942:304"},
    {"mi308x", "gfx942:80"},          {"mi325x", "gfx942:304"},
    {"mi350x", "gfx950:256:0x75a0"},  {"mi355x", "gfx950:256:0x75a3"},
    {"rx6900xt", "gfx1030:40"},       {"w6800", "gfx1030:30"},
    {"rx7900xtx", "gfx1100:48"},      {"w7900", "gfx1100:48"},
    {"rx7900xt", "gfx1100:42"},       {"rx7800xt", "gfx1101:30"},
    {"rx7600", "gfx1102:16"},         {"890m", "gfx1150:8"},
    {"8060s", "gfx1151:20"},          {"rx9060xt", "gfx1200:16"},
    {"rx9070xt", "gfx1201:32"},       {"r9700", "gfx1201:32"},
    {"h100", "sm_90:132:0x2330", 50}, {"h10080gbhbm3", "sm_90:132:0x2330", 50},
    {"h200", "sm_90:132:0x2335", 60},
}};

/// Fills in what follows from a known architecture and is still unknown.
inline void complete_device(Device& device) {
  // The MI308X has fewer CUs in each XCD than the rest of its architecture.
  if (device.xcd_count == 0 && device.architecture == "gfx942" && device.cu_count % 20 == 0) {
    device.xcd_count = device.cu_count <= 80 ? device.cu_count / 20 : 0;
  }
  for (const Architecture& known : architectures) {
    if (known.name != device.architecture) continue;
    if (device.xcd_count == 0 && known.cus_per_xcd == 0) device.xcd_count = 1;
    if (device.xcd_count == 0 && device.cu_count % known.cus_per_xcd == 0) {
      device.xcd_count = device.cu_count / known.cus_per_xcd;
    }
    if (device.lds_bytes == 0) device.lds_bytes = known.lds_kib << 10U;
    if (device.wavefront == 0) device.wavefront = known.wavefront;
    if (device.l2_bytes == 0) device.l2_bytes = std::uint64_t{known.l2_mib} << 20U;
  }
}

/// "AMD Instinct MI300X VF", as rocminfo prints it, gives "mi300x".
inline std::string product_key(std::string_view lower) {
  constexpr std::string_view passed_over =
      " amd nvidia instinct radeon radeon(tm) ai pro graphics accelerator oam vf hf dual slot ";
  std::string key;
  for (const std::string_view word : split(lower, ' ')) {
    if (passed_over.find(fmt::format(" {} ", word)) == std::string_view::npos) key += word;
  }
  return key;
}

}  // namespace detail

/// A device from a product (`mi300x`) or from `architecture[:CUs][:0xCHIP]` (`gfx90a:104`), in any
/// letter case, or as rocminfo prints either. Feature suffixes such as `:xnack-` are ignored. An
/// architecture that is not AMD's (`sm_90:132`, `x86_64:16`) needs its CU count, so that a misspelt
/// product is not taken for one.
KERNSEL_DETAIL_ON_USE
[[nodiscard]] Result<Device> named_device(std::string_view name) {
  std::string text = detail::lowercase(detail::trimmed(name));
  const std::string key = detail::product_key(text);
  constexpr std::string_view triple = "amdgcn-amd-amdhsa--";
  if (detail::starts_with(text, triple)) text.erase(0, triple.size());
  Device device;
  std::vector<std::string_view> product_names;
  for (const detail::Product& product : detail::known_products) {
    product_names.push_back(product.name);
    if (product.name != key) continue;
    text = product.device;
    device.l2_bytes = std::uint64_t{product.l2_mib} << 20U;
  }

  const std::vector<std::string_view> pieces = detail::split(text, ':');
  device.architecture = pieces[0];
  for (std::size_t i = 1; i < pieces.size(); ++i) {
    const std::string_view piece = pieces[i];
    if (detail::ends_with(piece, "+") || detail::ends_with(piece, "-")) continue;
    const bool is_chip = detail::starts_with(piece, "0x");
    const auto number =
        is_chip ? detail::parse_integer(piece.substr(2), 16) : detail::parse_integer(piece);
    std::uint32_t& target = is_chip ? device.chip_id : device.cu_count;
    if (!number || *number < 1 || *number > 0xFFFF || target != 0) {
      return fail(ErrorCode::invalid_value,
                  "device '{}': '{}' is not a CU count (1 to 65535) or a chip id (0x75a0)", name,
                  piece);
    }
    target = static_cast<std::uint32_t>(*number);
  }

  const bool is_amd = detail::starts_with(pieces[0], "gfx") &&
                      detail::parse_integer(pieces[0].substr(3), 16).has_value();
  if (!is_amd && (device.cu_count == 0 || device.architecture.empty())) {
    return fail(ErrorCode::invalid_value,
                "unknown device '{}': give a product (mi300x) or an architecture and its CU count "
                "(gfx90a:104){}",
                name, detail::did_you_mean(key, product_names));
  }
  detail::complete_device(device);
  return device;
}

KERNSEL_DETAIL_END_NAMESPACE
