#pragma once

#include <kernsel/tree/detail/cache.hpp>
#include <kernsel/tree/detail/explainer.hpp>
#include <kernsel/tree/detail/kind_plan.hpp>
#include <kernsel/tree/library.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// A library bound to a device. Its queries take keys, so they are compiled once for all problem
/// types.
KERNSEL_DETAIL_ON_USE
class BoundTree {
 public:
  BoundTree(std::shared_ptr<const Tree> library, Device bound_device, SelectOptions chosen)
      : tree(std::move(library)),
        device(std::move(bound_device)),
        options(std::move(chosen)),
        cache(options.cache_bytes),
        plans_(*tree) {
    if (!options.borrow) options.borrow = tree->facts.borrows;
    const std::string& packed_for = tree->facts.packed_for;
    const Device intended = named_device(packed_for).value_or(device);
    if (device_condition_of(intended).text() != device_condition_of(device).text()) {
      log(options.logger, Severity::warning,
          fmt::format("{} was packed for {}, so it may lack the best solutions for {}",
                      tree->facts.file, packed_for, device.name()));
    }
  }

  const std::shared_ptr<const Tree> tree;
  const Device device;
  SelectOptions options;
  Cache cache;

  [[nodiscard]] Query query(const std::uint64_t* key, const Limits& limits) const {
    return {device, options, tree->rule, key, limits};
  }

  /// Fills an empty ranking. False if that failed, with the error in the query.
  bool rank(Query& query, std::size_t count, Ranking& ranking, Observer* observer = nullptr) {
    if (count == 0) return true;
    TreeSearch search(query, count, ranking, observer);
    if (options.forced_index) {
      const Result<const Solution*> forced = solution_by_index(*tree, *options.forced_index);
      if (!forced) query.error = forced.error();
      if (forced) search.offer(**forced, {});
    } else if (const KindPlan* plan =
                   observer == nullptr && query.group.empty() ? plans_.find(query) : nullptr) {
      plan->offer(search);
    } else {
      search.descend(*tree->root, no_row);
    }
    ranking.exhausted = ranking.size() < count;
    if (search.lacks_queues != nullptr) warn_of_queues(*search.lacks_queues);
    return !query.error;
  }

  Result<Explanation> explain(Query query, std::size_t count) {
    Explanation explanation;
    Explainer<> explainer(explanation);
    if (!rank(query, count, explanation.ranking, &explainer)) return fail(*query.error);
    explainer.finish();
    return explanation;
  }

  Result<std::vector<const Solution*>> all(Query query, SearchType type) {
    std::vector<const Solution*> found;
    const auto keep = [&](Held held) {
      for (const Solution* solution : held) {
        if (passes(query, *solution, type)) found.push_back(solution);
      }
    };
    const auto route =
        type == SearchType::device_only ? Listing::Route::device : Listing::Route::kind;
    Listing listing(query, route, type != SearchType::admitted, keep);
    tree->root->list(listing);
    if (query.error) return fail(*query.error);
    sort_by_index(found);
    return found;
  }

  Result<const Solution*> reached(Query query, std::int64_t index) const {
    const Solution* found = nullptr;
    const auto look = [&](Held held) {
      for (const Solution* solution : held) found = solution->index == index ? solution : found;
    };
    Listing listing(query, Listing::Route::problem, false, look);
    tree->root->list(listing);
    if (query.error) return fail(*query.error);
    if (found != nullptr) return found;
    return fail(ErrorCode::not_found, "no solution for this problem has the index {}", index);
  }

  static Result<Selection> admit(Query query, const Solution& solution) {
    Needs needs;
    std::string reason;
    if (query.admission(solution, needs, &reason) != Refusal::none) {
      return fail(ErrorCode::no_solution, "{} {}", solution.name, reason);
    }
    return Selection{{}, &solution, needs.workspace};
  }

 private:
  bool passes(Query& query, const Solution& solution, SearchType type) {
    if (type != SearchType::admitted) {
      return query.is_for_device(solution) &&
             (type == SearchType::device_only ||
              (type == SearchType::kind_only && query.serves_kind(solution)));
    }
    Needs needs;
    const Refusal refusal = query.admission(solution, needs);
    if (refusal == Refusal::dynamic_queue) warn_of_queues(solution);
    return refusal == Refusal::none;
  }

  void warn_of_queues(const Solution& solution) {
    if (!queue_warning_.first()) return;
    log(options.logger, Severity::warning,
        fmt::format("stream-K solutions with a dynamic queue are skipped: {} {}", solution.name,
                    refusal_text(Refusal::dynamic_queue, solution.needs, {}, device)));
  }

  KindPlans<> plans_;
  Once queue_warning_;
};

/// Allocates nothing, since a caller may ask for an unserved problem again and again.
inline Failure no_solution(Refusal first_refusal) {
  static constexpr std::array<const char*, 10> messages{
      "no solution: the library has no entry for this problem and device",
      "no solution: the nearest is for another device",
      "no solution: the nearest does not apply to this problem",
      "no solution: the nearest has an excluded note or lacks a required one",
      "no solution: the nearest needs better aligned pointers",
      "no solution: the nearest needs more LDS than is allowed",
      "no solution: the nearest would pass the limits of a launch",
      "no solution: the nearest needs more workspace than is on offer",
      "no solution: the nearest needs one XCD for each of its dynamic work queues",
      "no solution: the nearest is filtered out"};
  return fail(
      Error::literal(ErrorCode::no_solution, messages[static_cast<std::size_t>(first_refusal)]));
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
