#pragma once

#include <kernsel/gemm/detail/admission.hpp>
#include <kernsel/gemm/detail/grid_table.hpp>
#include <kernsel/tree/detail/table.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// hipBLASLt's GridBased table. It rounds m, n and batch up to a cell and takes the admitted entry
/// with the nearest k, then moves on through later cells. The path depends on how many solutions
/// are wanted, so the best is not always the head of the top five; we keep that order.
class GridNode : public Node {
 public:
  GridNode(Loader& in, Value node) : table_(in, node) {}

  bool offer(TreeSearch& search) const override {
    if (table_.entries().empty() || search.passes_over(Origin::nearest)) return false;
    const GemmKey gemm(search.key());
    const std::size_t wanted = std::min(search.missing_with_repeats(), GridTable::max_solutions);
    std::size_t quota = 1;  // Cells to try at this m before moving to the next.
    while (quota * (quota + 1) / 2 < wanted) ++quota;

    Verdicts verdicts(search, table_.solutions());
    Target target{gemm.m(), gemm.n(), gemm.batch()};
    PlaceOfK k{gemm.k()};
    Cell cell = locate(target, 0, 0);
    std::size_t winner = winner_in(cell.entries, k, verdicts);
    if (target.batch != 1) {
      std::uint64_t& longer = target.m > target.n ? target.m : target.n;
      longer = saturating_product(longer, std::exchange(target.batch, 1));
      if ((winner != no_winner ? *cell.batch : table_.run(2, 0).sizes[0]) == 1) {
        // The table knows nothing of batches here, so start again with the batch folded in.
        quota = 1;
        cell = locate(target, 0, 0);
        winner = winner_in(cell.entries, k, verdicts);
      }
    }

    for (std::size_t used = 1;; winner = winner_in(cell.entries, k, verdicts)) {
      if (winner != no_winner && verdicts.available(winner) && verdicts.offer(winner, evidence)) {
        return true;
      }
      if (!verdicts.any_open()) return false;
      if (cell.entries.first + cell.entries.sizes.size() == table_.entries().size()) {
        return offer_backwards(cell.entries.first, verdicts);
      }
      const bool leaves_m = used == quota && quota != 1;
      quota -= leaves_m ? 1 : 0;
      used = leaves_m ? 1 : used + 1;
      const std::size_t next_n = leaves_m ? cell.end_of_m : cell.n + 1;
      if (next_n == table_.run_count(2)) return offer_backwards(table_.entries().size(), verdicts);
      cell = locate(target, next_n == cell.end_of_m ? cell.m + 1 : cell.m, next_n);
      if (quota == 1) {
        const std::size_t n = past_offered(cell.n, cell.end_of_m, k, verdicts);
        cell = cell_at(cell.m, n, cell.end_of_m, target.batch);
      }
    }
  }

  void list(Listing& listing) const override { listing.hold(table_.solutions()); }

  [[nodiscard]] std::string description() const override {
    return fmt::format("{} entries over (m, n, batch, k), {} solutions", table_.entries().size(),
                       table_.solutions().size());
  }

  void save(Saver& out, std::vector<Member>& fields) const override { table_.save(out, fields); }

 private:
  static constexpr std::size_t no_winner = GridTable::max_solutions;
  static constexpr Evidence evidence{std::numeric_limits<double>::max(), 0, Origin::nearest};

  struct Target {
    std::uint64_t m, n, batch;
  };

  struct Cell {
    std::size_t m;         // Its run in level 1.
    std::size_t n;         // Its run in level 2.
    std::size_t end_of_m;  // The first run in level 2 that has a larger m.
    const std::uint32_t* batch;
    GridTable::Run entries;
  };

  /// The first position from `from` whose size is at least `wanted`, or else the last.
  [[gnu::always_inline]] static std::size_t round_up(Span<std::uint32_t> sizes, std::size_t from,
                                                     std::uint64_t wanted) {
    if (from != 0 && sizes[from] >= wanted) return from;
    // Without branches: which way a step goes is as good as random.
    for (std::size_t count = sizes.size() - from; count > 1;) {
      const std::size_t middle = from + count / 2;
      from = sizes[middle - 1] < wanted ? middle : from;
      count -= count / 2;
    }
    return from;
  }

  /// The cell for the target, no earlier than the runs `from_m` and `from_n`.
  [[nodiscard]] Cell locate(const Target& target, std::size_t from_m, std::size_t from_n) const {
    const std::size_t m = round_up(table_.run(0, 0).sizes, from_m, target.m);
    const GridTable::Run ns = table_.run(1, m);
    const std::size_t n =
        ns.first + round_up(ns.sizes, m == from_m ? from_n - ns.first : 0, target.n);
    return cell_at(m, n, ns.first + ns.sizes.size(), target.batch);
  }

