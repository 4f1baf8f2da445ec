#pragma once

#include <kernsel/tree/detail/loader.hpp>
#include <kernsel/tree/detail/saver.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Rows chosen by a condition on the problem. Every matching row is asked, in order.
class ProblemRowsNode : public Node {
 public:
  ProblemRowsNode(Loader& in, Value node) {
    in.allow_only(node, {"type", "rows"});
    const Span<Value> rows = in.list(node, "rows", Reader::node_cost);
    rows_.reserve(rows.size());
    for (const Value& row : rows) {
      const Reader::Place place(in, "rows", rows_.size());
      in.allow_only(row, {"when", "opt_in", "node"});
      rows_.push_back({Predicate(in, in.tree.problem_type, row["when"]), in.node(row, "node"),
                       in.number<bool>(row, "opt_in", false)});
    }
  }

  bool offer(TreeSearch& search) const override {
    const std::uint64_t* key = search.key();
    const bool is_observed = search.observer != nullptr;
    for (const Row& row : rows_) {
      if (row.when.holds(key)) {
        if (search.descend(*row.node, [&] { return row.when.text(); })) return true;
      } else if (is_observed && !row.opt_in) {
        search.observer->skip_row(row.when.failures(key));
      }
    }
    return false;
  }

  void list(Listing& listing) const override {
    for (const Row& row : rows_) {
      const bool is_tested =
          listing.route == Listing::Route::problem || (row.opt_in && listing.query.key != nullptr);
      if (is_tested && !row.when.holds(listing.query.key)) continue;
      listing.descend(*row.node, [&] { return row.when.text(); });
    }
  }

  [[nodiscard]] bool routes_by_kind() const override {
    return std::none_of(rows_.begin(), rows_.end(),
                        [](const Row& row) { return row.when.reads_sizes(); });
  }

  [[nodiscard]] std::string description() const override {
    return fmt::format("{} row{}", rows_.size(), rows_.size() == 1 ? "" : "s");
  }

  void save(Saver& out, std::vector<Member>& fields) const override {
    std::vector<Value> rows;
    for (const Row& row : rows_) {
      rows.push_back(out.arena.map({{"when", row.when.source()},
                                    {"opt_in", row.opt_in ? Value(true) : Value()},
                                    {"node", out.node(*row.node)}}));
    }
    fields.push_back({"rows", out.arena.list(rows)});
  }

 private:
  struct Row {
    Predicate when;
    NodePtr node;
    bool opt_in;  // Even a listing of all solutions passes over it unless its condition holds.
  };

  std::vector<Row> rows_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
