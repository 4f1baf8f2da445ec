#pragma once

#include <kernsel/gemm/detail/key.hpp>
#include <kernsel/tree/detail/loader.hpp>
#include <kernsel/tree/detail/saver.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Puts `gemm` in place of the query's problem, at `key`. A real matrix is its own conjugate.
[[gnu::noinline]] inline void restate_as(GemmProblem gemm, Query& query, std::uint64_t* key) {
  if (gemm.a_type != DataType::c32 && gemm.a_type != DataType::c64)
    gemm.conjugate_a = gemm.conjugate_b = false;
  const auto restated = make_key(gemm, query.limits);
  std::copy(restated.begin(), restated.end(), key);
  query.key = key;
}

/// Asks `tree` again as plain f32, if it had nothing for an xf32 problem. True when that ends the
/// search.
inline bool offer_as_f32(const Node& tree, TreeSearch& search) {
  if (!GemmKey(search.key()).xf32() || search.found() != 0) return false;
  auto plain = problem_in<GemmProblem>(search.key());
  plain.xf32 = false;
  const auto key = make_key(plain, search.query.limits);
  Query query = search.query;
  query.key = key.data();
  query.known = nullptr;
  Ranking ranking;
  TreeSearch again(query, search.missing(), ranking);
  tree.offer(again);
  search.query.error = query.error;
  for (Selection selection : ranking) {
    selection.origin = Origin::fallback;
    search.accept(selection);
  }
  return query.error || search.missing() == 0;
}

/// What hipBLASLt's heuristic call does when its tree gives too few solutions: an unserved xf32
/// problem is asked again as f32, and a short list is topped up.
class TopUpNode : public Node {
 public:
  explicit TopUpNode(const Node* tree) : tree_(tree) { type = "top_up"; }

  bool offer(TreeSearch& search) const override {
    return search.query.options.top_up && (offer_as_f32(*tree_, search) || top_up(search));
  }

  void list(Listing& /*listing*/) const override {}
  [[nodiscard]] std::string description() const override {
    return "other admitted solutions, by index";
  }
  void save(Saver& /*out*/, std::vector<Member>& /*fields*/) const override {}

 private:
  /// Adds the admitted solutions of lowest index, where hipBLASLt takes those of lowest address.
  bool top_up(TreeSearch& search) const {
    Query& query = search.query;
    const std::size_t missing = search.missing();
    Ranking lowest;
    const auto settle = [&] {
      std::sort(lowest.begin(), lowest.end(), [](const Selection& a, const Selection& b) {
        return std::pair(a.solution->index, a.solution) < std::pair(b.solution->index, b.solution);
      });
      const auto is_same = [](const Selection& a, const Selection& b) {
        return a.solution == b.solution;
      };
      const auto* end = std::unique(lowest.begin(), lowest.end(), is_same);
      lowest.resize(std::min(static_cast<std::size_t>(end - lowest.begin()), missing));
    };
    std::int64_t too_high = std::numeric_limits<std::int64_t>::max();
    const auto consider = [&](Held held) {
      std::size_t taken = 0;
      for (const Solution* solution : held) {
        if (taken == missing || solution->index >= too_high) break;
        Findings findings;
        if (query.admission(*solution, findings) == Refusal::none && query.serves_kind(*solution) &&
            !search.has(*solution)) {
          lowest.push_back(unranked(*solution, findings));
          ++taken;
        }
      }
      if (taken < missing && lowest.size() < 2 * missing) return;
      settle();
      if (lowest.size() == missing) too_high = lowest.back().solution->index;
    };
    Listing listing(query, Listing::Route::problem, true, consider);
    tree_->list(listing);
    settle();
    for (const Selection& selection : lowest) search.accept(selection);
    return query.error || search.missing() == 0;
  }

  const Node* tree_;
};

/// The root of a library read from hipBLASLt's files: its tree, and then the top-up.
class HipblasltNode : public Node {
 public:
  HipblasltNode(Loader& in, Value node) : tree_(in.node(node, "node")), top_up_(tree_.get()) {
    in.allow_only(node, {"type", "node"});
  }

  void restate(Query& query, std::uint64_t* key) const override {
    const GemmKey asked(query.key);
    if (asked.conjugate_a() || asked.conjugate_b())
      restate_as(problem_in<GemmProblem>(query.key), query, key);
  }

  bool offer(TreeSearch& search) const override {
    return search.descend(*tree_, no_row) ||
           (search.query.options.top_up && search.descend(top_up_, no_row));
  }

  void list(Listing& listing) const override {
    listing.descend(*tree_, no_row);
    listing.descend(top_up_, no_row);
  }

  [[nodiscard]] bool routes_by_kind() const override { return true; }
  [[nodiscard]] std::string description() const override { return "a tree and its top-up"; }
  void save(Saver& out, std::vector<Member>& fields) const override {
    fields.push_back({"node", out.node(*tree_)});
  }

 private:
  NodePtr tree_;
  TopUpNode top_up_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
