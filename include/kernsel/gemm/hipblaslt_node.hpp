#pragma once

#include <kernsel/gemm/key.hpp>
#include <kernsel/tree/loader.hpp>
#include <kernsel/tree/saver.hpp>

namespace kernsel::detail {

/// What hipBLASLt's heuristic call does around its tree: an empty problem gets nothing, an unserved
/// xf32 problem is asked again as f32, and a short list is topped up.
class HipblasltNode : public Node {
 public:
  HipblasltNode(Loader& in, Value node) : tree_(in.node(node, "node")) {
    in.allow_only(node, {"type", "node"});
  }

  bool offer(Search& search) const override {
    const GemmKey gemm(search.key());
    if (is_empty(gemm)) {
      if (search.observer != nullptr) search.observer->skip_row({"m, n, batch >= 1 and k >= 0"});
      return false;
    }
    if (search.descend(*tree_, no_row)) return true;
    if (!search.query.options.top_up) return false;
    return (gemm.xf32() && search.found() == 0 && offer_as_f32(search)) || top_up(search);
  }

  void list(Listing& listing) const override { listing.descend(*tree_, no_row); }
  [[nodiscard]] std::string description() const override { return "tops up a short list"; }
  void save(Saver& out, std::vector<Member>& fields) const override {
    fields.push_back({"node", out.node(*tree_)});
  }

 private:
  static bool is_empty(GemmKey gemm) {
    return ((gemm.m() - 1) | (gemm.n() - 1) | (gemm.batch() - 1) | gemm.k()) >> 63U != 0;
  }

  bool offer_as_f32(Search& search) const {
    const std::uint64_t* asked = search.key();
    auto plain = problem_in<GemmProblem>(asked);
    plain.xf32 = false;
    const auto key = make_key(plain, search.query.limits);
    Query query = search.query;
    query.ask_about(key.data());
    Ranking ranking;
    Search again(query, search.missing(), ranking);
    tree_->offer(again);
    search.query.error = query.error;
    for (Selection selection : ranking) {
      selection.origin = Origin::fallback;
      search.accept(selection);
    }
    return query.error || search.missing() == 0;
  }

  /// Adds the admitted solutions of lowest index, where hipBLASLt takes those of lowest address.
  bool top_up(Search& search) const {
    Query& query = search.query;
    const std::size_t missing = search.missing();
    Ranking lowest;
    const auto consider = [&](Held held) {
      for (const Solution* solution : held) {
        if (lowest.size() == missing && solution->index >= lowest.back().solution->index) return;
        Needs needs;
        if (query.admission(*solution, needs) != Refusal::none || !query.serves_kind(*solution) ||
            search.has(*solution)) {
          continue;
        }
        const auto before = [&](const Selection& s) { return s.solution->index < solution->index; };
        const auto place = static_cast<std::size_t>(
            std::partition_point(lowest.begin(), lowest.end(), before) - lowest.begin());
        if (place < lowest.size() && lowest[place].solution == solution) continue;
        lowest.resize(std::min(lowest.size() + 1, missing));
        std::copy_backward(&lowest[place], lowest.end() - 1, lowest.end());
        lowest[place] = {{}, solution, needs.workspace};
      }
    };
    Listing listing(query, Listing::Route::problem, true, consider);
    tree_->list(listing);
    for (const Selection& selection : lowest) search.accept(selection);
    return query.error || search.missing() == 0;
  }

  NodePtr tree_;
};

}  // namespace kernsel::detail
