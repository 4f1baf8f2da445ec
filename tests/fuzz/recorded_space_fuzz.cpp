#include <cstdlib>

#include <kernsel/formats/recorded_space_csv.hpp>
#include <kernsel/search/model_search.hpp>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const auto space = kernsel::read_recorded_space(kernsel::TextSource::memory(text));
  if (!space) return 0;
  constexpr std::size_t budget = 10;
  const std::vector<std::size_t> tried = space->replay(kernsel::model_search(), budget, 1);
  if (tried.size() != std::min(budget, space->rows().size())) std::abort();
  return 0;
}
