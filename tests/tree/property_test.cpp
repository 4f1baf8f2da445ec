#include <map>
#include <random>
#include <set>

#include <kernsel/tensile/read_library.hpp>

#include "helpers.hpp"

namespace kernsel::test {

class RandomTrees {
 public:
  explicit RandomTrees(unsigned seed) : random_(seed) {
    for (int i = 0; i < 12; ++i) {
      SolutionSpec& solution = solutions.emplace_back(std::to_string(i));
      multiples.push_back(1 + below(3));
      solution.when = field("rows").multiple_of(multiples.back()) && field("type") != i % 5;
      solution.needs.workspace = static_cast<std::uint64_t>(below(3));
      solution.needs.alignment = 1U << below(3);
      if (below(4) == 0) solution.needs.notes = Notes::nondeterministic;
      if (below(4) == 0) solution.needs.stream_k = StreamK::dynamic_queue;
    }
  }

  std::vector<SolutionSpec> solutions;
  std::vector<std::int64_t> multiples;

  Device device() { return testing::device("gfx942", below(2) == 0 ? 304 : 228); }

  Request<Shape> request() {
    Request<Shape> made{{1 + below(6), 1 + below(6), static_cast<Shape::Type>(below(3))}};
    made.limits.workspace = static_cast<std::uint64_t>(below(3));
    made.limits.alignment = 1U << below(3);
    made.limits.deterministic_only = below(3) == 0;
    return made;
  }

  NodeSpec node(int depth) {
    const nodes::Names sizes{"rows", "columns"};
    switch (depth == 0 ? below(5) : 5 + below(4)) {
      case 0:
        return nodes::single(name(), Origin::range);
      case 1:
        return nodes::exact(sizes, entries());
      case 2:
        return nodes::range({"rows"}, entries());
      case 3:
        return nodes::nearest(sizes, entries(), static_cast<Distance>(below(5)));
      case 4:
        return nodes::mlp(
            sizes, {{1, 1}, {2, 2}, {}, {{weight(), weight(), weight(), weight()}, {weight(), 0}}},
            {"3", "7"});
      case 5:
        return nodes::hardware({{{"gfx942", 304}, node(depth - 1)},
                                {{below(2) == 0 ? "" : "gfx90a"}, node(depth - 1)}});
      case 6:
        return nodes::problem_map({below(2) == 0 ? "type" : "rows"},
                                  {{{1}, node(depth - 1)}, {{2}, node(depth - 1)}});
      default:
        return nodes::problem_rows(
            {{field(below(2) == 0 ? "type" : "columns") >= below(3), node(depth - 1)},
             {{}, node(depth - 1)},
             {{}, nodes::pool({name()})}});
    }
  }

 private:
  std::int64_t below(unsigned bound) { return static_cast<std::int64_t>(random_() % bound); }
  float weight() { return std::normal_distribution<float>()(random_); }
  std::string name() { return std::to_string(below(12)); }

  std::vector<nodes::Entry> entries() {
    std::vector<nodes::Entry> made(static_cast<std::size_t>(below(25)));
    for (nodes::Entry& entry : made) entry = {{1 + below(6), 1 + below(6)}, name()};
    return made;
  }

