// A tuning job whose kernels sleep, for the tests and the benchmark of jobs. Its arguments are
// NAME=VALUE, as listed in Settings.

#include <csignal>
#include <fstream>

#include <kernsel/cluster/mpi.hpp>
#include <kernsel/plan/autotune.hpp>
#include <kernsel/runtime/host.hpp>
#include <kernsel/runtime/testing.hpp>

namespace {

using namespace kernsel;
using Clock = std::chrono::steady_clock;

struct Settings {
  std::map<std::string, std::string> values{
      {"folder", ""},      //
      {"problems", "12"},  //
      {"shard", ""},       // I/N, instead of MPI
      {"sleep", "0"},      // real seconds for each simulated one
      {"timings", "0"},    // if not 0, the budget of autotune
      {"sorted", "1"},     //
      {"log", ""},         // gets a line for each launch and each recorded evaluation
      {"odd_rank", "-1"},  // the rank that differs from the rest,
      {"oddity", ""}};     // and how: device, dies, leaves, problems, folder, broken or small

  [[nodiscard]] int number(const std::string& name) const { return std::stoi(values.at(name)); }
};

struct Sleep {
  int length = 0;
  static constexpr auto describe() { return problem("sleep", size("length", &Sleep::length)); }
};

struct SleepArgs {
  float* out;
};

/// Lengths span a thousandfold, in no order.
std::vector<Sleep> problems_of(int count) {
  std::vector<Sleep> problems;
  for (int i = 0; i < count; ++i) {
    const double share = std::fmod(i * 0.6180339887, 1);
    problems.push_back({static_cast<int>(10'000 * std::pow(1000, share)) + i});
  }
  return problems;
}

/// The length tells the cost only to within a factor of two either way.
double kernel_us(int length, int a, int b) {
  const std::uint64_t hash = detail::SearchRandom::mixed(static_cast<std::uint64_t>(length));
  const double unforeseen = std::exp2(static_cast<double>(hash % 1001) / 500 - 1);
  const int astray = std::abs(a - length % 4) + std::abs(b - length / 4 % 4);
  return length * 0.003 * unforeseen * (1 + 0.06 * astray);
}

/// Its timer reports exactly what the kernels declare, and sleeps for as long.
class SleepingRuntime final : public Runtime {
 public:
  double pending_us = 0;
  double slept_seconds = 0;
  bool broken = false;

  SleepingRuntime(Device device, double scale)
      : host_(host_runtime(1), std::move(device)), scale_(scale) {}

  [[nodiscard]] const Device& device() const override { return host_.device(); }
  Result<Versions> versions() const override { return Versions{"simulated", "none"}; }
  Result<OwnedStream> create_stream() override { return host_.create_stream(); }
  Status synchronize(AnyStream stream) override { return host_.synchronize(stream); }
  Result<bool> is_capturing(AnyStream stream) override { return host_.is_capturing(stream); }
  Result<Buffer> allocate(std::size_t bytes) override {
    return broken ? fail(ErrorCode::runtime, "the GPU is lost") : host_.allocate(bytes);
  }
  Status copy(void* to, const void* from, std::size_t bytes, AnyStream stream) override {
    return host_.copy(to, from, bytes, stream);
  }
  Status fill(void* to, std::uint8_t value, std::size_t bytes, AnyStream stream) override {
    return host_.fill(to, value, bytes, stream);
  }
  Result<std::unique_ptr<Timer>> create_timer() override {
    return std::unique_ptr<Timer>(new SleepingTimer(*this));
  }

 private:
  struct SleepingTimer final : Timer {
    explicit SleepingTimer(SleepingRuntime& owner) : runtime(owner) {}

    Result<Sample> time(AnyStream /*stream*/, const std::function<Status()>& work,
                        SampleOptions /*options*/) override {
      runtime.pending_us = 0;
      KERNSEL_TRY(work());
      const double seconds = runtime.pending_us * 1e-6 * runtime.scale_;
      // A busy machine wakes a sleeper late, so the next sleep is shorter by as much.
      const Clock::time_point start = Clock::now();
      owed += std::chrono::duration<double>(seconds);
      std::this_thread::sleep_for(owed);
      if (seconds > 0) owed -= Clock::now() - start;
      runtime.slept_seconds += seconds;
      return Sample{runtime.pending_us, true};
    }

    SleepingRuntime& runtime;
    std::chrono::duration<double> owed{0};
  };

  kernsel::testing::TestRuntime host_;
  double scale_;
};

/// However the ranks are scheduled, one that is to die or break must get some problems first.
void leave_work_for_the_odd_rank(const Settings& settings) {
  const std::string& oddity = settings.values.at("oddity");
  while ((oddity == "dies" || oddity == "broken") && !std::filesystem::exists("oddity-is-over")) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

Status run(const Settings& settings) {
  const std::string& shard = settings.values.at("shard");
  KERNSEL_ASSIGN(Job job, shard.empty() ? mpi_job() : shard_job(shard));
  const std::string oddity =
      job.rank() == settings.number("odd_rank") ? settings.values.at("oddity") : "";
  if (oddity == "leaves") return fail(ErrorCode::runtime, "there is no GPU");

  const auto runtime = std::make_shared<SleepingRuntime>(
      Device{"simulated", oddity == "device" ? 2U : 1U}, std::stod(settings.values.at("sleep")));
  std::ofstream log(settings.values.at("log"), std::ios::app);
  const auto note = [&](const char* event, std::int64_t value) {
    if (log) log << fmt::format("{} {} {}\n", event, job.local_rank(), value) << std::flush;
  };
  const Engine<Sleep, SleepArgs> sleeper =
      engine<Sleep, SleepArgs>("sleeper")
          .knob("a", {0, 1, 2, 3})
          .knob("b", {0, 1, 2, 3})
          .launch(
              [&](const Sleep& sleep, const SleepArgs& args, HostStream, int a, int b) -> Status {
                if (oddity == "small" && sleep.length > 50'000) {
                  return fail(ErrorCode::runtime, "it is too long");
                }
                *args.out = 1;
                runtime->pending_us += kernel_us(sleep.length, a, b);
                note("launched", sleep.length);
                return {};
              });
  TuneOptions options;
  options.progress = [&](const TuneProgress& progress) {
    note("recorded", static_cast<std::int64_t>(progress.evaluations));
    if (oddity == "dies" && progress.evaluations == 25) raise(SIGKILL);
    if (oddity == "broken" && progress.problems_done == 3)
      std::ofstream("oddity-is-over").put('\n');
    if (oddity.empty() && progress.evaluations == 20) leave_work_for_the_odd_rank(settings);
  };
  const auto make_args = [](const Sleep&, Scratch& scratch) {
    return SleepArgs{scratch.output<float>(1)};
  };
  KERNSEL_ASSIGN(auto tuner, make_tuner(runtime, std::vector{sleeper}, make_args, options));
  runtime->broken = oddity == "broken";

  if (const auto count = static_cast<std::uint64_t>(settings.number("timings")); count != 0) {
    KERNSEL_ASSIGN(const auto report, autotune(job, tuner, problems_of(settings.number("problems")),
                                               settings.values.at("folder"), timings(count)));
    if (report) fmt::print("{}", report->text());
    return {};
  }
  const Clock::time_point start = Clock::now();
  KERNSEL_ASSIGN(
      const TuneReport report,
      job.tune(tuner, problems_of(settings.number("problems") + (oddity == "problems" ? 1 : 0)),
               {settings.values.at("folder") + (oddity == "folder" ? "-elsewhere" : ""),
                settings.number("sorted") != 0}));
  fmt::print("rank {} problems {} slept {:.3f} seconds {:.3f}\n", job.rank(),
             report.problems.size(), runtime->slept_seconds,
             std::chrono::duration<double>(Clock::now() - start).count());
  return report.status();
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  for (int i = 1; i < argc; ++i) {
    const std::string argument = argv[i];
    const std::size_t equals = argument.find('=');
    settings.values.at(argument.substr(0, equals)) = argument.substr(equals + 1);
  }
  const Status status = run(settings);
  if (!status) fmt::print(stderr, "{}\n", status.error().message());
  return status ? 0 : 1;
}
