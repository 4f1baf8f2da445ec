#pragma once

#include <kernsel/tree/detail/entry_index.hpp>
#include <kernsel/tree/distance.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Offers solutions by the distance of their nearest entry. A tie goes to the earlier entry, or in
/// a table with `speeds` as Tensile would have it.
///
/// Every distance is a sum of one term for each field, and a term grows with the gap in that field,
/// so one tree of boxes serves them all.
class NearestNode : public Node {
 public:
  NearestNode(Loader& in, Value node) : table_(in, node), width_(table_.width) {
    in.allow_only(
        node, {"type", "distance", "fields", "entries", "keys", "repeats", "solutions", "speeds"});
    if (!node["distance"].is_null()) {
      distance_ = static_cast<Distance>(in.choice(node["distance"], "distance", distance_names));
    }
    if (!node["speeds"].is_null()) {
      speeds_ = in.array<std::int64_t>(node, "speeds");
      if (speeds_.size() != table_.size()) in.reject("'speeds' must have a number for each entry");
    }
    if (in.claim(table_.size(), 192 + 64 * width_) && width_ * table_.size() != 0) build();
  }

  bool offer(TreeSearch& search) const override {
    if (least_.empty() || search.passes_over(Origin::nearest)) return false;
    std::array<std::int64_t, Schema::max_fields> sizes;
    bool extrapolated = false;
    for (std::size_t i = 0; i < width_; ++i) {
      sizes[i] = table_.fields[i].read(search.key());
      extrapolated |= sizes[i] < least_[i];
      extrapolated |= sizes[i] > greatest_[i];
    }
    std::array<double, Schema::max_fields> target;
    place(sizes.data(), target.data());
    Verdicts verdicts(search, table_.held);
    return index_.offer(
        verdicts, [&](const BoxTree::Extent* extents) { return measure(extents, target.data()); },
        [&](const EntryIndex::Ties& ties, double sum) {
          return speeds_.empty() ? index_.earliest(ties, verdicts)
                                 : tensiles_choice(ties, sum, sizes.data(), verdicts);
        },
        [&](double sum) { return evidence(sum, extrapolated); });
  }

  void list(Listing& listing) const override { listing.hold(table_.held); }

  [[nodiscard]] std::string description() const override {
    return fmt::format("{}, {} distance", table_.description(), distance_name());
  }

  void save(Saver& out, std::vector<Member>& fields) const override {
    fields.push_back({"distance", distance_name()});
    table_.save(out, fields);
    if (!speeds_.empty()) fields.push_back({"speeds", out.integers(speeds_)});
  }

 private:
  using Pair = BoxTree::Pair;

  [[nodiscard]] std::string_view distance_name() const {
    return distance_names[static_cast<std::size_t>(distance_)];
  }

  void place(const std::int64_t* sizes, double* position) const {
    double sum = 0;
    for (std::size_t i = 0; i < width_; ++i) {
      const double size = std::max(static_cast<double>(sizes[i]), 0.0);
      sum += size;
      position[i] = size;
      if (distance_ == Distance::log) position[i] = std::log2(1 + size);
      if (distance_ == Distance::ratio) position[i] = std::log(std::max(size, 0.5));
    }
    if (distance_ != Distance::jensen_shannon || sum == 0) return;
    for (std::size_t i = 0; i < width_; ++i) position[i] /= sum;
  }

  [[gnu::always_inline]] BoxTree::Lanes measure(const BoxTree::Extent* extents,
                                                const double* target) const {
    if (distance_ == Distance::jensen_shannon) return divergences(extents, target);
    const bool is_squared = distance_ <= Distance::euclidean;
    Pair first{}, second{}, third{}, fourth{};
    for (std::size_t i = 0; i < width_; ++i) {
      const auto term = [&](std::size_t pair) {
        const Pair at{target[i], target[i]};
        const Pair low = extents[i].low[pair];
        const Pair high = extents[i].high[pair];
        const Pair not_above = at < high ? at : high;
        const Pair gap = (not_above > low ? not_above : low) - at;
        return is_squared ? gap * gap : (gap > -gap ? gap : -gap);
      };
      first += term(0), second += term(1), third += term(2), fourth += term(3);
    }
    return {first, second, third, fourth};
  }

