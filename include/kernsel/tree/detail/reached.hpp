#pragma once

#include <kernsel/tree/detail/part.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The nodes of one type that the query's device reaches in the main part, in order.
template <class NodeType>
std::vector<const NodeType*> nodes_reached(const Tree& tree, Query query, std::string_view type) {
  std::vector<const NodeType*> found;
  const auto ignore = [](Held) {};
  Listing listing(query, Listing::Route::device, false, ignore);
  const auto enter = [&](const Node& node, const std::string& /*row*/) {
    if (node.type == type) {
      found.push_back(static_cast<const NodeType*>(&node));
    } else if (node.type == "hardware" || node.type == "problem_rows") {
      node.list(listing);
    }
  };
  listing.enter = enter;
  enter(*tree.root, "");
  return found;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
