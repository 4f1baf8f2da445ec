#pragma once

#include <kernsel/tree/detail/entry_index.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Offers the entries whose box holds the problem, in table order. A key is the least and the
/// greatest value of each field, both included, with -1 for no bound.
///
/// The index has the entry's place as one more dimension. The distance of a box that holds the
/// problem is its least place, and any other is infinitely far.
class RangeNode : public Node {
 public:
  RangeNode(Loader& in, Value node)
      : table_(in, node, 2), first_only_(in.number<bool>(node, "first_only", false)) {
    in.allow_only(node,
                  {"type", "fields", "entries", "keys", "repeats", "solutions", "first_only"});
    const auto fits = [](std::int64_t bound) {
      return bound > -exact_in_doubles && bound < exact_in_doubles;
    };
    is_indexed_ = table_.size() > longest_scanned && table_.width != 0 &&
                  std::all_of(table_.keys.begin(), table_.keys.end(), [&](std::int64_t bound) {
                    return fits(bound) || bound == std::numeric_limits<std::int64_t>::max();
                  });
    if (is_indexed_ && in.claim(table_.size(), 32 + 24 * table_.width)) build();
  }

  bool offer(TreeSearch& search) const override {
    if (search.passes_over(Origin::range)) return false;
    if (!is_indexed_) return scan(search);
    const std::size_t count = table_.fields.size();
    std::array<double, Schema::max_fields> target;
    for (std::size_t i = 0; i < count; ++i)
      target[i] = static_cast<double>(table_.fields[i].read(search.key()));
    const auto measure = [&](const BoxTree::Extent* extents) {
      constexpr BoxTree::Pair outside{BoxTree::infinity, BoxTree::infinity};
      BoxTree::Lanes places = extents[count].low;
      for (std::size_t i = 0; i < count; ++i) {
        const BoxTree::Pair at{target[i], target[i]};
        const auto test = [&](std::size_t pair) {
          places[pair] = at < extents[i].low[pair] ? outside : places[pair];
          places[pair] = at > extents[i].high[pair] ? outside : places[pair];
        };
        test(0), test(1), test(2), test(3);
      }
      return places;
    };
    if (first_only_) {
      BoxTree::Wanted first{EntryIndex::furthest};
      index_.boxes().search(measure, first, [&](std::uint32_t, double at) { first.bound = at; });
      return first.bound < EntryIndex::furthest &&
             search.offer(*table_.solutions[static_cast<std::size_t>(first.bound)], evidence);
    }
    Verdicts verdicts(search, table_.held);
    return index_.offer(
        verdicts, measure, [](const EntryIndex::Ties& ties, double) { return ties[0]; },
        [](double) { return evidence; });
  }

  void list(Listing& listing) const override { listing.hold(table_.held); }
  [[nodiscard]] std::string description() const override { return table_.description(); }
  void save(Saver& out, std::vector<Member>& fields) const override {
    if (first_only_) fields.push_back({"first_only", true});
    table_.save(out, fields);
  }

 private:
  static constexpr Evidence evidence{0, 1, Origin::range};
  static constexpr std::size_t longest_scanned = 16;
  static constexpr std::int64_t exact_in_doubles = std::int64_t{1} << 53U;

  bool scan(TreeSearch& search) const {
    for (std::size_t entry = 0; entry < table_.size(); ++entry) {
      if (!holds(table_.key(entry), search.key())) continue;
      const bool done = search.offer(*table_.solutions[entry], evidence);
      if (done || first_only_) return done;
    }
    return false;
  }

  bool holds(const std::int64_t* box, const std::uint64_t* key) const {
    for (const BoundField& field : table_.fields) {
      const std::int64_t value = field.read(key);
      if ((box[0] != -1 && value < box[0]) || (box[1] != -1 && value > box[1])) return false;
      box += 2;
    }
    return true;
  }

  void build() {
    std::vector<double> lows, highs, centres;
    for (std::size_t entry = 0; entry < table_.size(); ++entry) {
      for (const std::int64_t* bound = table_.key(entry); bound != table_.key(entry + 1);
           bound += 2) {
        lows.push_back(bound[0] == -1 ? -BoxTree::infinity : static_cast<double>(bound[0]));
        highs.push_back(bound[1] == -1 ? BoxTree::infinity : static_cast<double>(bound[1]));
        // Grouping by both ends keeps boxes without an end apart from the rest.
        for (const double end : {lows.back(), highs.back()})
          centres.push_back(std::log2(std::clamp(end, 0.5, 0x1p32)));
      }
      lows.push_back(static_cast<double>(entry));
      highs.push_back(static_cast<double>(entry));
    }
    index_ = EntryIndex(table_, {table_.size(), lows, highs, centres});
  }

  Table table_;
  bool first_only_;
  bool is_indexed_ = false;
  EntryIndex index_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
