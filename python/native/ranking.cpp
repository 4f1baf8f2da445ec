#include <kernsel/dispatch/dispatcher.hpp>
#include <kernsel/learn/learn.hpp>

#include "listed_engine.hpp"

namespace kernsel::python {
namespace {

/// An engine's results in one store, on one device.
struct EngineResults {
  const ListedEngine* listed;
  ResultsStore store;
  ResultsScope scope;

  Positions winner(const Values& problem) const {
    Positions positions;
    if (const auto won = without_gil([&] { return store.winner(scope, {problem}); }))
      listed->append_position(won->solution, positions);
    return positions;
  }

  Positions similar_winners(const Values& problem, std::size_t count) const {
    Positions positions;
    for (const Winner& each :
         without_gil([&] { return store.similar_winners(scope, {problem}, count); }))
      listed->append_position(each.measurement.solution, positions);
    return positions;
  }

  Positions banned() const {
    Positions positions;
    for (const Ban& ban : without_gil([&] { return store.bans(scope); }))
      listed->append_position(ban.solution, positions);
    return positions;
  }

  BoundLibrary learn(std::size_t threads) const {
    LearnOptions options;
    options.threads = threads;
    return BoundLibrary(without_gil([&]() -> Result<Library<AnyProblem>> {
      KERNSEL_ASSIGN(const TimingTable table, store.timing_table(scope));
      return kernsel::learn(table, options);
    }));
  }
};

/// Ranks an engine's solutions by a library, which must have been made for it and the device.
class Ranker {
 public:
  Ranker(const ListedEngine& listed, const DeviceFacts& device, const BoundLibrary& bound)
      : listed_(listed), dispatcher_(device_of(device), {AnyEngine(parts_of(listed))}, options()) {
    const auto* const library = std::get_if<Library<AnyProblem>>(&bound.library);
    if (library == nullptr) raise({ErrorCode::invalid_value, "the library is one of GEMMs"});
    value_of(dispatcher_.use(*library, Strictness::strict));
  }

  /// Positions, and the confidence in each.
  std::pair<Positions, std::vector<float>> rank(const Values& problem, std::size_t count) const {
    std::pair<Positions, std::vector<float>> ranking;
    for (const Pick& pick :
         dispatcher_.find_top_solutions({{problem}}, count).value_or(std::vector<Pick>())) {
      if (pick.policy != library_policy_name) continue;
      listed_.append_position(pick.solution, ranking.first);
      ranking.second.resize(ranking.first.size(), pick.confidence);
    }
    return ranking;
  }

  Positions banned() const {
    Positions positions;
    for (const Ban& ban : dispatcher_.bans()) listed_.append_position(ban.solution, positions);
    return positions;
  }

 private:
  /// The variables that name engines and policies are meant for other dispatchers.
  static DispatchOptions options() {
    DispatchOptions result;
    result.read_environment = false;
    result.cache_bytes = 0;
    return result;
  }

  const ListedEngine& listed_;
  AnyDispatcher dispatcher_;
};

}  // namespace

void bind_ranking(nb::module_& module) {
  nb::class_<EngineResults>(module, "EngineResults")
      .def(
          "__init__",
          [](EngineResults* room, const ListedEngine& listed, const DeviceFacts& device,
             const ResultsStore& store) {
            new (room) EngineResults{&listed, store, listed.scope(device_of(device))};
          },
          nb::keep_alive<1, 2>())
      .def("winner", &EngineResults::winner)
      .def("similar_winners", &EngineResults::similar_winners)
      .def("banned", &EngineResults::banned)
      .def("learn", &EngineResults::learn);

  nb::class_<Ranker>(module, "Ranker")
      .def(nb::init<const ListedEngine&, const DeviceFacts&, const BoundLibrary&>(),
           nb::keep_alive<1, 2>())
      .def("rank", &Ranker::rank)
      .def("banned", &Ranker::banned);
}

}  // namespace kernsel::python