  std::mt19937 random_;
};

static std::vector<std::string> answers(const Ranking& ranking) {
  std::vector<std::string> texts;
  for (const Selection& each : ranking) {
    texts.push_back(fmt::format("{} {} {} {}", each.solution->name, name_of(each.origin),
                                each.fitness, each.workspace));
  }
  return texts;
}

/// Large enough for several levels of the index, and long enough to end in one sorted pass.
TEST(LargeTables, OfferWhatAScanWould) {
  std::mt19937 random(1);
  const auto size = [&] { return static_cast<std::int64_t>(1 + random() % (2U << random() % 10)); };
  std::vector<SolutionSpec> solutions;
  for (std::uint32_t i = 0; i < 300; ++i) {
    SolutionSpec& solution = solutions.emplace_back(std::to_string(i));
    solution.needs.workspace = i;
    // More conditions than an index has classes, each shared by several solutions.
    solution.when = field("rows").multiple_of(1 + i % 3) && field("columns") != i % 31;
  }
  std::vector<nodes::Entry> points(1500);
  std::vector<nodes::Entry> boxes(1500);
  for (nodes::Entry& entry : points) entry = {{size(), size()}, std::to_string(random() % 300)};
  for (nodes::Entry& entry : boxes) {
    entry = {{size(), 3 * size(), size(), 3 * size()}, std::to_string(random() % 300)};
    entry.key[random() % 4] = -1;
  }
  for (const bool is_range : {false, true}) {
    const nodes::Names fields{"rows", "columns"};
    const Selector<Shape> selector(
        must(build_library<Shape>(solutions,
                                  is_range ? nodes::range(fields, boxes)
                                           : nodes::nearest(fields, points, Distance::manhattan))),
        any_gpu);
    for (int trial = 0; trial < 80; ++trial) {
      const Request<Shape> request{{size(), size()}, {random() % 2 == 0 ? 300 : random() % 9}};
      const std::array<std::int64_t, 2> sizes{request.problem.rows, request.problem.columns};
      std::multimap<std::int64_t, std::string> by_distance;
      for (const auto& [key, name] : is_range ? boxes : points) {
        const auto holds = [&, &ends = key](std::size_t i) {
          return sizes[i] >= ends[2 * i] && (ends[2 * i + 1] == -1 || sizes[i] <= ends[2 * i + 1]);
        };
        const int index = std::stoi(name);
        if (std::stoul(name) > request.limits.workspace || sizes[0] % (1 + index % 3) != 0 ||
            sizes[1] == index % 31 || (is_range && !(holds(0) && holds(1))))
          continue;
        by_distance.emplace(
            is_range ? 0 : std::abs(key[0] - sizes[0]) + std::abs(key[1] - sizes[1]), name);
      }
      std::vector<std::string> expected;
      std::set<std::string> listed;
      for (const auto& [distance, name] : by_distance) {
        if (listed.insert(name).second) expected.push_back(name);
      }
      ASSERT_EQ(top_names(selector, request, 1000), expected) << is_range << " " << trial;
    }
  }
}

TEST(RandomTrees, EveryWayOfAskingAgrees) {
  const TemporaryFolder folder;
  std::size_t selections = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    RandomTrees random(seed);
    const auto library = must(build_library<Shape>(random.solutions, random.node(3)));
    const Device device = random.device();
    const std::string bytes = must(library_bytes(library));
    const std::string json = must(library_json(library));
    const auto from_json = must(read_library<Shape>(folder.write("a.json", json)));
    ASSERT_EQ(must(library_json(from_json)), json);
    const std::string packed = must(library_bytes(library, device));
    const Selector<Shape> selector(library, device);
    const std::vector<Selector<Shape>> others{
        selector,
        {from_json, device},
        {must(load_library<Shape>(EmbeddedLibrary{bytes})), device},
        {must(load_library<Shape>(EmbeddedLibrary{packed})), device}};

    for (int trial = 0; trial < 30; ++trial) {
      const Request<Shape> request = random.request();
      const Ranking top = must(selector.find_top_solutions(request, 6));
      // An explanation walks the whole tree, with no cache and no plan.
      ASSERT_EQ(answers(must(selector.explain(request, 6)).ranking), answers(top));
      for (const Selector<Shape>& other : others)
        ASSERT_EQ(answers(must(other.find_top_solutions(request, 6))), answers(top));
      ASSERT_EQ(best_name(selector, request), top.empty() ? "" : top[0].solution->name);

      const std::vector<const Solution*> all = must(selector.find_all_solutions(request));
      std::set<const Solution*> distinct;
      for (const Selection& selection : top) {
        const Solution& solution = *selection.solution;
        const auto index = static_cast<std::size_t>(solution.index);
        const Needs& needs = random.solutions[index].needs;
        ASSERT_TRUE(distinct.insert(&solution).second);
        ASSERT_THAT(all, ::testing::Contains(&solution));
        ASSERT_EQ(request.problem.rows % random.multiples[index], 0);
        ASSERT_NE(static_cast<std::size_t>(request.problem.type), index % 5);
        ASSERT_TRUE(needs.workspace <= request.limits.workspace &&
                    needs.alignment <= request.limits.alignment);
        ASSERT_FALSE(request.limits.deterministic_only && needs.notes != Notes::none);
        ASSERT_FALSE(device.xcd_count == 6 && needs.stream_k != StreamK::off);
        ++selections;
      }
    }
  }
  EXPECT_GT(selections, 500U);
}

}  // namespace kernsel::test
