#pragma once

#include <kernsel/measure/compare.hpp>
#include <kernsel/measure/detail/gpu_comparer.hpp>
#include <kernsel/measure/detail/host_comparer.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

KERNSEL_DETAIL_INLINE Comparer compare_on_host() {
  return [](Runtime& runtime, AnyStream stream, const Logger&) -> Result<detail::CompareList> {
    return detail::CompareList(detail::HostComparer(runtime, stream));
  };
}

KERNSEL_DETAIL_INLINE Comparer compare_on_gpu() {
  return [](Runtime& runtime, AnyStream stream,
            const Logger& logger) -> Result<detail::CompareList> {
    const auto on_gpu = [&]() -> Result<detail::CompareList> {
      KERNSEL_ASSIGN(
          detail::BuiltKernel kernel,
          detail::build_kernel(runtime, detail::compare_kernel_source(), "kernsel_compare"));
      if (!kernel) return compare_on_host()(runtime, stream, logger);
      detail::GpuComparer comparer(runtime, stream, std::move(kernel));
      KERNSEL_TRY(comparer.prove());
      return detail::CompareList(std::move(comparer));
    };
    Result<detail::CompareList> made = on_gpu();
    if (made) return made;
    detail::log(logger, Severity::warning,
                fmt::format("outputs are compared on the host, which is slow for large ones: {}",
                            made.error().message()));
    return compare_on_host()(runtime, stream, logger);
  };
}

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
