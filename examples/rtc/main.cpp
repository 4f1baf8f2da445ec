// Tunes a kernel whose knobs are macros, compiled by hipRTC. No GPU compiler builds this file.
// Usage: rtc_example [CACHE_FOLDER]

#include <cstdlib>
#include <vector>

#include <kernsel/runtime/hip.hpp>
#include <kernsel/runtime/hip_rtc.hpp>
#include <kernsel/tune/tuner.hpp>

namespace {

constexpr const char* source = R"(
__global__ void __launch_bounds__(BLOCK) scale(float alpha, const float* x, float* y, unsigned n) {
  for (unsigned item = 0; item < ITEMS; ++item) {
    const unsigned i = (blockIdx.x * ITEMS + item) * BLOCK + threadIdx.x;
    if (i < n) y[i] = alpha * x[i];
  }
}
)";

struct Scale {
  unsigned n = 0;
  static constexpr auto describe() {
    return kernsel::problem("scale", kernsel::size("n", &Scale::n));
  }
};

struct Args {
  float alpha;
  const float* x;
  float* y;
};

using Launcher = kernsel::Launcher<Scale, Args>;

kernsel::Engine<Scale, Args> scale_engine(const std::string& cache_folder) {
  const kernsel::RtcProgram program({"scale.hip", source}, {cache_folder});
  return kernsel::engine<Scale, Args>("scale")
      .knob("block", {64, 256, 1024})
      .knob("items", {1, 4, 16})
      .notes(kernsel::Notes::runtime_compilation)
      .prepare([program](const kernsel::Device& device,
                         const kernsel::Setting& setting) -> kernsel::Result<Launcher> {
        KERNSEL_ASSIGN(const kernsel::RtcKernel kernel, program.kernel(device, "scale", setting));
        const auto block = kernsel::find_value(setting, "block")->as<unsigned>();
        const auto tile = block * kernsel::find_value(setting, "items")->as<unsigned>();
        return Launcher([=](const Scale& p, const Args& a, hipStream_t stream) {
          return kernel.launch({(p.n + tile - 1) / tile, block}, stream, a.alpha, a.x, a.y, p.n);
        });
      });
}

/// The right answer comes from the host.
Args make_args(const Scale& p, kernsel::Scratch& scratch) {
  std::vector<float> x(p.n);
  std::vector<float> expected(p.n);
  for (unsigned i = 0; i < p.n; ++i) {
    x[i] = static_cast<float>(i % 1001);
    expected[i] = 1.5F * x[i];
  }
  const Args args{1.5F, scratch.input(x), scratch.output<float>(p.n)};
  scratch.reference([=](hipStream_t stream) {
    const hipError_t copied =
        hipMemcpyAsync(args.y, expected.data(), sizeof(float) * p.n, hipMemcpyHostToDevice, stream);
    return kernsel::hip_status(copied, "copying the expected values");
  });
  return args;
}

kernsel::Status run(const std::string& cache_folder) {
  const std::vector engines{scale_engine(cache_folder)};
  const auto make_runtime = [] { return kernsel::hip_runtime(); };
  KERNSEL_ASSIGN(auto tuner, kernsel::make_isolated_tuner(make_runtime, engines, make_args));
  KERNSEL_ASSIGN(auto store, kernsel::ResultsStore::in_memory());
  KERNSEL_ASSIGN(const auto report, tuner.tune({{10'001}, {4'000'001}}, store));
  KERNSEL_TRY(report.status());
  for (const kernsel::ProblemReport& each : report.problems) {
    const kernsel::Measurement& winner = each.winner()->measurement;
    fmt::print("{}: {} takes {:.2f} us\n", tuner.scope().schema.text(each.problem), winner.solution,
               winner.time_us);
  }
  return {};
}

}  // namespace

int main(int argc, char** argv) {
  const kernsel::Status status = run(argc > 1 ? argv[1] : "");
  if (!status) fmt::print(stderr, "{}\n", status.error().message());
  return status ? EXIT_SUCCESS : EXIT_FAILURE;
}
