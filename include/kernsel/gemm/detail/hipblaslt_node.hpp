#pragma once

#include <kernsel/gemm/detail/key.hpp>
#include <kernsel/tree/detail/loader.hpp>
#include <kernsel/tree/detail/saver.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// What hipBLASLt's heuristic call does when its tree gives too few solutions: an unserved xf32
/// problem is asked again as f32, and a short list is topped up.
class TopUpNode : public Node {
 public:
  explicit TopUpNode(const Node* tree) : tree_(tree) { type = "top_up"; }

  bool offer(TreeSearch& search) const override {
    if (!search.query.options.top_up) return false;
    const bool asks_again = GemmKey(search.key()).xf32() && search.found() == 0;
    return (asks_again && offer_as_f32(search)) || top_up(search);
  }

  void list(Listing& /*listing*/) const override {}
  [[nodiscard]] std::string description() const override {
    return "other admitted solutions, by index";
  }
  void save(Saver& /*out*/, std::vector<Member>& /*fields*/) const override {}

 private:
  bool offer_as_f32(TreeSearch& search) const {
    const std::uint64_t* asked = search.key();
    auto plain = problem_in<GemmProblem>(asked);
    plain.xf32 = false;
    const auto key = make_key(plain, search.query.limits);
    Query query = search.query;
    query.key = key.data();
    query.known = nullptr;
    Ranking ranking;
    TreeSearch again(query, search.missing(), ranking);
    tree_->offer(again);
    search.query.error = query.error;
    for (Selection selection : ranking) {
      selection.origin = Origin::fallback;
      search.accept(selection);
    }
    return query.error || search.missing() == 0;
  }

  /// Adds the admitted solutions of lowest index, where hipBLASLt takes those of lowest address.
  bool top_up(TreeSearch& search) const {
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

  const Node* tree_;
};

/// The root of a library read from hipBLASLt's files: its tree, and then the top-up.
class HipblasltNode : public Node {
 public:
  HipblasltNode(Loader& in, Value node) : tree_(in.node(node, "node")), top_up_(tree_.get()) {
    in.allow_only(node, {"type", "node"});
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
