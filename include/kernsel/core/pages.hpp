#pragma once

#include <cstddef>
#include <cstdint>

#include <sys/mman.h>

namespace kernsel::detail {

/// Asks for the pages behind new memory in one call, at a fraction of the cost of a fault for each.
/// Where the system cannot, they arrive one by one as usual.
inline void commit_pages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_POPULATE_WRITE
  constexpr std::size_t page = 4096;
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(start) % page;
  if (bytes >= 4 * page)
    ::madvise(static_cast<char*>(start) - offset, bytes + offset, MADV_POPULATE_WRITE);
#endif
}

}  // namespace kernsel::detail
