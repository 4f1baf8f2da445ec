#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

namespace detail {

inline constexpr std::string_view default_plugin_folder = "kernsel_plugins";

}  // namespace detail

/// Where plugins are looked for. A path names a file, or a folder whose `.so` files are taken in
/// sorted order. A relative path starts from the folder of the program or shared library that
/// holds kernsel, never from the working directory.
struct PluginSearch {
  /// Searched first. An operator's `KERNSEL_PLUGIN_PATH` replaces these.
  std::vector<std::string> standard_paths = {std::string(detail::default_plugin_folder)};
  std::vector<std::string> paths = {};
  bool only_paths = false;  ///< Leave out the standard paths, whoever set them.
};

KERNSEL_DETAIL_END_NAMESPACE
