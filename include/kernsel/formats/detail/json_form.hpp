#pragma once

#include <kernsel/formats/detail/json_value.hpp>
#include <kernsel/gemm/gemm.hpp>
#include <kernsel/gemm/kernel.hpp>
#include <kernsel/tree/detail/open_tree.hpp>
#include <kernsel/tree/detail/stored_form.hpp>

// The form of a library that people read, edit and diff. docs/formats.md describes it.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline constexpr std::string_view json_format_name = "kernsel library";
inline constexpr std::size_t max_json_bytes = std::size_t{1} << 30U;
inline constexpr std::array<std::string_view, 3> stream_k_names{"static_grid", "dynamic_queue",
                                                                "hybrid"};

inline Value readable_solution(const Solution& solution, const TypeAdmission& admission,
                               Arena& arena) {
  const auto unless = [](auto value, auto usual) {
    return value == usual ? Value() : Value(value);
  };
  const auto unless_empty = [](Value value) { return value.size() == 0 ? Value() : value; };
  const Applicability& applies = solution.applicability;
  const Needs& needs = solution.needs;
  const Needs usual;
  std::vector<Value> notes;
  for (std::size_t bit = 0; bit < note_names.size(); ++bit) {
    if (static_cast<unsigned>(needs.notes) >> bit & 1U) notes.emplace_back(note_names[bit]);
  }
  std::vector<Member> parameters;
  for (std::size_t i = 0; applies.parameters != nullptr && i < admission.parameter_names.size();
       ++i) {
    parameters.push_back({admission.parameter_names[i], unless(applies.parameters[i], 0U)});
  }
  const auto mode = static_cast<std::size_t>(needs.stream_k) - 3;
  return arena.map(
      {{"name", solution.name},
       {"index", solution.index},
       {"engine_version", unless(solution.engine_version, 0U)},
       {"kernel", unless_empty(arena.text(solution.kernel()))},
       {"device", applies.device != nullptr ? stored(*applies.device, arena) : Value()},
       {"when", applies.problem != nullptr ? applies.problem->source() : Value()},
       {"kind", applies.kind != nullptr ? applies.kind->source() : Value()},
       {"workspace", unless(needs.workspace, usual.workspace)},
       {"work_items", unless(needs.work_items, usual.work_items)},
       {"alignment", unless(needs.alignment, usual.alignment)},
       {"lds_bytes", unless(needs.lds_bytes, usual.lds_bytes)},
       {"notes", unless_empty(arena.list(notes))},
       {"stream_k", mode < stream_k_names.size() ? stream_k_names[mode] : Value()},
       {"queue_count", unless(needs.queue_count, usual.queue_count)},
       {"rule", unless_empty(arena.map(parameters))}});
}

inline Needs load_needs(Reader& in, Value solution) {
  Needs needs;
  needs.workspace = in.number(solution, "workspace", needs.workspace);
  needs.work_items = in.number(solution, "work_items", needs.work_items);
  needs.alignment = in.number(solution, "alignment", needs.alignment);
  needs.lds_bytes = in.number(solution, "lds_bytes", needs.lds_bytes);
  needs.queue_count = in.number(solution, "queue_count", needs.queue_count);
  for (const Value& note :
       solution["notes"].is_null() ? Span<Value>() : in.list(solution, "notes")) {
    needs.notes = needs.notes | static_cast<Notes>(1U << in.choice(note, "notes", note_names));
  }
  if (const Value mode = solution["stream_k"]; !mode.is_null()) {
    needs.stream_k = static_cast<StreamK>(3 + in.choice(mode, "stream_k", stream_k_names));
  }
  return needs;
}

