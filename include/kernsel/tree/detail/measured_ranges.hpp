#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include <kernsel/tree/detail/key_index.hpp>
#include <kernsel/tree/detail/loader.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// What was measured, kind by kind: the range of each size, and of the product of all sizes, which
/// catches a corner where every size is large at once.
class MeasuredRanges {
 public:
  MeasuredRanges(Loader& in, Value measured)
      : source_(measured),
        kinds_(in.fields(measured, "kinds")),
        sizes_(in.fields(measured, "sizes")) {
    const Reader::Place place(in, "measured");
    in.allow_only(measured, {"kinds", "sizes", "rows"});
    for (const Value& row : in.list(measured, "rows", Reader::node_cost)) {
      const Reader::Place row_place(in, "rows", products_.size());
      in.allow_only(row, {"kind", "least", "greatest", "product"});
      const Span<Value> kind = in.list(row, "kind");
      const Span<std::int64_t> least = in.array<std::int64_t>(row, "least");
      const Span<std::int64_t> greatest = in.array<std::int64_t>(row, "greatest");
      const Span<Value> product = in.list(row, "product");
      if (kind.size() != kinds_.size() || least.size() != sizes_.size() ||
          greatest.size() != sizes_.size() || product.size() != 2) {
        in.reject("needs {} values in 'kind', {} in 'least' and 'greatest', and 2 in 'product'",
                  kinds_.size(), sizes_.size());
      }
      if (!in.ok()) return;
      for (std::size_t i = 0; i < kind.size(); ++i) keys_.push_back(kinds_[i].load(in, kind[i]));
      for (std::size_t i = 0; i < least.size(); ++i) ranges_.push_back({least[i], greatest[i]});
      products_.push_back(
          {in.as<double>(product[0], "product"), in.as<double>(product[1], "product")});
    }
    index_ = KeyIndex(kinds_, keys_, products_.size());
  }
  MeasuredRanges(const MeasuredRanges&) = delete;
  MeasuredRanges& operator=(const MeasuredRanges&) = delete;
  ~MeasuredRanges() = default;

  [[nodiscard]] Value source() const { return source_; }

  /// Multiplies in one more size. Sizes below 1 count as 1, and the result stays finite.
  [[nodiscard]] static double times(double product, std::int64_t size) {
    constexpr double largest = 1e280;
    return std::min(product * static_cast<double>(std::max<std::int64_t>(size, 1)), largest);
  }

  /// The largest factor by which the problem lies outside a range: 1 if it lies inside them all,
  /// and infinity if its kind was never measured.
  [[nodiscard]] double excess(const std::uint64_t* key) const {
    const std::uint32_t row = index_.find(key);
    if (row == KeyIndex::none) return std::numeric_limits<double>::infinity();
    const Range<std::int64_t>* const ranges = ranges_.data() + row * sizes_.size();
    double factor = 1;
    double product = 1;
    for (std::size_t i = 0; i < sizes_.size(); ++i) {
      const std::int64_t size = sizes_[i].read(key);
      product = times(product, size);
      if (!ranges[i].holds(size)) factor = std::max(factor, ranges[i].excess(size));
    }
    return products_[row].holds(product) ? factor
                                         : std::max(factor, products_[row].excess(product));
  }

 private:
  template <class T>
  struct Range {
    T least;
    T greatest;

    [[nodiscard]] bool holds(T value) const { return value >= least && value <= greatest; }
    [[nodiscard]] double excess(T value) const {
      const auto at = static_cast<double>(value);
      const auto edge = static_cast<double>(value < least ? least : greatest);
      const double gap = std::fabs(at - edge) / std::max(std::min(at, edge), 1.0);
      return 1 + std::max(gap, std::numeric_limits<double>::epsilon());
    }
  };

  Value source_;
  std::vector<BoundField> kinds_;
  std::vector<BoundField> sizes_;
  std::vector<std::int64_t> keys_;
  std::vector<Range<std::int64_t>> ranges_;
  std::vector<Range<double>> products_;
  KeyIndex index_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
