// One tuning program for a workstation, an MPI job or a job array:
//
//   tune_job FOLDER
//   mpirun -n 8 tune_job FOLDER
//   tune_job FOLDER --shard 3/8
//
// Its kernel runs on the CPU, so that it works anywhere.

#include <kernsel/cluster/mpi.hpp>
#include <kernsel/runtime/host.hpp>

namespace {

struct Transpose {
  int rows = 0;
  int columns = 0;

  static constexpr auto describe() {
    return kernsel::problem("transpose", kernsel::size("rows", &Transpose::rows),
                            kernsel::size("columns", &Transpose::columns));
  }
};

struct Args {
  const float* in;
  float* out;
};

void transpose(const Transpose& p, const Args& args, kernsel::HostStream /*stream*/, int height,
               int width) {
  for (int top = 0; top < p.rows; top += height) {
    for (int left = 0; left < p.columns; left += width) {
      for (int i = top; i < std::min(top + height, p.rows); ++i) {
        for (int j = left; j < std::min(left + width, p.columns); ++j) {
          args.out[j * p.rows + i] = args.in[i * p.columns + j];
        }
      }
    }
  }
}

Args make_args(const Transpose& p, kernsel::Scratch& scratch) {
  const auto count = static_cast<std::uint64_t>(p.rows) * static_cast<std::uint64_t>(p.columns);
  return {scratch.input<float>(count), scratch.output<float>(count)};
}

// For GPUs, this is kernsel::hip_runtime(local_rank).
kernsel::Result<kernsel::SharedRuntime> runtime_for(int /*local_rank*/) {
  return kernsel::host_runtime(1);
}

kernsel::Status run(const std::string& folder, const char* shard) {
  const std::vector<kernsel::Engine<Transpose, Args>> engines{
      kernsel::engine<Transpose, Args>("tiled")
          .knob("height", {4, 16, 64})
          .knob("width", {4, 16, 64})
          .launch(transpose)};
  std::vector<Transpose> problems;
  for (const int rows : {32, 128, 512}) {
    for (const int columns : {32, 128, 512}) problems.push_back({rows, columns});
  }

  const auto make_runtime = [] { return runtime_for(kernsel::launcher_local_rank()); };
  KERNSEL_ASSIGN(auto tuner, kernsel::make_isolated_tuner(make_runtime, engines, make_args));
  KERNSEL_ASSIGN(auto job, shard != nullptr ? kernsel::shard_job(shard) : kernsel::mpi_job());
  KERNSEL_ASSIGN(const auto report, job.tune(tuner, problems, {folder}));

  fmt::print("rank {} of {} tuned {} problems\n", job.rank(), job.size(), report.problems.size());
  return report.status();
}

}  // namespace

int main(int argc, char** argv) {
  const bool sharded = argc == 4 && std::string_view(argv[2]) == "--shard";
  if ((argc != 2 && !sharded) || argv[1][0] == '-') {
    fmt::print(stderr, "usage: tune_job FOLDER [--shard I/N]\n");
    return 2;
  }
  const kernsel::Status status = run(argv[1], sharded ? argv[3] : nullptr);
  if (!status) fmt::print(stderr, "tune_job: {}\n", status.error().message());
  return status ? 0 : 1;
}
