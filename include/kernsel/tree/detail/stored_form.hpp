#pragma once

#include <kernsel/tree/detail/loader.hpp>
#include <kernsel/tree/detail/saver.hpp>

// What the binary file and the JSON form have in common.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline constexpr std::uint32_t library_format_version = 1;
inline constexpr std::array<std::string_view, 3> role_names{"kind", "size", "extra"};

inline void check_version(Reader& in, std::int64_t version) {
  if (version >= 1 && version <= library_format_version) return;
  in.reject("has format version {}, and this kernsel reads versions up to {}", version,
            library_format_version);
}

inline std::vector<Member> stored_facts(const Tree& tree, const Device* device, Arena& arena) {
  const Schema& schema = tree.problem_type.schema;
  std::vector<Value> fields;
  for (const Field& field : schema.fields) {
    fields.push_back(
        arena.map({{"name", arena.text(field.name)},
                   {"role", role_names[static_cast<std::size_t>(field.role)]},
                   {"labels", field.labels.empty() ? Value() : arena.texts(field.labels)}}));
  }
  const std::string packed_for = device != nullptr ? device->name() : tree.facts.packed_for;
  return {
      {"problem", arena.map({{"name", arena.text(schema.name)}, {"fields", arena.list(fields)}})},
      {"borrows", tree.facts.borrows},
      {"packed_for", packed_for.empty() ? Value() : arena.text(packed_for)}};
}

inline LibraryFacts load_facts(Reader& in, Value library, std::string file) {
  LibraryFacts facts{std::move(file),
                     {},
                     in.number<bool>(library, "borrows", true),
                     std::string(in.name(library["packed_for"].text()))};
  const Value problem = in.map(library, "problem");
  const Reader::Place place(in, "problem");
  facts.schema.name = in.name(in.text(problem, "name"));
  const Span<Value> fields = in.list(problem, "fields");
  if (fields.size() > Schema::max_fields) in.reject("has more than {} fields", Schema::max_fields);
  for (std::size_t i = 0; i < fields.size() && in.ok(); ++i) {
    const Reader::Place field_place(in, "fields", i);
    in.allow_only(fields[i], {"name", "role", "labels"});
    Field& field = facts.schema.fields.emplace_back();
    field.name = in.name(in.text(fields[i], "name"));
    field.role = static_cast<Role>(in.choice(fields[i]["role"], "role", role_names));
    if (fields[i]["labels"].is_null()) continue;
    for (const Value& label : in.list(fields[i], "labels", Reader::node_cost)) {
      field.labels.emplace_back(in.name(label.text()));
    }
  }
  return facts;
}

/// Gives `take` the main part and then each that it leads to, with its root in the stored form.
inline Status save_parts(
    const Tree& tree, SavedAs form, const Device* device,
    FunctionRef<void(const std::string& name, const Part& part, Saver& out, Value root)> take) {
  std::unique_lock<std::mutex> lock(tree.loading);
  std::vector<LazyPart*> reached{tree.parts[0].get()};
  lock.unlock();
  for (std::size_t i = 0; i < reached.size(); ++i) {
    KERNSEL_ASSIGN(const Part* part, load_part(tree, *reached[i]));
    Arena arena;
    Saver out(arena, form, device, tree.facts.borrows, *part);
    take(reached[i]->name, *part, out, out.node(*part->root));
    for (LazyPart* next : out.parts_reached) {
      if (std::find(reached.begin(), reached.end(), next) == reached.end()) reached.push_back(next);
    }
  }
  return {};
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
