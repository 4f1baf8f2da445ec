#include <cstdlib>

#include <kernsel/formats/timing_table_csv.hpp>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace kernsel;
  const auto source = TextSource::memory({reinterpret_cast<const char*>(data), size});
  auto table = read_timing_table(source, {"type"});
  if (!table) table = read_timing_table(source);
  if (!table) return 0;
  // What kernsel writes, it must read back. Column names are the caller's to keep apart.
  for (std::size_t i = 0; i < table->schema.fields.size(); ++i) {
    table->schema.fields[i] = {"field" + std::to_string(i), Role::extra};
  }
  const std::string csv = timing_table_csv(*table, TimingRows::all);
  const auto again = read_timing_table_of(table->schema, TextSource::memory(csv));
  if (!again || again->solutions != table->solutions) std::abort();
  if (again->entries.size() != table->entries.size()) std::abort();
  return 0;
}
