#pragma once

#include <kernsel/tensile/detail/dat_parser.hpp>
#include <kernsel/tensile/detail/node_reader.hpp>
#include <kernsel/tensile/detail/solution_reader.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The stored form of the node that does what a vendor's own call does around its tree.
inline Value vendor_root(GemmVendor vendor, Value tree, Arena& arena) {
  return arena.map(
      {{"type", vendor == GemmVendor::rocblas ? "rocblas" : "hipblaslt"}, {"node", tree}});
}

/// Turns the bytes of one `.dat` file, master or part, into the stored form of a part.
class DatPartReader {
 public:
  /// `vendor` is that of the library's other files, if any were read.
  explicit DatPartReader(const std::string& file, GemmVendor vendor = GemmVendor::none,
                         UnknownFields unknown_fields = UnknownFields::refuse)
      : result_{file, {}},
        in_(file, *result_.document.arena),
        dialect_(in_, vendor, unknown_fields) {}

  [[nodiscard]] Dialect& dialect() { return dialect_; }
  /// The names of the parts that it leads to.
  [[nodiscard]] const std::vector<std::string_view>& parts() const { return parts_; }

  /// `folder` goes in front of part names. The main part also does what the vendor's call does.
  Result<PartDocument> read(std::string_view bytes, std::string folder, bool is_main) {
    const Value file =
        DatParser(in_, scratch_, bytes).file([&](Value record) { solutions_.add(record); });
    const auto version = in_.number<std::int64_t>(file, "format_version", 1);
    if (version < 1 || version > 2)
      in_.reject("'format_version' is {}, and kernsel reads 1 and 2", version);
    if (version == 2) {
      add_indexed_solutions(file);
    } else {
      in_.list(file, "solutions");
    }
    if (dialect_.vendor() == GemmVendor::none) {
      const GemmVendor shown = vendor_shown_by(file["library"]);
      dialect_.expect(shown == GemmVendor::none ? GemmVendor::hipblaslt : shown, "");
    }
    dialect_.known_fields(file, {"solutions", "library", "version", "format_version",
                                 "solutions_blob", "solutions_index"});
    if (const Value generator = file["version"];
        !generator.is_null() && split(generator.text(), '.')[0] != "4") {
      dialect_.unknown("version", generator.text());
    }

    Arena& arena = in_.arena();
    DatNodes nodes(dialect_, solutions_, std::move(folder), parts_);
    Value root = nodes.node(file, "library");
    if (is_main) root = vendor_root(dialect_.vendor(), root, arena);
    result_.document.value = arena.map({{"solutions", solutions_.finish()}, {"root", root}});
    KERNSEL_TRY(in_.status());
    return result_;
  }

 private:
  /// `solutions_index` holds an index, an offset into `solutions_blob` and a length for each.
  void add_indexed_solutions(Value file) {
    dialect_.unverified = true;
    const std::string_view blob = in_.required(file, "solutions_blob").bytes();
    const Span<Value> triples = in_.list(file, "solutions_index");
    if (triples.size() % 3 != 0)
      in_.reject("the length of 'solutions_index' is not a multiple of 3");
    std::size_t unclaimed = blob.size();
    for (std::size_t i = 0; i < triples.size() && in_.ok(); i += 3) {
      const auto index = in_.as<std::uint32_t>(triples[i], "solutions_index");
      const auto offset = in_.as<std::size_t>(triples[i + 1], "solutions_index");
      const auto length = in_.as<std::size_t>(triples[i + 2], "solutions_index");
      if (length > unclaimed || offset > blob.size() - length) {
        return in_.reject("'solutions_index' puts the solution {} outside 'solutions_blob'", index);
      }
      unclaimed -= length;
      Unpacker unpacker(in_, scratch_, blob.substr(offset, length));
      const Unpacker::Mark mark = unpacker.mark();
      const Value record = unpacker.value(0);
      if (in_.number<std::uint32_t>(record, "index") != index || !unpacker.at_end()) {
        in_.reject("'solutions_index' and 'solutions_blob' disagree about the solution {}", index);
      }
      if (in_.ok()) solutions_.add(record);
      unpacker.forget(mark);
    }
  }

  PartDocument result_;
  Reader in_;
  Dialect dialect_;
  Arena scratch_;
  DatSolutions solutions_{dialect_, scratch_};
  std::vector<std::string_view> parts_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
