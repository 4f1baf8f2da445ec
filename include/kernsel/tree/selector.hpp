#pragma once

#include <kernsel/tree/library.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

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

/// A request whose bytes are its key. A hit reads them where they lie, with no copy.
template <class Problem>
struct KeyInPlace {
  const Request<Problem>& request;

  [[nodiscard]] const void* data() const { return &request; }
  [[nodiscard]] static constexpr std::size_t size() { return sizeof(Request<Problem>) / 8; }
};

}  // namespace detail

/// A library bound to a device, with a cache of its answers. Any number of threads may ask at once,
/// and copies share the cache. A repeated query takes no lock and allocates nothing.
template <class Problem>
class Selector {
 public:
  Selector(const Library<Problem>& library, Device device, SelectOptions options = {})
      : bound_(library.tree()->bind(std::move(device), std::move(options))) {}

  [[nodiscard]] Library<Problem> library() const { return Library<Problem>(bound_->library); }
  [[nodiscard]] const Device& device() const { return bound_->device; }

  /// Fails with `ErrorCode::no_solution` if nothing is admitted; `explain` then has the details.
  Result<Selection> find_best_solution(const Request<Problem>& request) const {
    std::uint64_t hash = 0;
    Selection best;
    if (const auto hit = find_cached(request, 1, hash, &best, 1); hit.found) {
      if (hit.count == 1) return best;
      return detail::no_solution(static_cast<Refusal>(hit.flags));
    }
    Ranking ranking;
    KERNSEL_TRY(rank_and_cache(request, 1, hash, ranking));
    if (ranking.empty()) return detail::no_solution(ranking.first_refusal);
    return ranking.front();
  }

  /// Up to `count` solutions, best first. An empty list is no failure.
  Result<Ranking> find_top_solutions(const Request<Problem>& request, std::int64_t count) const {
    Result<Ranking> result;
    if (count <= 0) return result;
    Ranking& ranking = *result;
    const auto wanted = static_cast<std::uint32_t>(std::min<std::int64_t>(count, 0xFFFFFFFF));
    std::uint64_t hash = 0;
    const auto hit = find_cached(request, wanted, hash, ranking.data(), ranking.capacity());
    if (hit.found) {
      ranking.resize(hit.count);
      ranking.exhausted = hit.count < wanted;
      ranking.first_refusal = static_cast<Refusal>(hit.flags);
    } else if (const Status ranked = rank_and_cache(request, wanted, hash, ranking); !ranked) {
      result = fail(ranked.error());
    }
    return result;
  }

  /// As above, among the solutions that `filter` lets through. Not cached.
  Result<Ranking> find_top_solutions(const Request<Problem>& request, std::int64_t count,
                                     SolutionFilter filter) const {
    return ask(request, [&](detail::KeyedRequest& query) {
      query.filter = filter;
      return rank(query, count);
    });
  }

  /// Every solution that the library holds for the device and that passes, in ascending index.
  Result<std::vector<const Solution*>> find_all_solutions(
      const Request<Problem>& request, SearchType type = SearchType::admitted) const {
    return ask(request, [&](detail::KeyedRequest& query) { return bound_->all(query, type); });
  }

  // The grouped forms route by the first problem, and admit a solution if it serves every one, with
  // the sum of their workspaces.

  Result<Selection> find_best_solution(const std::vector<Problem>& group,
                                       const Limits& limits) const {
    KERNSEL_ASSIGN(const Ranking ranking, find_top_solutions(group, limits, 1));
    if (ranking.empty()) return detail::no_solution(ranking.first_refusal);
    return ranking.front();
  }

  Result<Ranking> find_top_solutions(const std::vector<Problem>& group, const Limits& limits,
                                     std::int64_t count) const {
    return ask_group(group, limits,
                     [&](detail::KeyedRequest& query) { return rank(query, count); });
  }

  Result<std::vector<const Solution*>> find_all_solutions(
      const std::vector<Problem>& group, const Limits& limits,
      SearchType type = SearchType::admitted) const {
    return ask_group(group, limits,
                     [&](detail::KeyedRequest& query) { return bound_->all(query, type); });
  }

  /// The solution with this index, if the rows for the problem lead to it. It is not admitted.
  Result<const Solution*> solution_by_index(const Problem& problem, std::int64_t index) const {
    return ask({problem},
               [&](detail::KeyedRequest& query) { return bound_->reached(query, index); });
  }