  [[nodiscard, gnu::always_inline]] Cell cell_at(std::size_t m, std::size_t n, std::size_t end_of_m,
                                                 std::uint64_t wanted_batch) const {
    const GridTable::Run batches = table_.run(2, n);
    // Most grids have one batch size. Branching on that lets both runs be fetched at once.
    if (table_.run_count(3) == table_.run_count(2))
      return {m, n, end_of_m, batches.sizes.data(), table_.run(3, n)};
    const std::size_t batch = round_up(batches.sizes, 0, wanted_batch);
    return {m, n, end_of_m, &batches.sizes[batch], table_.run(3, batches.first + batch)};
  }

  /// Where k falls in a list of sizes. Neighbouring cells mostly share theirs, so a walk keeps it.
  struct PlaceOfK {
    std::uint64_t k;
    Span<std::uint32_t> sizes = {};
    std::size_t above = 0;
    std::size_t nearest = 0;
    bool is_last_of_its_k = false;

    [[nodiscard]] bool is_in(Span<std::uint32_t> ks) const {
      return ks.data() == sizes.data() && ks.size() == sizes.size();
    }

    [[gnu::always_inline]] void move_to(Span<std::uint32_t> ks) {
      if (is_in(ks)) return;
      sizes = ks;
      above = round_up(ks, 0, saturating_sum(k, 1));
      above += static_cast<std::size_t>(ks[above] <= k);
      // Picked without a branch to mispredict.
      const std::size_t lower = above - static_cast<std::size_t>(above != 0);
      const std::size_t upper = std::min(above, ks.size() - 1);
      nearest = upper - ((upper - lower) & static_cast<std::size_t>(k - ks[lower] < ks[upper] - k));
      const std::size_t next = std::min(nearest + 1, ks.size() - 1);
      is_last_of_its_k = ks[next] - ks[nearest] >= next - nearest;
    }
  };

  /// Steps over the cells whose winner is plainly one that was offered, which is most of a long
  /// walk. It stays within one m, and stops at the last cell of that.
  [[nodiscard]] std::size_t past_offered(std::size_t n, std::size_t end_of_m, const PlaceOfK& place,
                                         const Verdicts& verdicts) const {
    if (!place.is_last_of_its_k || table_.run_count(3) != table_.run_count(2)) return n;
    for (; n + 1 < end_of_m; ++n) {
      const GridTable::Run cell = table_.run(3, n);
      if (!place.is_in(cell.sizes) ||
          !verdicts.was_offered(table_.entries()[cell.first + place.nearest])) {
        break;
      }
    }
    return n;
  }

  /// The solution of the admitted entry with the nearest k; a tie goes to the later entry.
  [[gnu::always_inline]] std::size_t winner_in(const GridTable::Run& cell, PlaceOfK& place,
                                               Verdicts& verdicts) const {
    const std::uint16_t* solutions = &table_.entries()[cell.first];
    __builtin_prefetch(solutions + cell.sizes.size() / 2);
    place.move_to(cell.sizes);
    const std::size_t nearest = solutions[place.nearest];
    if (place.is_last_of_its_k && verdicts.admitted(nearest)) return nearest;
    return further_winner(solutions, place, verdicts);
  }

  [[gnu::noinline]] static std::size_t further_winner(const std::uint16_t* solutions,
                                                      const PlaceOfK& place, Verdicts& verdicts) {
    const Span<std::uint32_t> ks = place.sizes;
    const std::uint64_t k = place.k;
    std::size_t above = place.above;
    for (std::size_t below = above; below > 0 || above < ks.size();) {
      if (above == ks.size() || (below > 0 && k - ks[below - 1] < ks[above] - k)) {
        if (verdicts.admitted(solutions[--below])) return solutions[below];
        continue;
      }
      const std::size_t first_equal = above++;
      while (above < ks.size() && ks[above] == ks[first_equal]) ++above;
      for (std::size_t i = above; i-- > first_equal;) {
        if (verdicts.admitted(solutions[i])) return solutions[i];
      }
    }
    return no_winner;
  }

  bool offer_backwards(std::size_t end, Verdicts& verdicts) const {
    for (std::size_t entry = end; entry-- > 0 && verdicts.any_open();) {
      const std::size_t solution = table_.entries()[entry];
      if (verdicts.available(solution) && verdicts.offer(solution, evidence)) return true;
    }
    return false;
  }

  GridTable table_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
