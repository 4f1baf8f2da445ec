#include <kernsel/learn/evaluate.hpp>
#include <kernsel/tree/library_file.hpp>

#include "training.hpp"

namespace kernsel::tool {
namespace {

struct EvaluateArguments {
  Training training;
  std::vector<std::string> hold_out;
  std::string test;
  std::string library;

  Status run() const {
    if (test.empty() ? !library.empty() : !hold_out.empty()) {
      return fail(ErrorCode::invalid_value, "--library needs --test, and --hold-out excludes it");
    }
    KERNSEL_ASSIGN(const LearnOptions options, training.options());
    KERNSEL_ASSIGN(const TimingTable table, training.one_table("evaluate"));
    KERNSEL_ASSIGN(const HeldOutQuality quality,
                   test.empty() ? cross_validate(table, options) : on_test_table(table, options));
    fmt::print("{}", quality.text());
    return {};
  }

 private:
  Result<HeldOutQuality> cross_validate(const TimingTable& table,
                                        const LearnOptions& options) const {
    // Columns are matched as --kind matches them.
    std::vector<std::string> fields = hold_out;
    const std::vector<std::string> names = table.schema.names();
    for (std::string& field : fields) {
      if (const auto position = detail::find_column(names, field)) field = names[*position];
    }
    Result<HeldOutQuality> quality = evaluate(table, options, fields);
    return quality ? quality : training.failure(quality.error());
  }

  Result<HeldOutQuality> on_test_table(const TimingTable& table,
                                       const LearnOptions& options) const {
    KERNSEL_ASSIGN(TimingTable held_out, training.files.read(test, table.schema));
    held_out.device = table.device;
    const auto judged = library.empty() ? learn(table, options) : load_library<AnyProblem>(library);
    if (!judged) return library.empty() ? training.failure(judged.error()) : fail(judged.error());
    return evaluate(*judged, table, held_out);
  }
};

}  // namespace

Command evaluate_command() {
  const auto given = std::make_shared<EvaluateArguments>();
  Command command{"evaluate", "Measure how well learning picks for problems that it has not seen",
                  timings_help() +
                      "The folds are the table's own, or else five drawn from the seed.\n"
                      "\nExamples:\n"
                      "  kernsel evaluate timings.csv --kind trans_a,trans_b --keep 8\n"
                      "  kernsel evaluate timings.csv --kind trans_a,trans_b --hold-out m,n\n"
                      "  kernsel evaluate timings.csv --test other.csv --library gemm.kernsel",
                  given->training.arguments(), [given] { return given->run(); }};
  command.arguments.insert(
      command.arguments.end(),
      {{"--hold-out", &given->hold_out, "Keep problems that agree in these fields in one fold"},
       {"--test", &given->test, "Learn from all of TIMINGS, and score on this timing table"},
       {"--library", &given->library, "With --test: score this library, learned from TIMINGS"}});
  return command;
}

}  // namespace kernsel::tool
