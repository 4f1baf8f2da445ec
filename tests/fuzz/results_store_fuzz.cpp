#include <unistd.h>

#include <kernsel/results/detail/results_text.hpp>
#include <kernsel/results/results_store.hpp>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace kernsel;
  // A damaged file seldom gets as far as our own two text forms, so they also get the bytes.
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const std::size_t line_end = std::min(bytes.find('\n'), size);
  if (const auto schema = detail::schema_from_text("fuzz", bytes.substr(0, line_end))) {
    const detail::ProblemText spelling(*schema);
    const std::string_view text = bytes.substr(std::min(line_end + 1, size));
    if (const auto problem = spelling.problem(text); problem && spelling.text(*problem) != text) {
      std::abort();
    }
  }

  const std::string path = fmt::format("{}/kernsel-fuzz-{}.db", P_tmpdir, getpid());
  std::FILE* const file = std::fopen(path.c_str(), "wb");
  if (file == nullptr) std::abort();
  std::fwrite(data, 1, size, file);
  std::fclose(file);
  if (const auto store = ResultsStore::open(path, {true, false})) {
    for (const ResultsScope& scope : store->scopes().value_or(std::vector<ResultsScope>())) {
      static_cast<void>(store->timing_table(scope));
      const AnyProblem problem{std::vector<std::int64_t>(scope.schema.fields.size())};
      static_cast<void>(store->similar_winners(scope, problem, 2));
    }
    static_cast<void>(ResultsStore::in_memory()->merge(*store));
  }
  for (const char* suffix : {"", "-wal"}) std::remove((path + suffix).c_str());
  return 0;
}
