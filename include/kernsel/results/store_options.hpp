#pragma once

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

struct StoreOptions {
  /// The file must exist, and is left as it is. A file that cannot be written is read-only anyway.
  bool read_only = false;
  /// Turn this off on a shared file system, whose locks cannot be trusted. One process alone may
  /// then write the file, and others should read it only when that one has ended.
  bool file_locks = true;
};

KERNSEL_DETAIL_END_NAMESPACE
