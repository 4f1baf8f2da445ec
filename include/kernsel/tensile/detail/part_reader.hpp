#pragma once

#include <kernsel/tensile/detail/message_pack.hpp>
#include <kernsel/tensile/detail/node_reader.hpp>
#include <kernsel/tensile/detail/solution_reader.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Turns the bytes of one `.dat` file, master or part, into the stored form of a part.
class DatPartReader {
 public:
  explicit DatPartReader(const std::string& file)
      : result_{file, {}}, in_(file, *result_.document.arena), packer_(in_) {}

  /// `folder` goes in front of part names. The main part also does what hipBLASLt's call does.
  Result<PartDocument> read(std::string_view bytes, std::string folder, bool is_main) {
    const Value file = parse_dat(in_, bytes, scratch_, [&](Value record) { add_solution(record); });
    const auto version = in_.number<std::int64_t>(file, "format_version", 1);
    if (version > 2) in_.reject("'format_version' is {}, and kernsel reads up to 2", version);
    if (version == 2) {
      add_indexed_solutions(file);
    } else {
      in_.list(file, "solutions");
    }
    Arena& arena = in_.arena();
    Value root = DatNodes(in_, outputs_, std::move(folder)).node(file, "library");
    if (is_main) root = arena.map({{"type", "hipblaslt"}, {"node", root}});
    result_.document.value = arena.map({{"solutions", packer_.finish()}, {"root", root}});
    KERNSEL_TRY(in_.status());
    return result_;
  }

 private:
  void add_solution(Value record) {
    const Reader::Place place(in_, "solutions", count_++);
    const DatSolution solution(in_, scratch_, record);
    if (!in_.ok()) return;
    packer_.add(solution.row());
    const Value output = record["libraryLogicIndex"];
    if (output.is_integer())
      outputs_.emplace_hint(outputs_.end(), solution.row().index, output.integer());
  }

  /// `solutions_index` holds an index, an offset into `solutions_blob` and a length for each.
  void add_indexed_solutions(Value file) {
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
      const Arena::Mark mark = scratch_.mark();
      const Value record = parse_dat(in_, blob.substr(offset, length), scratch_, [](Value) {});
      if (in_.number<std::uint32_t>(record, "index") != index) {
        in_.reject("'solutions_index' and 'solutions_blob' disagree about the solution {}", index);
      }
      add_solution(record);
      scratch_.rewind(mark);
    }
  }

  PartDocument result_;
  Reader in_;
  Arena scratch_;
  SolutionPacker packer_;
  std::map<std::int64_t, std::int64_t> outputs_;
  std::size_t count_ = 0;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
