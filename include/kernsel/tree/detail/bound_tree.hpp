#pragma once

#include <kernsel/core/named_device.hpp>
#include <kernsel/tree/detail/cores.hpp>
#include <kernsel/tree/detail/explainer.hpp>
#include <kernsel/tree/detail/kind_plan.hpp>
#include <kernsel/tree/detail/nodes/bans.hpp>
#include <kernsel/tree/detail/walk_parts.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// A library bound to a device. Its queries take keys, so they are compiled once for all problem
/// types.
class BoundTree final : public SelectorCore {
 public:
  BoundTree(SharedLibrary owner, const Tree& bound, Device bound_device, SelectOptions chosen)
      : SelectorCore(std::move(owner), std::move(bound_device), chosen.cache_bytes),
        tree_(bound),
        options_(std::move(chosen)),
        plans_(bound) {
    if (!options_.borrow) options_.borrow = tree_.facts.borrows;
    const std::string& packed_for = tree_.facts.packed_for;
    const Device intended = named_device(packed_for).value_or(device);
    if (intended.cu_count != device.cu_count || !is_same_model(intended, device)) {
      log(options_.logger, Severity::warning,
          fmt::format("{} was packed for {}, so it may lack the best solutions for {}",
                      tree_.facts.file, packed_for, device.name()));
    }
  }

  Status rank(const KeyedRequest& request, std::size_t count, Ranking& ranking) override {
    BoundQuery query(*this, request);
    if (!search(query, count, ranking)) return fail(*query.error);
    return {};
  }

  Result<Explanation> explain(const KeyedRequest& request, std::size_t count) override {
    BoundQuery query(*this, request);
    Explanation explanation;
    Explainer explainer(explanation);
    if (!search(query, count, explanation.ranking, &explainer)) return fail(*query.error);
    explainer.finish(query.declined);
    return explanation;
  }

  Result<std::vector<const Solution*>> all(const KeyedRequest& request, SearchType type) override {
    BoundQuery query(*this, request);
    std::vector<const Solution*> found;
    const auto keep = [&](Held held) {
      for (const Solution* solution : held) {
        if (passes(query, *solution, type)) found.push_back(solution);
      }
    };
    const auto route =
        type == SearchType::device_only ? Listing::Route::device : Listing::Route::kind;
    Listing listing(query, route, type != SearchType::admitted, keep);
    tree_.root->list(listing);
    if (query.error) return fail(*query.error);
    sort_by_index(found);
    return found;
  }

  Result<const Solution*> reached(const KeyedRequest& request, std::int64_t index) override {
    BoundQuery query(*this, request);
    const Solution* found = nullptr;
    const auto look = [&](Held held) {
      for (const Solution* solution : held) found = solution->index == index ? solution : found;
    };
    Listing listing(query, Listing::Route::problem, false, look);
    tree_.root->list(listing);
    if (query.error) return fail(*query.error);
    if (found != nullptr) return found;
    return fail(ErrorCode::not_found, "no solution for this problem has the index {}", index);
  }

  Result<Selection> admit(const KeyedRequest& request, const Solution& solution) override {
    BoundQuery query(*this, request);
    Findings needs;
    std::string reason;
    if (query.admission(solution, needs, &reason) != Refusal::none) {
      return fail(ErrorCode::no_solution, "{} {}", solution.name, reason);
    }
    return unranked(solution, needs);
  }

  std::vector<Ban> bans() override {
    return bans_for(tree_, Query(device, options_, tree_.admission, nullptr, {}));
  }

 private:
  class BoundQuery : public Query {
   public:
    BoundQuery(const BoundTree& bound, const KeyedRequest& request)
        : Query(bound.device, bound.options_, bound.tree_.admission, request.key, request.limits) {
      group = request.group;
      filter = request.filter;
      bound.tree_.root->restate(*this, restated_key_.data());
    }

   private:
    std::array<std::uint64_t, Schema::max_fields> restated_key_;
  };

  /// Fills an empty ranking. False if that failed, with the error in the query.
  [[gnu::always_inline]] bool search(Query& query, std::size_t count, Ranking& ranking,
                                     Observer* observer = nullptr) {
    ranking.exhausted = count != 0;
    if (count == 0 || (query.declined != nullptr && !options_.forced_index)) return true;
    TreeSearch found(query, count, ranking, observer);
    if (options_.forced_index) {
      const Result<const Solution*> forced = solution_by_index(tree_, *options_.forced_index);
      if (!forced) query.error = forced.error();
      if (forced) found.offer(**forced, {});
    } else if (const KindPlan* plan =
                   observer == nullptr && query.group.empty() ? plans_.find(query) : nullptr) {
      plan->offer(found);
    } else {
      found.descend(*tree_.root, no_row);
    }
    ranking.exhausted = ranking.size() < count;
    if (found.lacks_queues != nullptr) warn_of_queues(*found.lacks_queues);
    return !query.error;
  }

  bool passes(Query& query, const Solution& solution, SearchType type) {
    if (type != SearchType::admitted) {
      return query.is_for_device(solution) &&
             (type == SearchType::device_only ||
              (type == SearchType::kind_only && query.serves_kind(solution)));
    }
    Findings needs;
    const Refusal refusal = query.admission(solution, needs);
    if (refusal == Refusal::dynamic_queue) warn_of_queues(solution);
    return refusal == Refusal::none;
  }

  void warn_of_queues(const Solution& solution) {
    if (!queue_warning_.first()) return;
    log(options_.logger, Severity::warning,
        fmt::format("stream-K solutions with a dynamic queue are skipped: {} {}", solution.name,
                    refusal_text(Refusal::dynamic_queue, solution.needs, {}, device)));
  }

  const Tree& tree_;
  SelectOptions options_;
  KindPlans plans_;
  Once queue_warning_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
