#pragma once

#include <kernsel/measure/compare.hpp>
#include <kernsel/measure/detail/host_comparer.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

KERNSEL_DETAIL_INLINE Comparer compare_on_host() {
  return [](Runtime& runtime, AnyStream stream, const Logger&) -> Result<detail::CompareList> {
    return detail::CompareList(detail::HostComparer(runtime, stream));
  };
}

KERNSEL_DETAIL_INLINE Comparer compare_on_gpu() { return compare_on_host(); }

KERNSEL_DETAIL_INLINE Result<std::vector<detail::Differences>> detail::StreamComparer::compare(
    Span<Comparison> comparisons) {
  if (!compare_) {
    KERNSEL_ASSIGN(compare_, comparer_(*runtime_, stream_, logger_));
  }
  KERNSEL_ASSIGN(std::vector<Differences> found, compare_(comparisons));
  for (std::size_t i = 0; i < comparisons.size(); ++i) {
    const Word compared = i < found.size() ? found[i].compared : 0;
    if (compared == comparisons[i].count) continue;
    return fail(ErrorCode::runtime, "outputs were not compared: {} of {} elements were looked at",
                compared, comparisons[i].count);
  }
  return found;
}

KERNSEL_DETAIL_END_NAMESPACE
