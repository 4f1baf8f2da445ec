#pragma once

#include <string>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

struct RtcFile {
  std::string name;  ///< For messages and, for a header, what `#include` calls it.
  std::string text;
};

/// A kernel compiled for one architecture.
struct RtcCode {
  std::string symbol;
  std::string image;
  bool from_cache = false;
};

KERNSEL_DETAIL_END_NAMESPACE
