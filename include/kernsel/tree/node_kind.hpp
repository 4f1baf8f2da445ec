#pragma once

#include <kernsel/tree/detail/loader.hpp>
#include <kernsel/tree/detail/saver.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// What a user's own node offers its solutions to.
class Offers {
 public:
  Offers(detail::TreeSearch& search, Span<const Solution*> solutions, Span<std::int64_t> parameters)
      : search_(search), solutions_(solutions), parameters_(parameters) {}

  [[nodiscard]] Span<const Solution*> solutions() const { return solutions_; }
  [[nodiscard]] Span<std::int64_t> parameters() const { return parameters_; }
  [[nodiscard]] const Device& device() const { return search_.query.device; }

  /// True once the query has all that it wants. Offers after that are ignored.
  [[nodiscard]] bool done() const { return done_; }

  /// Offers `solutions()[position]`, which is taken if it passes admission.
  void offer(std::size_t position, const Evidence& evidence = {0, 0, Origin::model}) {
    if (done_ || position >= solutions_.size()) return;
    done_ = search_.offer(*solutions_[position], evidence);
  }

 private:
  detail::TreeSearch& search_;
  Span<const Solution*> solutions_;
  Span<std::int64_t> parameters_;
  bool done_ = false;
};

/// A user's own kind of node: a name, and a function that offers the node's solutions best first.
/// The function may run on several threads at once, and must depend on its arguments alone, since
/// answers are cached. A file stores a node's solutions and parameters; the program that loads it
/// supplies the kind again.
template <class Problem>
struct NodeKind {
  std::string type;
  std::function<void(const Problem&, Offers&)> offer;
};

namespace detail {

template <class Problem>
class UserNode : public Node {
 public:
  UserNode(Loader& in, Value node, NodeKind<Problem> kind)
      : kind_(std::move(kind)),
        solutions_(in.solutions(node, "solutions")),
        held_(held_among(solutions_)),
        parameters_(in.array<std::int64_t>(node, "parameters")),
        field_count_(in.tree.problem_type.schema.fields.size()) {}

  bool offer(TreeSearch& search) const override {
    Offers offers(search, solutions_, parameters_);
    if constexpr (std::is_same_v<Problem, AnyProblem>) {
      kind_.offer({{search.key(), search.key() + field_count_}}, offers);
    } else {
      kind_.offer(problem_in<Problem>(search.key()), offers);
    }
    return offers.done();
  }

  void list(Listing& listing) const override { listing.hold(held_); }
  [[nodiscard]] std::string description() const override {
    return fmt::format("{} solutions", held_.size());
  }
  void save(Saver& out, std::vector<Member>& fields) const override {
    fields.push_back({"solutions", out.solutions(solutions_)});
    fields.push_back({"parameters", out.integers(parameters_)});
  }

 private:
  NodeKind<Problem> kind_;
  std::vector<const Solution*> solutions_;
  std::vector<const Solution*> held_;
  Span<std::int64_t> parameters_;
  std::size_t field_count_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
