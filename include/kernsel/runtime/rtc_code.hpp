#pragma once

#include <string>
#include <vector>

#include <kernsel/core/log.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

struct RtcFile {
  std::string name;  ///< For messages and, for a header, what `#include` calls it.
  std::string text;
};

struct RtcOptions {
  /// Where compiled code is kept between runs; it is made if need be. Empty keeps none. Whoever
  /// can write there can make the program run any kernel.
  std::string cache_folder = {};
  /// The cache sees a change to these, and not to a header that is found on disk.
  std::vector<RtcFile> headers = {};
  std::vector<std::string> compiler_options = {"-std=c++17"};
  Logger logger = {};  ///< Told, once, if the cache cannot be written.
};

/// A kernel compiled for one architecture.
struct RtcCode {
  std::string symbol;
  std::string image;
  bool from_cache = false;
};

KERNSEL_DETAIL_END_NAMESPACE
