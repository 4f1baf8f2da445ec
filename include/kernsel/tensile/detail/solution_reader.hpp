#pragma once

#include <kernsel/tensile/detail/device_predicate.hpp>
#include <kernsel/tensile/detail/kernel_reader.hpp>
#include <kernsel/tensile/detail/message_pack.hpp>
#include <kernsel/tensile/detail/problem_predicate.hpp>
#include <kernsel/tensile/detail/solution_fields.hpp>
#include <kernsel/tree/detail/solution_table.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Packs the solution records of a `.dat` file. The predicates that a GemmKernel can say go there,
/// and the rest become a condition. Most solutions of a part share theirs, so each is translated
/// once.
class DatSolutions {
 public:
  DatSolutions(Dialect& dialect, Arena& scratch)
      : dialect_(dialect), in_(dialect.in()), scratch_(scratch), packer_(in_) {}

  /// Each solution's `libraryLogicIndex`.
  std::map<std::int64_t, std::int64_t> outputs;
  /// Those that every solution so far could be of.
  Releases releases = release::all;
  bool has_fnuz = false;

  /// `record` comes from an Unpacker.
  void add(Value record) {
    const Reader::Place place(in_, "solutions", count_++);
    SolutionRow row;
    row.index = in_.number<std::uint32_t>(record, "index");
    row.name = in_.text(record, "name");
    row.kernel = record["kernelName"].text();
    const Value type = record["problemType"];
    const Value sizes = record["sizeMapping"];
    const bool is_rocblas = !type["aType"].is_null() && type["transA"].is_null();
    dialect_.expect(is_rocblas ? GemmVendor::rocblas : GemmVendor::hipblaslt, "its 'problemType'");
    const Releases own = releases_of(record, type, sizes);
    releases &= own;

    const Translated& device = device_of(record);
    KernelReader reader(dialect_, sizes, in_.number<bool>(type, "outputAmaxD", false));
    predicates_.clear();
    add_predicate(reader, in_.map(record, "problemPredicate"), "problemPredicate");
    if (const Value task = record["taskPredicate"]; !task.is_null())
      add_predicate(reader, task, "taskPredicate");
    const Translated& condition = condition_of(reader.never_applies, device.has_fnuz);
    const Translated& kind = kind_of(type, device.has_fnuz);
    if (!in_.ok()) return;

    GemmKernel& kernel = reader.kernel;
    // Only hipBLASLt 7.2's formulas for a grid or a split that is chosen at launch are known.
    const bool is_chosen_at_launch =
        reader.needs.stream_k != StreamK::off || kernel.automatic_split_k != 0;
    const bool lacks_amax = kernel.amax_bytes == 0 && type["outputAmaxD"].integer() != 0;
    kernel.estimated = own == release::none ||
                       (is_chosen_at_launch && own != release::hipblaslt_7_2) || lacks_amax;
    std::array<std::uint32_t, gemm_kernel_names.size()> parameters{};
    std::memcpy(parameters.data(), &kernel, sizeof kernel);
    row.rule = parameters;
    row.needs = reader.needs;
    row.needs.notes = condition.notes;
    packer_.add(row, {device.reference, condition.reference, kind.reference});
    if (const Value output = record["libraryLogicIndex"]; output.is_integer())
      outputs.emplace_hint(outputs.end(), row.index, output.integer());
  }

  /// One doubtful rule casts doubt on every answer of the file, since any may be what it displaced.
  Value finish() {
    if (dialect_.unverified) packer_.set_parameter(offsetof(GemmKernel, estimated) / 4, 1);
    return packer_.finish();
  }

 private:
  struct Translated {
    std::uint32_t reference = 0;
    Notes notes = Notes::none;
    bool has_fnuz = false;
  };

  /// Translations, by the bytes that they were made from.
  class Memo {
   public:
    template <class Translate>
    const Translated& find(Reader& in, std::string_view bytes, const Translate& translate) {
      if (last_ == nullptr || last_->first != bytes) {
        const auto [entry, is_new] = known_.try_emplace(std::string(bytes));
        if (is_new && in.claim(1, 128 + bytes.size())) entry->second = translate();
        last_ = &*entry;
      }
      return last_->second;
    }

