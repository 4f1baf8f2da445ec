#pragma once

#include <random>
#include <set>

#include <kernsel/generate/source.hpp>
#include <kernsel/tree/builder.hpp>
#include <kernsel/tree/selector.hpp>

#include "support/results.hpp"
#include "support/tool.hpp"

namespace kernsel::test {

inline const std::string strict_warnings =
    " -Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow -Wdouble-promotion"
    " -Wfloat-equal -Wcast-qual -Wundef -Wvla -Werror ";
inline const std::string strict_c = shell_quoted(C_COMPILER) + strict_warnings + "-I. ";
inline const std::string python =
    "PYTHONPATH=. " + shell_quoted(PYTHON) + " -S -B -X utf8 -W error ";

inline std::string test_file(const std::string& name) {
  return shell_quoted(KERNSEL_SOURCE_DIR "/tests/generate/" + name);
}

/// What a shell command prints in the folder. A failure ends the test.
inline std::string output_of(const TemporaryFolder& folder, const std::string& command) {
  const std::string line =
      fmt::format("cd {} && ({}) >out 2>&1", shell_quoted(folder.path()), command);
  const bool failed = std::system(line.c_str()) != 0;
  std::string output = contents_of(folder.path("out"));
  if (failed) throw std::runtime_error(command + " failed:\n" + output.substr(0, 3000));
  return output;
}

/// The measured problems, each with one field changed, and others from far outside them.
inline std::vector<AnyProblem> problems_around(const std::vector<AnyProblem>& measured,
                                               std::size_t count = 400) {
  constexpr std::int64_t far = std::int64_t{1} << 62;
  // Through a double, the last would round to another float, and get another logarithm.
  constexpr std::array<std::int64_t, 9> edges{
      0, 1, 2, -1, -4096, INT64_MAX, INT64_MIN, far, far + (far >> 8) - (far >> 24) - 1};
  std::mt19937_64 random(7);
  std::vector<AnyProblem> problems;
  while (problems.size() < count) {
    AnyProblem problem = measured[random() % measured.size()];
    for (std::size_t changes = problems.size() % 4; changes > 0; --changes) {
      const std::size_t field = random() % problem.values.size();
      const std::int64_t other = measured[random() % measured.size()].values[field];
      const auto anywhere = static_cast<std::int64_t>(random() >> (40 + random() % 24));
      const std::array<std::int64_t, 5> choices{other, other ^ 1, anywhere, anywhere * 64,
                                                edges[random() % edges.size()]};
      problem.values[field] = choices[random() % choices.size()];
    }
    problems.push_back(problem);
  }
  return problems;
}

/// What ask.c and ask.py must print. Like a dispatcher, it keeps to the bans.
inline std::string answers_of(const Selector<AnyProblem>& selector, const AnyProblem& problem) {
  const std::vector<Ban> bans = selector.bans();
  std::string answers;
  for (const std::int64_t count : {100000, 3, 1}) {
    const auto is_wanted = [&](const Solution& solution) {
      for (const Ban& ban : bans) {
        if (ban.solution == solution.name && !ban.allows(problem)) return false;
      }
      return count > 1 || solution.index % 3 == 0;
    };
    for (const Selection& each : must(selector.find_top_solutions({problem}, count, is_wanted)))
      answers.append(each.solution->name).append(" ");
    answers += "\n";
  }
  return answers;
}

/// Generates both languages, runs them on every device and problem, and compares with the library.
/// `devices` are those that the source must list. Returns how many different answers there were.
inline std::size_t expect_same_rankings(const Library<AnyProblem>& library,
                                        const std::vector<AnyProblem>& problems,
                                        const std::vector<Device>& devices = {{}},
                                        const SourceOptions& options = {}) {
  const TemporaryFolder folder;
  folder.write("selector.h", must(selector_source(library, Language::c, options)));
  folder.write("selector.py", must(selector_source(library, Language::python, options)));
  std::string questions;
  std::vector<std::string> expected;
  for (std::size_t device = 0; device < devices.size(); ++device) {
    const Selector<AnyProblem> selector(library, devices[device]);
    for (const AnyProblem& problem : problems) {
      questions += std::to_string(device);
      for (const std::int64_t value : problem.values) questions += fmt::format(" {}", value);
      questions += "\n";
      expected.push_back(answers_of(selector, problem));
    }
  }
  folder.write("questions", questions);
  const std::string build = strict_c + test_file("ask.c") + " -lm -o ask ";
  // The second lets the compiler fuse multiplies with adds, if the processor can.
  for (const std::string& command :
       {build + "-std=c99 -fsanitize=address,undefined -fno-sanitize-recover=all && ./ask",
        build + "-std=gnu99 -O2 -march=native && ./ask", python + test_file("ask.py")}) {
    const std::string output = output_of(folder, command + " <questions");
    std::size_t at = 0;
    for (std::size_t i = 0; i < expected.size() && !testing::Test::HasFailure(); ++i) {
      EXPECT_EQ(output.substr(at, expected[i].size()), expected[i])
          << command << "\ndevice " << i / problems.size() << ", "
          << library.schema().text(problems[i % problems.size()]);
      at += expected[i].size();
    }
  }
  return std::set<std::string>(expected.begin(), expected.end()).size();
}

}  // namespace kernsel::test