  [[gnu::noinline]] BoxTree::Lanes divergences(const BoxTree::Extent* extents,
                                               const double* target) const {
    BoxTree::Lanes sums{};
    for (std::size_t i = 0; i < width_; ++i) {
      for (std::size_t lane = 0; lane < BoxTree::fan; ++lane) {
        const double low = extents[i].low[lane / 2][lane % 2];
        const double high = extents[i].high[lane / 2][lane % 2];
        const double a = target[i];
        const double b = std::min(std::max(a, low), std::max(high, 0.0));
        const auto half = [&](double p) { return p == 0 ? 0 : p * std::log(2 * p / (a + b)) / 2; };
        // The slack covers rounding, so that a box is never further than a point in it.
        sums[lane / 2][lane % 2] += std::max(half(a) + half(b), 0.0) * (low == high ? 1 : 1 - 1e-9);
      }
    }
    return sums;
  }

  [[nodiscard]] Evidence evidence(double sum, bool extrapolated) const {
    Evidence result{distance_ == Distance::ratio ? 1 + sum : sum, 0, Origin::nearest, extrapolated};
    if (distance_ == Distance::log) {
      result.fitness = std::sqrt(sum);
      result.confidence = static_cast<float>(1 / (1 + result.fitness));
    }
    return result;
  }

  /// Tensile walks its sorted table up from the problem's place, and then down. It takes the first
  /// of the nearest entries, and then any that is faster. But it stops short of those that differ
  /// from the problem in the first field alone.
  [[gnu::noinline]] std::uint32_t tensiles_choice(const EntryIndex::Ties& ties, double sum,
                                                  const std::int64_t* sizes,
                                                  Verdicts& verdicts) const {
    const auto turn = [&](std::uint32_t entry) {
      const std::int64_t* key = table_.key(entry);
      const bool is_below = std::lexicographical_compare(key, key + width_, sizes, sizes + width_);
      return is_below ? 2 * table_.size() - entry : entry;
    };
    std::uint32_t choice = ties[0];
    for (const std::uint32_t entry : ties) {
      if (entry != choice && turn(entry) < turn(choice) && index_.is_available(entry, verdicts))
        choice = entry;
    }
    for (const std::uint32_t entry : ties) {
      if (entry == choice || speeds_[entry] < speeds_[choice]) continue;
      const double gap =
          std::fabs(static_cast<double>(table_.key(entry)[0]) - static_cast<double>(sizes[0]));
      const bool is_reached = distance_ > Distance::manhattan ||
                              (distance_ == Distance::manhattan ? gap : gap * gap) < sum;
      if (is_reached && (speeds_[entry] > speeds_[choice] || turn(entry) < turn(choice)) &&
          index_.is_available(entry, verdicts)) {
        choice = entry;
      }
    }
    return choice;
  }

  void build() {
    std::vector<double> points(table_.size() * width_);
    least_.assign(width_, std::numeric_limits<std::int64_t>::max());
    greatest_.assign(width_, std::numeric_limits<std::int64_t>::min());
    for (std::size_t entry = 0; entry < table_.size(); ++entry) {
      place(table_.key(entry), &points[entry * width_]);
      for (std::size_t i = 0; i < width_; ++i) {
        least_[i] = std::min(least_[i], table_.key(entry)[i]);
        greatest_[i] = std::max(greatest_[i], table_.key(entry)[i]);
      }
    }
    index_ = EntryIndex(table_, {table_.size(), points, points, points});
  }

  Table table_;
  std::size_t width_;
  Distance distance_ = Distance::log;
  Span<std::int64_t> speeds_;  // Only their order counts.
  EntryIndex index_;
  std::vector<std::int64_t> least_;
  std::vector<std::int64_t> greatest_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
