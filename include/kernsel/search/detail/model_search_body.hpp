#pragma once

#include <kernsel/search/detail/prior_guide.hpp>
#include <kernsel/search/detail/search_model.hpp>
#include <kernsel/search/model_search.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

namespace detail {

class ModelSearch {
 public:
  explicit ModelSearch(const Search& search)
      : random_(search.seed()),
        pool_(search.space(), random_.next()),
        model_(search.space()),
        guide_(search) {}

  std::optional<Point> next(const Search& search) {
    if (std::optional<Point> point = guide_.next(search)) return point;
    if (stuck_at_ != search.evaluations().size()) {
      if (std::optional<Point> point = propose(search)) return point;
      stuck_at_ = search.evaluations().size();
    }
    // No open point is in sight, so the search sifts the combinations that remain.
    return pool_.draw(search.space());
  }

 private:
  static constexpr std::size_t opening_points = 6;
  static constexpr std::size_t sample_size = 256;
  static constexpr int max_climb = 3;
  // Asking for a clear gain draws the search away from a plateau of equals, to other hills.
  static constexpr double bold_margin = 0.2;

  std::optional<Point> propose(const Search& search) {
    const std::vector<Point> sample = pool_.sample(search, sample_size, random_);
    const bool opening = search.evaluations().size() < guide_.guided() + opening_points;
    if (opening) {
      const std::vector<Point> round = open_round_points(search, model_.axes(), 1, random_);
      if (!round.empty()) return round.front();
    }
    if ((opening || search.best() == nullptr) && !sample.empty()) return sample.front();
    if (search.best() == nullptr) return std::nullopt;

    // In turn: the best guess, a bold one among round points, and a bold one anywhere.
    model_.update(search, random_);
    const std::size_t move = moves_++ % 3;
    const double margin = move == 0 ? 0 : bold_margin;
    if (move == 1) {
      const auto round = open_round_points(search, model_.axes(), 2 * sample_size, random_);
      if (!round.empty()) return model_.choose(round, margin).point;
    }
    const SearchModel::Choice far = climb(search, sample, margin);
    const SearchModel::Choice near = climb(search, neighbourhood(search, sample.empty()), margin);
    return far.promise >= near.promise ? far.point : near.point;
  }

  // That of the best point. With nothing else in sight, that of any point that was evaluated.
  std::vector<Point> neighbourhood(const Search& search, bool any_will_do) {
    std::vector<Point> points = open_neighbours(search, search.best()->point, random_);
    const std::vector<Evaluation>& all = search.evaluations();
    while (any_will_do && points.empty() && surrounded_ < all.size()) {
      points = open_neighbours(search, all[surrounded_].point, random_);
      if (points.empty()) ++surrounded_;
    }
    return points;
  }

  // The best candidate, moved one axis at a time while that promises more.
  SearchModel::Choice climb(const Search& search, const std::vector<Point>& candidates,
                            double margin) {
    SearchModel::Choice best = model_.choose(candidates, margin);
    for (int step = 0; step < max_climb && best.point; ++step) {
      SearchModel::Choice moved =
          model_.choose(open_neighbours(search, *best.point, random_), margin);
      if (moved.promise <= best.promise) break;
      best = std::move(moved);
    }
    return best;
  }

  SearchRandom random_;
  CandidatePool pool_;
  SearchModel model_;
  PriorGuide guide_;
  std::size_t moves_ = 0;
  std::size_t surrounded_ = 0;  // So many of the first evaluations have no open neighbour.
  std::optional<std::size_t> stuck_at_;
};

}  // namespace detail

KERNSEL_DETAIL_INLINE Strategy model_search() {
  return [state = std::optional<detail::ModelSearch>()](const Search& search) mutable {
    if (!state) state.emplace(search);
    return state->next(search);
  };
}

KERNSEL_DETAIL_END_NAMESPACE
