#include "members.hpp"

namespace user {
namespace {

struct Blocks {
  int block;
  int split;
};

TEST(Api, NamedKnobsListsAndBindings) {
  const Engine<Rows, Args> named =
      engine<Rows, Args>("named")
          .knob("block", &Blocks::block, constants<8, 16>)
          .formerly("tile")
          .knob("split", &Blocks::split, {1, 2})
          .implied(2)
          .applies_if("a block fits",
                      [](const Rows& problem, const Blocks& knobs) {
                        return knobs.block <= problem.columns;
                      })
          .candidates([](const Rows&, const Device&) {
            return std::vector<Setting>{{{"block", 16}}};
          })
          .bind([](const Rows&, const Blocks& knobs) -> Result<Launcher<Rows, Args>> {
            KERNSEL_TRY(with_constant(constants<8, 16>, knobs.block,
                                      [](auto block) { static_assert(block >= 8); }));
            return Launcher<Rows, Args>(double_all);
          });
  const EngineInfo& info = named.info();
  EXPECT_EQ(info.solution_name(must(info.parse_stored("named[tile=16]"))),
            "named[block=16,split=2]");

  const AnyEngine any = named;
  const AnyProblem problem = to_any(Rows{1, 8});
  const EngineQuery query{problem, mi210};
  EXPECT_TRUE(any.lists_candidates() && any.binds());
  const Setting listed = must(any.candidates(query)).at(0);
  EXPECT_THAT(error_of(any.needs(query, listed)), mentions("a block fits"));
  EXPECT_TRUE(must(
      any.bind(query, info.default_setting(), must(any.prepare(mi210, info.default_setting())))));
}

TEST(Api, UntypedEnginesAreTunedAndDispatched) {
  const AnyLauncher::Launch launch = [](const AnyProblem& problem, AnyArgs args, AnyStream stream,
                                        Workspace) {
    double_all({problem.values[0]}, *static_cast<const Args*>(args), stream);
    return Status();
  };
  const AnyEngine any(
      AnyEngine::Parts{{"vector", {{"n"}}}, {"any"}, [&](const Device&, const Setting&) {
                         return AnyLauncher(launch);
                       }});
  const AnyMakeArgs make_args = [](const AnyProblem& problem, Scratch& scratch) {
    const auto count = static_cast<std::size_t>(problem.values[0]);
    return std::make_shared<Args>(Args{scratch.input<float>(count), scratch.output<float>(count)});
  };
  const MakeRuntime make_runtime = [] { return host_runtime(1); };
  AnyTuner tuner = must(make_tuner(must(make_runtime()), {any}, make_args));
  ResultsStore store = must(ResultsStore::in_memory());
  must(must(tuner.tune({{{4}}}, store)).status());

  AnyDispatcher dispatcher(host_runtime(1), {any});
  must(dispatcher.use(winners_library(store, tuner.scope()), Strictness::strict));
  EXPECT_EQ(dispatcher.schema().name, "vector");
  EXPECT_EQ(must(dispatcher.find_best_solution(AnyProblem{{4}})).confidence, 1);
  const float x = 3;
  float y = 0;
  const Args args{&x, &y};
  must(dispatcher(AnyProblem{{1}}, &args, nullptr));
  EXPECT_EQ(y, 6);
  EXPECT_THAT(dispatcher.bans(), IsEmpty());
  EXPECT_FALSE(dispatcher.lift_ban("other"));
  EXPECT_GE(launcher_local_rank(), 0);
}

TEST(ApiMembers, AddedToEnginesAndDispatch) {
  Members<Knob>()
      .then<bool>(&Knob::deprecated)
      .then<std::optional<KnobValue>>(&Knob::implied)
      .then<std::vector<std::string>>(&Knob::former_names);
  Members<AnyEngine::Parts>()
      .then<Schema>(&AnyEngine::Parts::schema)
      .then<EngineInfo>(&AnyEngine::Parts::info)
      .then(&AnyEngine::Parts::prepare)
      .then(&AnyEngine::Parts::needs)
      .then(&AnyEngine::Parts::candidates)
      .then(&AnyEngine::Parts::bind);
  Members<Pick>()
      .then<double>(&Pick::score)
      .then<float>(&Pick::confidence)
      .then<bool>(&Pick::extrapolated);
  Members<Miss<Rows>>()
      .then<bool>(&Miss<Rows>::during_capture)
      .then<float>(&Miss<Rows>::confidence);
  Members<DispatchOptions>()
      .then<bool>(&DispatchOptions::read_environment)
      .then<float>(&DispatchOptions::tune_below_confidence);
  Members<Policy>().then<std::vector<Ban>>(&Policy::bans);
  Members<Ban>()
      .then<std::string>(&Ban::solution)
      .then<std::uint32_t>(&Ban::engine_version)
      .then<std::string>(&Ban::cause)
      .then<std::string>(&Ban::example)
      .then<std::vector<AnyProblem>>(&Ban::failed)
      .then<std::vector<AnyProblem>>(&Ban::passed);
  EXPECT_FALSE(Ban().allows({}));
}

}  // namespace
}  // namespace user
