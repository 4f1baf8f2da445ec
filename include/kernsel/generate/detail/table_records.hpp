#pragma once

#include <cmath>
#include <map>

#include <kernsel/generate/detail/stored_node.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::generating {

struct Entry {
  Longs key;
  std::int32_t value;
};

/// Those of a table whose keys have `width` numbers. Each value is a solution.
inline std::vector<Entry> entries_of(const StoredNode& table, std::size_t width) {
  const Longs keys = numbers_in<std::int64_t>(table["keys"]);
  const Ints solutions = table.solutions();
  const Ints repeats = table["repeats"].is_null() ? Ints(solutions.size(), 1)
                                                  : numbers_in<std::int32_t>(table["repeats"]);
  std::vector<Entry> entries;
  for (std::size_t row = 0; row < repeats.size(); ++row) {
    const Longs key(keys.data() + row * width, keys.data() + (row + 1) * width);
    for (std::int32_t i = 0; i < repeats[row]; ++i)
      entries.push_back({key, solutions[entries.size()]});
  }
  return entries;
}

inline Record order_record(const Ints& solutions) {
  return {"order", {{"size", to_int(solutions.size()), true}, {"solutions", solutions}}};
}

/// A hash table from a key to the values of its entries, in their order.
inline Record table_record(const Ints& fields, const std::vector<Entry>& entries) {
  std::map<Longs, Ints> rows;
  for (const Entry& entry : entries) rows[entry.key].push_back(entry.value);
  unsigned bits = 1;
  while ((std::size_t{1} << bits) < 2 * rows.size()) ++bits;
  Longs keys;
  Ints starts{0}, values, slots(std::size_t{1} << bits, -1);
  for (const auto& [key, row] : rows) {
    std::uint64_t hash = 0;
    for (const std::int64_t value : key)
      hash = (hash ^ hash >> 29U ^ static_cast<std::uint64_t>(value)) * 0x9E3779B97F4A7C15U;
    std::size_t slot = hash >> (64 - bits);
    while (slots[slot] >= 0) slot = (slot + 1) % slots.size();
    slots[slot] = to_int(starts.size() - 1);
    append(keys, key);
    append(values, row);
    starts.push_back(to_int(values.size()));
  }
  return {"table",
          {{"width", to_int(fields.size()), true},
           {"fields", fields},
           {"keys", keys},
           {"starts", starts},
           {"values", values},
           {"bits", to_int(bits), true},
           {"slots", slots, true}}};
}

/// Entries as points in log space, in a tree of boxes. Box 0 is around them all, and boxes 2i + 1
/// and 2i + 2 are around the halves of box i, down to runs that are short enough to scan.
class NearestPoints {
 public:
  NearestPoints(Ints fields, const std::vector<Entry>& entries) : fields_(std::move(fields)) {
    for (const Entry& entry : entries) {
      Point& point = points_.emplace_back(Point{{}, to_int(points_.size()), entry.value});
      for (const std::int64_t size : entry.key)
        point.at.push_back(std::log2(1 + std::max(static_cast<double>(size), 0.0)));
    }
    arrange(0, points_.data(), points_.data() + points_.size());
  }

  [[nodiscard]] Record record() const {
    Doubles points;
    Ints places, solutions;
    for (const Point& point : points_) {
      append(points, point.at);
      places.push_back(point.place);
      solutions.push_back(point.solution);
    }
    return {"nearest",
            {{"width", to_int(fields_.size()), true},
             {"fields", fields_},
             {"size", to_int(points_.size()), true},
             {"points", points},
             {"places", places},
             {"solutions", solutions},
             {"longest_scanned", longest_scanned, true},
             {"boxes", boxes_, true}}};
  }

 private:
  struct Point {
    Doubles at;
    std::int32_t place;  ///< In the library's table, which settles ties.
    std::int32_t solution;
  };

  static constexpr std::int32_t longest_scanned = 8;

  void arrange(std::size_t box, Point* begin, Point* end) {
    const std::size_t width = fields_.size();
    boxes_.resize(std::max(boxes_.size(), 2 * width * (box + 1)));
    std::size_t axis = 0;
    const auto is_lower = [&](const Point& a, const Point& b) {
      return std::pair(a.at[axis], a.place) < std::pair(b.at[axis], b.place);
    };
    std::pair<double, std::size_t> widest;
    for (; axis < width; ++axis) {
      const auto [low, high] = std::minmax_element(begin, end, is_lower);
      boxes_[2 * width * box + axis] = low->at[axis];
      boxes_[2 * width * box + width + axis] = high->at[axis];
      widest = std::max(widest, {high->at[axis] - low->at[axis], axis});
    }
    if (end - begin <= longest_scanned) return;
    axis = widest.second;
    std::sort(begin, end, is_lower);
    Point* const middle = begin + (end - begin) / 2;
    arrange(2 * box + 1, begin, middle);
    arrange(2 * box + 2, middle, end);
  }

  Ints fields_;
  Doubles boxes_;  // The least of each field, and then the greatest.
  std::vector<Point> points_;
};

}  // namespace detail::generating
KERNSEL_DETAIL_END_NAMESPACE