   private:
    std::map<std::string, Translated> known_;
    const std::pair<const std::string, Translated>* last_ = nullptr;
  };

  Releases releases_of(Value record, Value type, Value sizes) {
    const auto of = [&](FieldCheck& check, Value map, std::string_view key) {
      const Reader::Place place(in_, key);
      return check.releases_of(map);
    };
    const Releases of_record = record_check_.releases_of(record);
    return of_record & of(type_check_, type, "problemType") &
           of(sizes_check_, sizes, "sizeMapping") &
           of(arguments_check_, record["internalArgsSupport"], "internalArgsSupport");
  }

  const Translated& device_of(Value record) {
    return devices_.find(in_, Unpacker::bytes_of(in_.map(record, "hardwarePredicate")), [&] {
      const DevicePredicate device(dialect_, record, "hardwarePredicate");
      if (device.is_apu) in_.reject("'IsAPU' is known only in rows, and not in a solution");
      has_fnuz |= device.has_fnuz();
      return Translated{packer_.device_reference(stored(device.condition, scratch_)), Notes::none,
                        device.has_fnuz()};
    });
  }

  const Translated& kind_of(Value type, bool is_fnuz) {
    bytes_.assign(1, is_fnuz ? 'f' : ' ').append(Unpacker::bytes_of(type));
    return kinds_.find(in_, bytes_, [&]() -> Translated {
      if (type["transA"].is_null()) return {};
      const Reader::Place place(in_, "problemType");
      ConditionWriter writer(dialect_, scratch_, is_fnuz);
      const auto data_type = [&](std::string_view key) {
        return writer.types_named(in_.required(type, key));
      };
      return {packer_.kind_reference(
          scratch_.map({{"trans_a", in_.number<bool>(type, "transA") ? "T" : "N"},
                        {"trans_b", in_.number<bool>(type, "transB") ? "T" : "N"},
                        {"a_type", data_type("aType")},
                        {"b_type", data_type("bType")},
                        {"c_type", data_type("cType")},
                        {"d_type", data_type("dType")},
                        {"compute_type", data_type("computeType")},
                        {"grouped", in_.number<std::uint8_t>(type, "groupedGemm", 0)},
                        {"mx_block_a", in_.number<std::uint8_t>(type, "mxBlockA", 0)},
                        {"mx_block_b", in_.number<std::uint8_t>(type, "mxBlockB", 0)}}))};
    });
  }

  void add_predicate(KernelReader& reader, const Value& predicate, std::string_view key) {
    const Reader::Place place(in_, key);
    const auto add = [&](const Value& part, const auto& self) -> void {
      const std::string_view type = in_.text(part, "type");
      if (type == "And") {
        dialect_.known_fields(part, {"type", "value"});
        for (const Value& each : in_.list(part, "value")) self(each, self);
      } else if (in_.ok() && !reader.add(type, part)) {
        predicates_.push_back({key, part});
      }
    };
    add(predicate, add);
  }

  const Translated& condition_of(bool never_applies, bool is_fnuz) {
    bytes_ = {never_applies ? 'n' : ' ', is_fnuz ? 'f' : ' '};
    for (const Member& predicate : predicates_) bytes_ += Unpacker::bytes_of(predicate.value);
    return conditions_.find(in_, bytes_, [&] {
      ConditionWriter writer(dialect_, scratch_, is_fnuz);
      for (const auto& [key, predicate] : predicates_) {
        const Reader::Place place(in_, key);
        writer.add(predicate);
      }
      if (never_applies) writer.never();
      return Translated{packer_.problem_reference(writer.finish()), writer.notes()};
    });
  }

  Dialect& dialect_;
  Reader& in_;
  Arena& scratch_;
  SolutionPacker packer_;
  std::size_t count_ = 0;
  FieldCheck record_check_{dialect_, record_fields};
  FieldCheck type_check_{dialect_, problem_type_fields};
  FieldCheck sizes_check_{dialect_, size_mapping_fields};
  FieldCheck arguments_check_{dialect_, internal_arguments_fields};
  Memo devices_;
  Memo kinds_;
  Memo conditions_;
  std::vector<Member> predicates_;  // Of the present record, each with the field that it is in.
  std::string bytes_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
