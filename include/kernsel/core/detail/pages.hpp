#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

#include <sys/mman.h>

#include <kernsel/core/detail/on_use.hpp>
#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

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

/// Uninitialised memory, which costs nothing until it is written. Page faults are most of what
/// reading a large part costs, so from 1 MiB on this asks for huge pages.
KERNSEL_DETAIL_ON_USE
std::shared_ptr<char> memory_to_fill(std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  const std::size_t unit = bytes < huge_page / 2 ? alignof(std::max_align_t) : huge_page;
  const std::size_t rounded = (bytes + unit - 1) / unit * unit;
  const std::align_val_t alignment{unit};
  auto* const start = static_cast<char*>(::operator new(rounded, alignment));
#ifdef MADV_HUGEPAGE
  if (unit == huge_page) ::madvise(start, rounded, MADV_HUGEPAGE);
#endif
  return {start, [alignment](char* memory) { ::operator delete(memory, alignment); }};
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