  /// Puts one of this library's solutions through admission. The error says why it is refused.
  Result<Selection> admit(const Solution& solution, const Request<Problem>& request) const {
    return ask(request,
               [&](detail::KeyedRequest& query) { return bound_->admit(query, solution); });
  }

  /// Why these `count` solutions, and why not the others. Never cached.
  Result<Explanation> explain(const Request<Problem>& request, std::size_t count = 1,
                              SolutionFilter filter = {}) const {
    return ask(request, [&](detail::KeyedRequest& query) {
      query.filter = filter;
      return bound_->explain(query, count);
    });
  }

  /// The solutions that failed a check when the library was measured on this device.
  [[nodiscard]] std::vector<Ban> bans() const { return bound_->bans(); }

 private:
  Status check(const Problem& problem) const {
    if constexpr (std::is_same_v<Problem, AnyProblem>) {
      const std::size_t fields = bound_->library->schema().fields.size();
      if (problem.values.size() != fields) {
        return fail(ErrorCode::invalid_value,
                    "the problem has {} values, and the library's have {}", problem.values.size(),
                    fields);
      }
    }
    return {};
  }

  template <class Question>
  std::invoke_result_t<Question, detail::KeyedRequest&> ask(const Request<Problem>& request,
                                                            const Question& question) const {
    KERNSEL_TRY(check(request.problem));
    const auto key = detail::make_key(detail::completed(request.problem), request.limits);
    detail::KeyedRequest query{key.data(), request.limits};
    return question(query);
  }

  template <class Question>
  std::invoke_result_t<Question, detail::KeyedRequest&> ask_group(const std::vector<Problem>& group,
                                                                  const Limits& limits,
                                                                  const Question& question) const {
    if (group.empty()) return fail(ErrorCode::invalid_value, "the group has no problems");
    std::vector<decltype(detail::make_key(group[0], limits))> keys;
    std::vector<const std::uint64_t*> members;
    keys.reserve(group.size());
    for (const Problem& problem : group) {
      KERNSEL_TRY(check(problem));
      members.push_back(
          keys.emplace_back(detail::make_key(detail::completed(problem), limits)).data());
    }
    detail::KeyedRequest query{members[0], limits, members};
    return question(query);
  }

  Result<Ranking> rank(detail::KeyedRequest& query, std::int64_t count) const {
    Ranking ranking;
    KERNSEL_TRY(
        bound_->rank(query, static_cast<std::size_t>(std::max<std::int64_t>(count, 0)), ranking));
    return ranking;
  }

  [[gnu::always_inline]] detail::Cache::Hit find_cached(const Request<Problem>& request,
                                                        std::uint32_t count, std::uint64_t& hash,
                                                        Selection* found,
                                                        std::size_t capacity) const {
    const detail::Cache& cache = bound_->cache;
    if constexpr (!std::is_same_v<Problem, AnyProblem>) {
      constexpr std::make_index_sequence<detail::key_layout<Problem>.field_count> fields;
      if (sizeof request == sizeof(Problem) + sizeof(Limits) &&
          detail::lies_as_key(request.problem, fields)) {
        const detail::KeyInPlace<Problem> key{request};
        hash = detail::Cache::hash(key, count);
        return cache.find(hash, key, count, found, capacity);
      }
    }
    const auto key = detail::make_key(request.problem, request.limits);
    hash = detail::Cache::hash(key, count);
    return cache.find(hash, key, count, found, capacity);
  }

  [[gnu::noinline]] Status rank_and_cache(const Request<Problem>& request, std::uint32_t count,
                                          std::uint64_t hash, Ranking& ranking) const {
    KERNSEL_TRY(check(request.problem));
    const auto key = detail::make_key(request.problem, request.limits);
    const std::size_t longest_cached = ranking.capacity();
    const auto rank_key = [&](const auto& whole) {
      return bound_->rank({whole.data(), request.limits}, count, ranking);
    };
    KERNSEL_TRY(
        detail::is_complete(request.problem)
            ? rank_key(key)
            : rank_key(detail::make_key(detail::completed(request.problem), request.limits)));
    if (ranking.size() <= longest_cached) {
      bound_->cache.insert(hash, key, count, Span<Selection>(ranking),
                           static_cast<detail::Cache::Flags>(ranking.first_refusal));
    }
    return {};
  }

  std::shared_ptr<detail::SelectorCore> bound_;
};

KERNSEL_DETAIL_END_NAMESPACE
