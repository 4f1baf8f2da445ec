#include "user.hpp"

namespace user {

using Doubler = Dispatcher<Rows, Args>;

TEST(Api, Runtimes) {
  const SharedRuntime host = host_runtime(1);
  kernsel::testing::TestRuntime counted(host, mi210);
  Runtime& runtime = counted;
  EXPECT_EQ(runtime.device().cu_count, 104U);
  EXPECT_NE(must(runtime.versions()).compiler, "");

  const OwnedStream stream = must(runtime.create_stream());
  EXPECT_EQ(HostStream(stream.get()).threads(), 1U);
  const Buffer buffer = must(runtime.allocate(4));
  char byte = 0;
  must(runtime.fill(buffer.data(), 7, buffer.size(), stream));
  must(runtime.copy(&byte, buffer.as<char>(), 1, stream));
  must(runtime.synchronize(stream));
  EXPECT_EQ(byte, 7);
  const std::unique_ptr<Timer> timer = must(runtime.create_timer());
  EXPECT_GE(must(timer->time(
                     stream, [] { return Status(); }, SampleOptions{}))
                .time_us,
            0);

  counted.set_capturing(true);
  EXPECT_TRUE(must(runtime.is_capturing(stream)));
  counted.fail_call(0);
  EXPECT_TRUE(!runtime.versions() && counted.has_failed());
  EXPECT_GT(counted.calls(), counted.allocations());

  const Buffer::Release clear = [](void* data) { *static_cast<char*>(data) = 0; };
  EXPECT_EQ(Buffer(&byte, 1, clear).size(), 1U);
  EXPECT_EQ(byte, 0);
  EXPECT_EQ(HostStream(OwnedStream(stream, nullptr)).threads(), 1U);
}

TEST(Api, Launching) {
  Dispatcher doubler(host_runtime(1), {tiled(), plain()}, with_environment({}));
  must(doubler.status());
  alignas(256) std::array<float, 32> data{1};
  const Args args{data.data(), data.data()};
  const Rows problem{1, 8};
  const Workspace workspace{&data[16], 64};
  must(doubler.prepare({problem}, nullptr));
  must(doubler(problem, args, nullptr));
  must(doubler(problem, args, nullptr, workspace));
  must(doubler(Request<Rows>{problem}, args, nullptr));
  must(doubler(Request<Rows>{problem}, args, nullptr, workspace));
  must(doubler.launch("tiled[split=2]", {problem}, args, nullptr, workspace));
  doubler.release_workspace(nullptr);
  EXPECT_EQ(data[0], 32);
  const Counters counters = doubler.counters();
  EXPECT_TRUE(counters.total() == 4 && counters[Origin::fallback] == 4);
  EXPECT_EQ(doubler.misses().at(0).request.problem.columns, 8);

  const Doubler::Tune choose = [](const Request<Rows>&, const Args&, AnyStream,
                                  std::chrono::milliseconds) -> Result<std::string> {
    return "plain";
  };
  doubler.on_miss(choose);
  must(doubler(Rows{2, 8}, args, nullptr));
  EXPECT_EQ(must(doubler.find_best_solution(Rows{2, 8})).policy, pins_policy_name);

  const Doubler::Engines& engines = doubler.engines();
  EXPECT_THAT(engines, SizeIs(2));
  EXPECT_EQ(doubler.device().name(), doubler.runtime()->device().name());
  EXPECT_FALSE(doubler.options().frozen);
  EXPECT_THAT(doubler.warnings(), IsEmpty());
}

TEST(Api, Policies) {
  Doubler doubler(mi210, {tiled(), plain()});
  const auto decider = [&] { return must(doubler.find_top_solutions({{4, 8}}, 2)).at(0).policy; };
  EXPECT_EQ(decider(), static_ordering_policy_name);

  const Library<Rows> library = must(build_library<Rows>({"plain"}, nodes::single("plain")));
  must(doubler.use(library, SelectOptions{}));
  must(doubler.use(library_as<AnyProblem>(library)));
  EXPECT_EQ(decider(), library_policy_name);
  must(doubler.use(policy<Rows>("never", [](const Rows&) { return decline("never"); })));
  must(doubler.use(policy<Rows>("own", [](const Rows&, const PolicyQuery& query) {
    EXPECT_EQ(query.schema.text(query.problem), "rows=4 columns=8 type=f32 pitch=0");
    EXPECT_TRUE(query.device.cu_count == 104 && query.limits.alignment != 0 && query.wanted > 0);
    EXPECT_TRUE(query.admits(0, query.engines[0]->default_setting()));
    return prefer({Candidate("plain", Origin::model, query.explaining ? 1 : 2)});
  })));
  must(doubler.use(library_policy("second", Selector(library, mi210))));
  EXPECT_EQ(decider(), "own");
  EXPECT_THAT(doubler.explain(Rows{4, 8}), mentions("never", "own"));
  must(doubler.pin({4, 8}, "tiled"));
  EXPECT_EQ(decider(), pins_policy_name);

  Operation operation = plain_operation(schema_of<Rows>(), to_any(Rows{4, 8}));
  operation.tensors[0].dims[0] = any_size;
  must(doubler.use(Overrides{{{operation, "plain"}}}));
  must(doubler.reload_overrides());
  EXPECT_EQ(decider(), config_policy_name);
}

TEST(Api, ListingPolicies) {
  DispatchOptions options;
  options.engine_tiers = EngineTiers{{"plain", -1}};
  options.plugins.paths = {"/no/such/plugin.so"};
  const PolicyChain chain = Doubler(mi210, {tiled(), plain()}, options).policies();
  EXPECT_EQ(chain.policies().at(chain.order().at(0)).info.name, "SelectionHeuristic::Config");
  EXPECT_THAT(chain.faults(), IsEmpty());
  EXPECT_THAT(chain.rejected_plugins(), SizeIs(1));

  const kernsel_handle handle = handle_of(chain);
  std::size_t count = 0;
  EXPECT_EQ(kernsel_get_heuristic_policy_count(&handle, &count), KERNSEL_OK);
  EXPECT_THAT(must(get_loaded_heuristic_policy_infos(chain)), SizeIs(count));
  const PolicyInfo first = must(get_loaded_heuristic_policy_infos(&handle)).at(0);
  std::array<std::size_t, 5> lengths{};
  EXPECT_EQ(kernsel_get_heuristic_policy_info(&handle, 0, nullptr, nullptr, nullptr, lengths.data(),
                                              nullptr, &lengths[1], nullptr, &lengths[2], nullptr,
                                              &lengths[3], nullptr, &lengths[4]),
            KERNSEL_OK);
  EXPECT_EQ(lengths[0], first.name.size() + 1);
  EXPECT_EQ(kernsel_id_of(first.name.c_str()), first.id);
}

TEST(Api, APluginOfAbiVersion1KeepsLoading) {
  DispatchOptions options;
  options.plugins.paths = {PLUGIN_V1};
  options.policy_order = {{"Sample::Echo"}};
  std::string log;
  options.logger = [&](Severity severity, std::string_view text) {
    if (severity == Severity::warning) log += text;
  };
  const Doubler doubler(Device{"gfx950", 256, 0x75a3, 8, 1024, 64}, {tiled(), plain()}, options);
  Limits limits{4096, 16};
  limits.deterministic_only = true;
  const std::vector<Pick> picks = must(doubler.find_top_solutions({{4, 8, 1}, limits}, 2));
  EXPECT_THAT(log, mentions("rows: rows=4 columns=8 type=1/f16 pitch=0 of tiled plain on gfx950 "
                            "256 75a3 8 1024 64 within 16 4096 1"));
  ASSERT_THAT(picks, SizeIs(2));
  EXPECT_TRUE(picks[0].solution == "plain" && picks[0].score == 2.5);
  EXPECT_EQ(picks[1].solution, "tiled[block=8,split=2,old=0]");
  EXPECT_THAT(doubler.explain(Rows{1, 8}), mentions("declined: one row"));
}

}  // namespace user
