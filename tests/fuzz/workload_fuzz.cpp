#include <cstdlib>

#include <kernsel/workload/timings.hpp>
#include <kernsel/workload/workload.hpp>
#include <kernsel/workload/workload_text.hpp>

#include "exports/tuning_files.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace kernsel;
  const auto source = TextSource::memory({reinterpret_cast<const char*>(data), size});
  const WorkloadOptions options{size % 2 == 0 ? Layout::blas : Layout::row_major};
  detail::TuningBuild build;
  (void)detail::for_each_workload_row(source, options, {[&](const detail::WorkloadRow& row) {
                                        build.follow_spelling(row);
                                        (void)detail::tunableop_results_text({row}, build);
                                        (void)detail::hipblaslt_override_text({row}, build);
                                      }});
  (void)read_workload_of(convolution_schema(), {source});
  (void)read_timings({source});
  (void)read_problem_list({"", {{"m"}, {"n"}, {"k"}, {"trans_a", Role::kind}}}, source);
  const auto workload = read_workload({source}, options);
  if (!workload) return 0;
  // What kernsel lists, it must read back.
  const std::string csv = detail::workload_csv(*workload);
  const auto rows = read_gemm_list(TextSource::memory(csv));
  if (!rows || rows->size() != workload->entries.size()) std::abort();
  return 0;
}
