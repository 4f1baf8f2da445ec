// The whole loop with no compiled bodies. Its object is linked twice, so a function that a header
// defines without `inline` fails the link.
#include <kernsel/formats/timing_table_csv.hpp>
#include <kernsel/learn/learn.hpp>
#include <kernsel/runtime/host.hpp>
#include <kernsel/workload/autotune_main.hpp>

namespace {

struct Fill {
  int n = 0;
  static constexpr auto describe() {
    return kernsel::problem("fill", kernsel::size("n", &Fill::n));
  }
};

kernsel::Status run() {
  kernsel::Dispatcher fill(
      kernsel::host_runtime(1),
      {kernsel::engine<Fill, float*>("fill").launch(
          [](const Fill& p, float* y, kernsel::HostStream) { std::fill_n(y, p.n, 1.0F); })});
  KERNSEL_ASSIGN(auto store, kernsel::ResultsStore::in_memory());
  const auto make_args = [](const Fill& p, kernsel::Scratch& scratch) {
    return scratch.output<float>(static_cast<std::size_t>(p.n));
  };
  KERNSEL_TRY(kernsel::tune(fill, {{1000}}, make_args, store));
  KERNSEL_ASSIGN(const kernsel::Pick pick, fill.find_best_solution({1000}));
  if (pick.origin == kernsel::Origin::exact) return {};
  return kernsel::fail(kernsel::ErrorCode::runtime, "what was tuned is not picked");
}

}  // namespace

[[gnu::weak]] int main() { return run() ? 0 : 1; }
