#pragma once

#include <unordered_set>

#include <kernsel/tree/detail/query.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

class Listing;
class Saver;
class TreeSearch;

/// Solutions of one part, in ascending index, each once.
using Held = Span<const Solution*>;

/// A node offers candidates in order and lists what it holds. Every query is built on those two.
class Node {
 public:
  Node() = default;
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  virtual ~Node() = default;

  /// Stops and returns true as soon as the search is done.
  virtual bool offer(TreeSearch& search) const = 0;
  virtual void list(Listing& listing) const = 0;

  /// True if all it does is ask its children in turn, chosen by device and kind alone.
  [[nodiscard]] virtual bool routes_by_kind() const { return false; }

  /// A root may change a query before anything else sees it. `key` has room for a changed key.
  virtual void restate(Query& /*query*/, std::uint64_t* /*key*/) const {}

  [[nodiscard]] virtual std::string description() const = 0;
  /// Adds the fields that its constructor loads, except `type`.
  virtual void save(Saver& out, std::vector<Member>& fields) const = 0;

  std::string_view type;  ///< Set by the loader, like `file`.
  std::string_view file;
};

using NodePtr = std::unique_ptr<const Node>;

/// Watches a search, to explain it.
class Observer {
 public:
  Observer() = default;
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  virtual ~Observer() = default;

  virtual void enter(const Node& node, std::string row) = 0;
  virtual void leave() = 0;
  virtual void remark(const std::string& text) = 0;
  virtual void skip_row(std::vector<std::string> unmet) = 0;
  virtual void refuse(const Solution& solution, Refusal refusal, std::string reason) = 0;
  virtual void accept(const Selection& selection) = 0;
};

/// Collects the first admitted offers.
class TreeSearch {
 public:
  TreeSearch(Query& asked, std::size_t count, Ranking& result, Observer* watching = nullptr)
      : query(asked), observer(watching), count_(count), ranking_(result) {}

  Query& query;
  Observer* const observer;
  const Solution* lacks_queues = nullptr;  ///< The last that the dynamic-queue rule refused.

  [[nodiscard]] const std::uint64_t* key() const { return query.key; }
  [[nodiscard]] std::size_t found() const { return ranking_.size(); }
  [[nodiscard]] std::size_t missing() const { return count_ - found(); }

  /// What hipBLASLt, which keeps repeats in its list, would still ask a node for.
  [[nodiscard]] std::size_t missing_with_repeats() const {
    return missing() > repeats_ ? missing() - repeats_ : 1;
  }

  [[nodiscard]] bool has(const Solution& solution) const {
    if (listed_) return listed_->count(&solution) != 0;
    bool found = false;
    for (const Selection& listed : ranking_) found |= listed.solution == &solution;
    return found;
  }

  /// Tables hold the times of static scheduling, so a dynamic request passes over exact ones.
  [[nodiscard]] bool passes_over(Origin origin) const {
    if (origin == Origin::exact || origin == Origin::range) {
      return query.options.models_only || schedules_dynamically(query.limits);
    }
    return origin == Origin::nearest && query.options.models_only;
  }

  /// `row` is called only for an explanation, to name the way to the child.
  template <class RowText>
  [[gnu::always_inline]] bool descend(const Node& child, const RowText& row) {
    return observer == nullptr ? child.offer(*this) : descend_observed(child, row);
  }

  bool admits(const Solution& solution) { return &solution == admitted_ || test(solution); }

  [[nodiscard]] Refusal last_refusal() const { return last_refusal_; }

  /// Returns true when the search is done.
  [[gnu::always_inline]] bool offer(const Solution& solution, Evidence evidence) {
    if (passes_over(evidence.origin) || !admits(solution)) return false;
    admitted_ = nullptr;
    if (query.in_borrowed_row) {
      evidence.origin = Origin::borrowed;
      evidence.confidence /= 2;
    }
    evidence.estimated |= admitted_estimated_;
    return accept({evidence, &solution, admitted_workspace_});
  }

  /// Adds a selection that has passed admission.
  [[gnu::always_inline]] bool accept(const Selection& selection) {
    if (has(*selection.solution)) {
      ++repeats_;
      return false;
    }
    ranking_.push_back(selection);
    if (found() > longest_scanned) index_listed();
    if (observer != nullptr) observer->accept(selection);
    return missing() == 0;
  }

 private:
  static constexpr std::size_t longest_scanned = 32;

  [[gnu::noinline]] void index_listed() {
    if (!listed_) listed_ = std::make_unique<std::unordered_set<const Solution*>>();
    while (listed_->size() < found()) listed_->insert(ranking_[listed_->size()].solution);
  }

  [[gnu::noinline]] bool descend_observed(const Node& child, FunctionRef<std::string()> row) {
    observer->enter(child, row());
    const bool done = child.offer(*this);
    observer->leave();
    return done;
  }

  bool test(const Solution& solution) {
    Findings needs;
    const Refusal refusal = query.admission(solution, needs);
    if (refusal != Refusal::none) {
      note_refusal(solution, refusal);
      return false;
    }
    admitted_ = &solution;
    admitted_workspace_ = needs.workspace;
    admitted_estimated_ = needs.estimated;
    return true;
  }

  void note_refusal(const Solution& solution, Refusal refusal) {
    last_refusal_ = refusal;
    if (ranking_.first_refusal == Refusal::none) ranking_.first_refusal = refusal;
    if (refusal == Refusal::dynamic_queue) lacks_queues = &solution;
    if (observer != nullptr) report_refusal(solution, refusal);
  }

  [[gnu::noinline]] void report_refusal(const Solution& solution, Refusal refusal) {
    Findings needs;
    std::string reason;
    query.admission(solution, needs, &reason);
    observer->refuse(solution, refusal, std::move(reason));
  }

  std::size_t count_;
  Ranking& ranking_;
  std::size_t repeats_ = 0;
  const Solution* admitted_ = nullptr;
  std::uint64_t admitted_workspace_ = 0;
  bool admitted_estimated_ = false;
  Refusal last_refusal_ = Refusal::none;
  std::unique_ptr<std::unordered_set<const Solution*>> listed_;  // Once the ranking is long.
};

inline constexpr auto no_row = [] { return std::string(); };

/// Walks the tree for what it holds.
class Listing {
 public:
  /// Which branches a listing follows.
  enum class Route : std::uint8_t {
    everywhere,
    device,   ///< Matching hardware rows.
    kind,     ///< And only the problem's own branch of a problem map.
    problem,  ///< And only matching problem rows.
  };

  using Hold = FunctionRef<void(Held)>;
  using Enter = FunctionRef<void(const Node& child, const std::string& row)>;

  Listing(Query& asked, Route followed, bool lists_pools, Hold on_held)
      : query(asked), route(followed), with_pools(lists_pools), hold(on_held) {}

  Query& query;
  const Route route;
  const bool with_pools;
  const Hold hold;
  Enter enter;             ///< If set, it takes the place of listing the child.
  bool names_rows = true;  ///< If not, `enter` gets no text, which is most of what a row costs.

  template <class RowText>
  void descend(const Node& child, const RowText& row) {
    if (query.error) return;
    if (enter) {
      enter(child, names_rows ? row() : std::string());
    } else {
      child.list(*this);
    }
  }
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
