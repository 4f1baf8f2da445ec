#include <cstdlib>

#include <kernsel/core/detail/value_codec.hpp>
#include <kernsel/formats/detail/json_form.hpp>
#include <kernsel/tensile/detail/part_reader.hpp>
#include <kernsel/tensile/read_library.hpp>
#include <kernsel/tree/detail/open_tree.hpp>
#include <kernsel/tree/selector.hpp>

// One target for three parsers, told apart by the first byte: the JSON form, a `.dat` file, and a
// part of a library file, which is given no checksum since a fuzzer cannot keep one right.

namespace {
using namespace kernsel;

template <class Problem>
void use(Result<detail::StoredLibrary> stored, std::int64_t size) {
  if (!stored) return;
  const auto tree = detail::open_tree(std::move(*stored), detail::problem_traits<Problem>());
  if (!tree) return;
  const std::optional<Library<Problem>> library(*tree);
  SelectOptions options;
  options.cache_bytes = 0;
  const Selector<Problem> selector(*library, *named_device("mi210"), options);
  AnyProblem any;
  for (const Field& field : library->schema().fields) {
    any.values.push_back(field.role == Role::kind ? 0 : size);
  }
  const Request<Problem> request{from_any<Problem>(any)};
  (void)selector.find_top_solutions(request, 5);
  (void)selector.find_all_solutions(request, SearchType::kind_only);
  (void)selector.explain(request);
  (void)library_json(*library);
  (void)library_bytes(*library);
}

Result<detail::StoredLibrary> from_json(std::string_view text) {
  return detail::parse_library_json("json", [&] { return std::exchange(text, {}); });
}

Result<detail::StoredLibrary> one_part(const detail::Document& part) {
  return detail::StoredLibrary{{},
                               std::make_unique<detail::PartsInMemory>(
                                   "part", std::map<std::string, detail::Document>{{"", part}})};
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const auto gemm_size = static_cast<std::int64_t>(size % 97);
  if (size == 0 || data[0] == '{') {
    use<AnyProblem>(from_json(bytes), gemm_size);
    use<GemmProblem>(from_json(bytes), gemm_size);
  } else if (data[0] >= 0x80) {
    const auto part = detail::DatPartReader("dat").read(bytes, "", true);
    if (part) use<GemmProblem>(one_part(part->document), gemm_size);
  } else {
    (void)load_library<GemmProblem>(EmbeddedLibrary{bytes});
    detail::Document part;
    part.value = detail::Decoder(part.arena->text(bytes), *part.arena).decode().value_or(0);
    use<GemmProblem>(one_part(part), gemm_size);
  }
  return 0;
}