/// The stored form of a part, from its `solutions` and `root` as people write them.
inline Value packed_part(Reader& in, Value part, const ProblemType& type) {
  SolutionPacker packer(in);
  const Span<Value> solutions = in.list(part, "solutions");
  for (std::size_t i = 0; i < solutions.size() && in.ok(); ++i) {
    const Reader::Place place(in, "solutions", i);
    const Value solution = solutions[i];
    in.renew_budget();  // A whole part meets the budget when it is loaded.
    in.allow_only(solution, {"name", "index", "engine_version", "kernel", "device", "when", "kind",
                             "workspace", "work_items", "alignment", "lds_bytes", "notes",
                             "stream_k", "queue_count", "rule"});
    // Checked here too, where a message can say which solution is at fault.
    load_device_condition(in, solution["device"]);
    for (const std::string_view key : {"when", "kind"}) {
      const Reader::Place condition_place(in, key);
      const Predicate checked(in, type, solution[key]);
    }
    std::vector<std::uint32_t> rule(solution["rule"].is_null() ? 0 : gemm_kernel_names.size());
    for (const auto& [name, value] :
         rule.empty() ? Span<Member>() : in.map(solution, "rule").members()) {
      rule[in.choice(name, "rule", gemm_kernel_names)] = in.as<std::uint32_t>(value, name);
    }
    packer.add({in.text(solution, "name"), solution["kernel"].text(),
                in.number<std::int64_t>(solution, "index", static_cast<std::int64_t>(i)),
                load_needs(in, solution), solution["device"], solution["when"], solution["kind"],
                rule, in.number<std::uint32_t>(solution, "engine_version", 0)});
  }
  return in.arena().map({{"solutions", packer.finish()}, {"root", in.map(part, "root")}});
}

inline Result<StoredLibrary> parse_library_json(const std::string& file, NextPiece next) {
  const Document whole{};
  Reader in(file, *whole.arena);
  const Value library = parse_json(in, next);
  if (library["format"].text() != json_format_name) {
    in.reject("is not a kernsel library: 'format' must be \"{}\"", json_format_name);
  }
  check_version(in, in.number<std::int64_t>(library, "version"));
  in.allow_only(library, {"format", "version", "problem", "borrows", "packed_for", "solutions",
                          "root", "parts"});
  LibraryFacts facts = load_facts(in, library, file);
  if (facts.schema.fields.empty()) in.reject("'problem' has no fields");
  KERNSEL_TRY(in.status());

  const ProblemType type{facts.schema, key_layout<AnyProblem>};
  std::map<std::string, Document> parts{{"", {whole.arena, packed_part(in, library, type)}}};
  const Reader::Place parts_place(in, "parts");
  in.claim(library["parts"].members().size(), Reader::part_cost);
  for (const auto& [name, part] : library["parts"].members()) {
    if (!in.ok()) break;
    const Reader::Place place(in, name);
    in.allow_only(part, {"solutions", "root"});
    parts.emplace(name, Document{whole.arena, packed_part(in, part, type)});
  }
  KERNSEL_TRY(in.status());
  return StoredLibrary{std::move(facts), std::make_unique<PartsInMemory>(file, std::move(parts))};
}

inline Result<std::string> library_json(const Tree& tree, const Device* device) {
  Arena arena;
  std::vector<Member> library{{"format", json_format_name}, {"version", library_format_version}};
  for (const Member& fact : stored_facts(tree, device, arena)) library.push_back(fact);
  std::vector<Member> parts;
  const auto add = [&](const std::string& name, const Part& part, Saver& out, Value root) {
    std::vector<Value> solutions;
    for (const Solution& solution : part.solutions) {
      solutions.push_back(readable_solution(solution, tree.admission, arena));
    }
    arena.keep(std::make_shared<Arena>(std::move(out.arena)));
    const std::array<Member, 2> members{{{"solutions", arena.list(solutions)}, {"root", root}}};
    if (name.empty()) library.insert(library.end(), members.begin(), members.end());
    if (!name.empty()) parts.push_back({name, arena.map(members)});
  };
  KERNSEL_TRY(save_parts(tree, SavedAs::readable, device, add));
  if (!parts.empty()) library.push_back({"parts", arena.map(parts)});
  std::string text = JsonWriter::text(arena.map(library));

  // What the reader's limits would refuse is refused now, while the library still exists.
  Reader in("the JSON form would not open again; keep one device, or write a kernsel file", arena);
  if (text.size() > max_json_bytes) in.reject("has more than {} bytes", max_json_bytes);
  std::string_view unread = text;
  if (in.ok()) parse_json(in, [&] { return std::exchange(unread, {}); });
  KERNSEL_TRY(in.status());
  return text;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
