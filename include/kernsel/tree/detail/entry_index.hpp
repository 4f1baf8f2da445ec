#pragma once

#include <kernsel/tree/detail/ascending.hpp>
#include <kernsel/tree/detail/box_tree.hpp>
#include <kernsel/tree/detail/table.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Offers a table's solutions by the distance of their nearest entry, the earlier entry on a tie.
class EntryIndex {
 public:
  /// Entries that are equally near. The first is available, and the others are not yet tested.
  using Ties = SmallVector<std::uint32_t, 64>;
  /// Beyond any entry that is to be offered.
  static constexpr double furthest = std::numeric_limits<double>::max() / 2;

  EntryIndex() = default;

  /// There is an item for each entry.
  EntryIndex(const Table& table, const BoxTree::Items& items) {
    held_.reserve(table.size());
    class_of_.resize(table.held.size());
    for (std::size_t i = 0; i < class_of_.size(); ++i) {
      const Predicate* condition = table.held[i]->applicability.problem;
      const auto found = std::find(conditions_.begin(), conditions_.end(), condition);
      const auto place = static_cast<std::uint8_t>(found - conditions_.begin());
      if (place == max_classes) continue;
      if (found == conditions_.end()) conditions_.push_back(condition);
      class_of_[i] = place;
    }
    std::vector<BoxTree::Classes> classes;
    classes.reserve(table.size());
    for (const Solution* solution : table.solutions) {
      const auto found = std::lower_bound(table.held.begin(), table.held.end(), solution);
      held_.push_back(static_cast<std::uint32_t>(found - table.held.begin()));
      classes.push_back(BoxTree::Classes{1} << class_of_[held_.back()]);
    }
    boxes_ = BoxTree(items, classes);
  }

  [[nodiscard]] const BoxTree& boxes() const { return boxes_; }

  [[nodiscard]] bool is_available(std::uint32_t entry, Verdicts& verdicts) const {
    return verdicts.available(held_[entry]);
  }

  [[nodiscard]] std::uint32_t earliest(const Ties& ties, Verdicts& verdicts) const {
    std::uint32_t first = ties[0];
    for (const std::uint32_t entry : ties) {
      if (entry < first && is_available(entry, verdicts)) first = entry;
    }
    return first;
  }

  /// `choose(ties, distance)` settles the first answer, and `evidence(distance)` goes with each.
  /// True when the search is done.
  template <class Measure, class Choose, class EvidenceAt>
  bool offer(Verdicts& verdicts, const Measure& measure, const Choose& choose,
             const EvidenceAt& evidence) const {
    BoxTree::Wanted wanted{furthest};
    BoxTree::Classes tested = 1;
    const std::size_t most_refused = 4 * patience + held_.size() / 64;
    // Each search passes all that the earlier ones offered, so a long walk sorts the rest instead.
    for (std::size_t measured = 0; measured <= held_.size() / 32 + patience;) {
      if (!verdicts.any_open()) return false;
      Ties ties;
      double& bound = wanted.bound = furthest;
      const auto keep = [&](std::uint32_t entry, double distance) {
        if (distance < bound) bound = distance, ties.resize(0);
        if (distance == bound) ties.push_back(entry);
      };
      const bool is_first = measured == 0;
      std::size_t refused = 0;
      measured += boxes_.search(measure, wanted, [&](std::uint32_t entry, double distance) {
        if (distance == bound || is_available(entry, verdicts)) return keep(entry, distance);
        const std::uint8_t place = class_of_[held_[entry]];
        const BoxTree::Classes its = BoxTree::Classes{1} << place;
        if ((tested & its) == 0 && verdicts.rules_out(*conditions_[place])) wanted.classes &= ~its;
        tested |= its;
        if (!verdicts.was_offered(held_[entry])) ++refused;
        if (!verdicts.any_open() || refused > most_refused) wanted.classes = 0;
      });
      if (refused > most_refused) {
        // So little applies that the order of the boxes is no help.
        verdicts.test_all();
        ties.resize(0);
        scan_open(verdicts, measure, keep);
        measured = std::numeric_limits<std::size_t>::max();
      }
      if (ties.empty()) return false;
      std::uint32_t entry = ties[0];
      if (ties.size() > 1) entry = is_first ? choose(ties, bound) : earliest(ties, verdicts);
      if (verdicts.offer(held_[entry], evidence(bound))) return true;
    }
    return verdicts.any_open() && offer_rest(verdicts, measure, evidence);
  }

 private:
  static constexpr std::size_t patience = 64;
  static constexpr std::size_t max_classes = 64;

  template <class Measure, class Visit>
  [[gnu::noinline]] void scan_open(const Verdicts& verdicts, const Measure& measure,
                                   const Visit& visit) const {
    boxes_.scan(
        measure, [&](std::uint32_t entry) { return verdicts.may_be_available(held_[entry]); },
        visit);
  }

  template <class Measure, class EvidenceAt>
  [[gnu::noinline]] bool offer_rest(Verdicts& verdicts, const Measure& measure,
                                    const EvidenceAt& evidence) const {
    SmallVector<Placed, 256> nearest(verdicts.size());
    std::fill(nearest.begin(), nearest.end(), Placed{BoxTree::infinity, 0});
    scan_open(verdicts, measure, [&](std::uint32_t entry, double distance) {
      nearest[held_[entry]] = std::min(nearest[held_[entry]], {distance, entry});
    });
    const auto is_beyond = [](const Placed& entry) { return entry.value > furthest; };
    nearest.resize(static_cast<std::size_t>(
        std::remove_if(nearest.begin(), nearest.end(), is_beyond) - nearest.begin()));
    return in_ascending_order(nearest, [&](const Placed& entry) {
      return is_available(entry.position, verdicts) &&
             verdicts.offer(held_[entry.position], evidence(entry.value));
    });
  }

  BoxTree boxes_;
  std::vector<std::uint32_t> held_;  // For each entry, the position of its solution.
  // Solutions that share a condition are a class, which one refusal can rule out. Class 0 has those
  // with no condition, and those for which there is no bit left.
  std::vector<const Predicate*> conditions_{nullptr};
  std::vector<std::uint8_t> class_of_;  // For each solution.
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
