#pragma once

#include <kernsel/core/detail/reader.hpp>
#include <kernsel/gemm/rocblas.hpp>
#include <kernsel/tensile/unknown_fields.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

constexpr std::string_view vendor_name(GemmVendor vendor) {
  return vendor == GemmVendor::rocblas ? "rocBLAS" : "hipBLASLt";
}

/// Whose rules a `.dat` file follows, and how sure we are of them. hipBLASLt and rocBLAS write the
/// same words with other meanings, so nothing is translated until the vendor is settled.
class Dialect {
 public:
  /// `vendor` is that of the library's other files, if any were read.
  Dialect(Reader& in, GemmVendor vendor, UnknownFields unknown_fields)
      : in_(in), vendor_(vendor), unknown_fields_(unknown_fields) {}

  /// Whether something was met whose rule has never been compared with the vendor's own code.
  bool unverified = false;

  [[nodiscard]] Reader& in() const { return in_; }
  [[nodiscard]] GemmVendor vendor() const { return vendor_; }
  [[nodiscard]] bool is_rocblas() const { return vendor_ == GemmVendor::rocblas; }

  /// For something that only one vendor writes.
  void expect(GemmVendor writer, std::string_view what) {
    if (vendor_ == GemmVendor::none) vendor_ = writer;
    if (vendor_ == writer) return;
    in_.reject("{} is {}'s, and the rest of the library is {}'s", what, vendor_name(writer),
               vendor_name(vendor_));
  }

  void unknown(std::string_view what, std::string_view name) {
    unverified = true;
    if (unknown_fields_ == UnknownFields::estimate) return;
    in_.reject(
        "unknown {} '{}', which may change {}'s answers; to pass over it and get estimates, "
        "use --estimate-unknown or UnknownFields::estimate",
        what, name, vendor_name(vendor_));
  }

  void known_fields(Value map, std::initializer_list<std::string_view> keys) {
    if (!map.is_map()) in_.reject("must be a map");
    std::uint32_t seen = 0;
    for (const Member& member : map.members()) {
      if (!in_.ok()) return;
      const auto is_its = [&](std::string_view key) { return same_text(key, member.key); };
      const auto* const key = std::find_if(keys.begin(), keys.end(), is_its);
      const std::uint32_t bit = 1U << (key - keys.begin());
      if (key == keys.end()) {
        unknown("field", member.key);
      } else if ((std::exchange(seen, seen | bit) & bit) != 0) {
        in_.reject("'{}' occurs twice", member.key);
      }
    }
  }

 private:
  Reader& in_;
  GemmVendor vendor_;
  UnknownFields unknown_fields_;
};

/// The vendor that the first test of types below a node shows, if there is one.
inline GemmVendor vendor_shown_by(Value value) {
  if (value["type"].text() == "TypesEqual") {
    return value["value"].size() == 4 ? GemmVendor::rocblas : GemmVendor::hipblaslt;
  }
  GemmVendor vendor = GemmVendor::none;
  for (const Value& item : value.items())
    vendor = vendor == GemmVendor::none ? vendor_shown_by(item) : vendor;
  for (const Member& member : value.members()) {
    if (vendor == GemmVendor::none && member.key != "table") vendor = vendor_shown_by(member.value);
  }
  return vendor;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
