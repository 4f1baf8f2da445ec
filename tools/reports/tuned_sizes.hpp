#pragma once

#include <map>

#include <kernsel/tree/detail/loaded_library.hpp>
#include <kernsel/tree/detail/saver.hpp>

#include "exports/size_distance.hpp"

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The entry of a library's tables that is nearest to a problem.
struct TunedSize {
  double factor = 1;  ///< The largest by which a size differs.
  std::string text;
};

/// The sizes in one table, sorted, so that a search can pass over all that start too far away.
class TableSizes {
 public:
  /// Reads the rows of the node's JSON form. A grid names no fields, as it always has the same.
  TableSizes(const Node& node, const Schema& schema) : schema_(schema) {
    Arena arena;
    const Part no_names{};
    Saver saver(arena, SavedAs::readable, nullptr, false, no_names);
    const Value form = saver.node(node);
    for (const Value& name : form["fields"].items())
      fields_.push_back(*schema.position(name.text()));
    if (node.type == "grid") {
      for (const char* name : {"m", "n", "batch", "k"}) fields_.push_back(*schema.position(name));
    }
    for (const Value& entry : form["entries"].items()) {
      std::vector<std::int64_t>& row = rows_.emplace_back();
      for (std::size_t i = 0; i < fields_.size(); ++i) {
        const Value value = entry.at(i);
        row.push_back(value.is_text() ? schema.fields[fields_[i]].parse(value.text()).value_or(0)
                                      : value.integer());
      }
    }
    std::sort(rows_.begin(), rows_.end());
  }

  struct Search {
    const AnyProblem& target;
    SizeDistance least{HUGE_VAL};
    std::optional<TunedSize> found = {};
  };

  void search(Search& search) const {
    if (!rows_.empty() && !fields_.empty()) visit(rows_.begin(), rows_.end(), 0, {}, search);
  }

 private:
  using Row = std::vector<std::vector<std::int64_t>>::const_iterator;

  /// The rows agree in the fields before `level`, which come to `so_far`.
  void visit(Row begin, Row end, std::size_t level, SizeDistance so_far, Search& search) const {
    if (level == fields_.size()) {
      std::vector<std::string> sizes;
      for (std::size_t i = 0; i < level; ++i) {
        const Field& field = schema_.fields[fields_[i]];
        if (field.role != Role::kind)
          sizes.push_back(fmt::format("{}={}", field.name, (*begin)[i]));
      }
      search.least = so_far;
      search.found = {so_far.factor, join(sizes, " ")};
      return;
    }
    const std::int64_t wanted = search.target.values[fields_[level]];
    const auto first_from = [&](std::int64_t value, bool or_equal) {
      return std::partition_point(begin, end, [&](const auto& row) {
        return or_equal ? row[level] < value : row[level] <= value;
      });
    };
    const auto visit_value = [&](std::int64_t value) {
      SizeDistance distance = so_far;
      distance.add(value, wanted);
      const bool is_other_kind =
          schema_.fields[fields_[level]].role == Role::kind && value != wanted;
      if (is_other_kind || distance.squares >= search.least.squares) return false;
      visit(first_from(value, true), first_from(value, false), level + 1, distance, search);
      return true;
    };
    const Row middle = first_from(wanted, true);
    for (Row row = middle; row != end && visit_value((*row)[level]);)
      row = first_from((*row)[level], false);
    for (Row row = middle; row != begin && visit_value(row[-1][level]);)
      row = first_from(row[-1][level], true);
  }

  const Schema& schema_;
  std::vector<std::size_t> fields_;
  std::vector<std::vector<std::int64_t>> rows_;
};

/// Searches the tables that a problem's kind and device lead to.
class TunedSizes {
 public:
  TunedSizes(const LibraryCore& library, const Device& device, bool borrows)
      : tree_(tree_of(library)), device_(device), borrows_(borrows) {}

  template <class Problem>
  Result<std::optional<TunedSize>> nearest(const Request<Problem>& request) {
    const auto key = make_key(request.problem, request.limits);
    SelectOptions options;
    options.borrow = borrows_;
    Query query(device_, options, tree_.admission, key.data(), request.limits);
    query.chip_matching = chip_matching(tree_.facts.borrows);
    const auto ignore = [](Held) {};
    Listing listing(query, Listing::Route::problem, false, ignore);
    const AnyProblem target = to_any(request.problem);
    TableSizes::Search search{target};
    const auto enter = [&](const Node& node, const std::string& /*row*/) {
      if (node.type != "exact" && node.type != "nearest" && node.type != "grid")
        return node.list(listing);
      tables_.try_emplace(&node, node, tree_.problem_type.schema).first->second.search(search);
    };
    listing.enter = enter;
    enter(*tree_.root, "");
    if (query.error) return fail(*query.error);
    return search.found;
  }

 private:
  const Tree& tree_;
  const Device& device_;
  bool borrows_;
  std::map<const Node*, TableSizes> tables_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
