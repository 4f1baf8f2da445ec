#pragma once

#include <kernsel/tree/detail/table.hpp>
#include <kernsel/tree/distance.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Offers solutions by the distance of their nearest entry; a tie goes to the earlier entry.
///
/// Every distance is a sum of one term for each field, and a term grows with the gap in that field,
/// so a k-d tree serves them all. The tree is implicit: a span of points splits at its middle.
class NearestNode : public Node {
 public:
  NearestNode(Loader& in, Value node) : table_(in, node), width_(table_.width) {
    in.allow_only(node, {"type", "distance", "fields", "entries", "keys", "repeats", "solutions"});
    if (!node["distance"].is_null()) {
      distance_ = static_cast<Distance>(in.choice(node["distance"], "distance", distance_names));
    }
    if (in.claim(table_.size(), 192 + 64 * width_)) build();
  }

  bool offer(TreeSearch& search) const override {
    if (points_.empty() || search.passes_over(Origin::nearest)) return false;
    std::array<std::int64_t, Schema::max_fields> sizes;
    bool extrapolated = false;
    for (std::size_t i = 0; i < width_; ++i) {
      sizes[i] = table_.fields[i].read(search.key());
      extrapolated = extrapolated || sizes[i] < least_[i] || sizes[i] > greatest_[i];
    }
    Verdicts verdicts(search, table_.held);
    Probe probe(verdicts);
    place(sizes.data(), probe.target.data());
    std::fill_n(probe.gaps.begin(), width_, 0.0);
    while (verdicts.any_open()) {
      probe.nearest = nullptr;
      probe.distance = std::numeric_limits<double>::infinity();
      visit(probe, 0, points_.size(), 0);
      if (probe.nearest == nullptr) break;
      if (verdicts.offer(probe.nearest->held, evidence(probe.distance, extrapolated))) return true;
    }
    return false;
  }

  void list(Listing& listing) const override { listing.hold(table_.held); }

  [[nodiscard]] std::string description() const override {
    return fmt::format("{}, {} distance", table_.description(), distance_name());
  }

  void save(Saver& out, std::vector<Member>& fields) const override {
    fields.push_back({"distance", distance_name()});
    table_.save(out, fields);
  }

 private:
  static constexpr std::size_t leaf_size = 8;

  struct Point {
    std::uint32_t entry;
    std::uint32_t held;
    std::uint32_t axis;  // Of the split at this point.
  };

  struct Probe {
    explicit Probe(Verdicts& known) : verdicts(known) {}

    Verdicts& verdicts;
    std::array<double, Schema::max_fields> target;
    std::array<double, Schema::max_fields> gaps;  // Terms between the target and the current cell.
    const Point* nearest = nullptr;
    double distance = 0;
  };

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

  [[nodiscard]] double term(double a, double b) const {
    if (distance_ <= Distance::euclidean) return (a - b) * (a - b);
    if (distance_ != Distance::jensen_shannon) return std::fabs(a - b);
    const auto half = [&](double p) { return p == 0 ? 0 : p * std::log(2 * p / (a + b)) / 2; };
    return half(a) + half(b);
  }

  [[nodiscard]] Evidence evidence(double sum, bool extrapolated) const {
    Evidence result{distance_ == Distance::ratio ? 1 + sum : sum, 0, Origin::nearest, extrapolated};
    if (distance_ == Distance::log) {
      result.fitness = std::sqrt(sum);
      result.confidence = static_cast<float>(1 / (1 + result.fitness));
    }
    return result;
  }

  void consider(Probe& probe, std::size_t point) const {
    const double* position = positions_.data() + point * width_;
    double sum = 0;
    for (std::size_t i = 0; i < width_; ++i) sum += term(probe.target[i], position[i]);
    const Point& candidate = points_[point];
    const bool is_nearer =
        sum < probe.distance || (sum == probe.distance && candidate.entry < probe.nearest->entry);
    if (is_nearer && probe.verdicts.available(candidate.held)) {
      probe.nearest = &candidate;
      probe.distance = sum;
    }
  }

  void visit(Probe& probe, std::size_t begin, std::size_t end, double bound) const {
    if (end - begin <= leaf_size) {
      for (std::size_t point = begin; point < end; ++point) consider(probe, point);
      return;
    }
    const std::size_t middle = (begin + end) / 2;
    const std::size_t axis = points_[middle].axis;
    const double split = positions_[middle * width_ + axis];
    const bool is_below = probe.target[axis] < split;
    visit(probe, is_below ? begin : middle + 1, is_below ? middle : end, bound);

    const double near_gap = probe.gaps[axis];
    const double far_gap = term(probe.target[axis], split);
    const double far_bound = bound - near_gap + far_gap;
    // The slack covers rounding in the running bound, so that ties are always found.
    if (far_bound > probe.distance * (1 + 1e-9) || !probe.verdicts.any_open()) return;
    consider(probe, middle);
    probe.gaps[axis] = far_gap;
    visit(probe, is_below ? middle + 1 : begin, is_below ? end : middle, far_bound);
    probe.gaps[axis] = near_gap;
  }

  void build() {
    if (width_ == 0) return;
    const auto& held = table_.held;
    std::vector<double> by_entry(table_.size() * width_);
    least_.assign(width_, std::numeric_limits<std::int64_t>::max());
    greatest_.assign(width_, std::numeric_limits<std::int64_t>::min());
    for (std::uint32_t entry = 0; entry < table_.size(); ++entry) {
      place(table_.key(entry), &by_entry[entry * width_]);
      const auto solution = std::lower_bound(held.begin(), held.end(), table_.solutions[entry]);
      points_.push_back({entry, static_cast<std::uint32_t>(solution - held.begin()), 0});
      for (std::size_t i = 0; i < width_; ++i) {
        least_[i] = std::min(least_[i], table_.key(entry)[i]);
        greatest_[i] = std::max(greatest_[i], table_.key(entry)[i]);
      }
    }
    split(by_entry.data(), points_.data(), points_.data() + points_.size());
    for (const Point& point : points_) {
      const double* position = &by_entry[point.entry * width_];
      positions_.insert(positions_.end(), position, position + width_);
    }
  }

  void split(const double* by_entry, Point* begin, Point* end) const {
    if (static_cast<std::size_t>(end - begin) <= leaf_size) return;
    std::uint32_t axis = 0;
    const auto at = [&](const Point& point) { return by_entry[point.entry * width_ + axis]; };
    const auto is_lower = [&](const Point& a, const Point& b) { return at(a) < at(b); };
    std::pair<double, std::uint32_t> widest;
    for (; axis < width_; ++axis) {
      const auto [low, high] = std::minmax_element(begin, end, is_lower);
      widest = std::max(widest, {at(*high) - at(*low), axis});
    }
    axis = widest.second;
    Point* const middle = begin + (end - begin) / 2;
    std::nth_element(begin, middle, end, is_lower);
    middle->axis = axis;
    split(by_entry, begin, middle);
    split(by_entry, middle + 1, end);
  }

  Table table_;
  std::size_t width_;
  Distance distance_ = Distance::log;
  std::vector<Point> points_;
  std::vector<double> positions_;  // In the order of `points_`.
  std::vector<std::int64_t> least_;
  std::vector<std::int64_t> greatest_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
