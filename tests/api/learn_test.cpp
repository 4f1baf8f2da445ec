#include "user.hpp"

namespace user {

/// "few" wins below 40 rows, and "many" above.
inline TimingTable crossing_times() {
  TimingTable table{schema_of<Rows>(), mi210, {}, {}, {"few", "many"}};
  for (std::uint32_t i = 0; i < 10; ++i) {
    const std::int64_t rows = 4 + 8 * i;
    table.problems.push_back(to_any(Rows{rows}));
    table.entries.push_back({i, 0, 60 + static_cast<double>(rows)});
    table.entries.push_back({i, 1, 100});
  }
  return table;
}

TEST(Api, Learning) {
  const TimingTable table = crossing_times();
  const LearnOptions options{2, Model::nearest, {}, 1, 1};
  const Selector selector(must(learn<Rows>(table, options)), mi210);
  EXPECT_EQ(kernsel::testing::best_name(selector, {{70}}), "many");

  const Learned<AnyProblem> learned = must(learn_and_report(std::vector{table}, options));
  EXPECT_THAT(learned.reports.at(0).text(), mentions(std::string(name_of(Model::nearest))));
  EXPECT_EQ(must(evaluate(learned.library, table, table)).learned.worst, 1);
  EXPECT_THAT(must(evaluate(table, options, {"rows"})).text(), mentions("10 held-out"));
  EXPECT_FALSE(learn(must(ResultsStore::in_memory())));

  EXPECT_EQ(must(pruning_curve(table, 2)).back().quality.worst, 1);
  EXPECT_THAT(must(find_suspects(table)), IsEmpty());
  EXPECT_THAT(must(propose_problems(table, 1, {to_any(Rows{500})})), SizeIs(1));
  EXPECT_DOUBLE_EQ(quality_of({1, 0.25}).geometric_mean, 0.5);
}

}  // namespace user
