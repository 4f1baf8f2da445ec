// Checks and times a CUDA kernel at each block size, with no HIP anywhere.
#include <kernsel/runtime/cuda.hpp>
#include <kernsel/tune/tuner.hpp>

struct Scale {
  unsigned n = 0;
  static constexpr auto describe() {
    return kernsel::problem("scale", kernsel::size("n", &Scale::n));
  }
};

struct Args {
  const float* x;
  float* y;
};

__global__ void scale(Args args, unsigned n) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) args.y[i] = 2 * args.x[i];
}

kernsel::Status launch(const Scale& p, const Args& args, cudaStream_t stream, int block) {
  scale<<<(p.n + block - 1) / block, block, 0, stream>>>(args, p.n);
  return kernsel::cuda_status(cudaGetLastError(), "scale");
}

Args make_args(const Scale& p, kernsel::Scratch& scratch) {
  return {scratch.input<float>(p.n), scratch.output<float>(p.n)};
}

kernsel::Status run() {
  const std::vector<kernsel::Engine<Scale, Args>> engines{
      kernsel::engine<Scale, Args>("scale").knob("block", {32, 256, 1024}).launch(launch)};
  KERNSEL_ASSIGN(const auto runtime, kernsel::cuda_runtime());
  KERNSEL_ASSIGN(auto tuner, kernsel::make_tuner(runtime, engines, make_args));
  KERNSEL_ASSIGN(auto store, kernsel::ResultsStore::in_memory());
  KERNSEL_ASSIGN(const auto report, tuner.tune({{4'000'001}}, store));
  KERNSEL_TRY(report.status());
  const kernsel::Measurement& winner = report.problems[0].winner()->measurement;
  fmt::print("{} takes {:.2f} us on {}\n", winner.solution, winner.time_us,
             runtime->device().name());
  return {};
}

int main() {
  const kernsel::Status status = run();
  if (!status) fmt::print(stderr, "error: {}\n", status.error().message());
  return status ? 0 : 1;
}
