#pragma once

#include <cstddef>
#include <string>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// One line of a library's outline.
struct NodeInfo {
  std::size_t depth = 0;
  std::string row;  ///< The condition under which its parent asks it, if there is one.
  std::string type;
  std::string description;
  std::string file;  ///< Empty for a library built in code.
};

KERNSEL_DETAIL_END_NAMESPACE
