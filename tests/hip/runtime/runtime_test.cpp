#include <cstdlib>
#include <future>

#include <kernsel/dispatch/dispatcher.hpp>
#include <kernsel/runtime/detail/fork_safety.hpp>
#include <kernsel/tune/tuner.hpp>

#include "compare/planted.hpp"
#include "platform.hpp"
#include "support/files.hpp"

namespace kernsel::test {
namespace {

using Stream = GPU(Stream_t);

// The made-up GPU stands in for a kernel with this name and these arguments.
const RtcProgram program({"sums.cpp", R"(
__global__ void sum_rows(int rows, int columns, const float* matrix, float* sums) {
  const int row = blockIdx.x * HEIGHT + threadIdx.y;
  if (row >= rows) return;
  float sum = 0;
  for (int column = 0; column < columns; ++column) sum += matrix[row * columns + column];
  sums[row] = sum;
}
__global__ void use_lds() {
  extern __shared__ volatile char lds[];
  lds[0] = 1;
})"});

struct Sums {
  int rows = 0;
  int columns = 0;
  static constexpr auto describe() {
    return problem("sums", size("rows", &Sums::rows), size("columns", &Sums::columns));
  }
};

struct Args {
  const float* matrix;
  float* sums;
};

/// With a height of 3 it leaves the last rows out.
Engine<Sums, Args> sums_engine() {
  return engine<Sums, Args>("sums")
      .knob("height", {1, 3, 64})
      .prepare([](const Device& device, const Setting& setting) -> Result<Launcher<Sums, Args>> {
        KERNSEL_ASSIGN(const RtcKernel kernel, program.kernel(device, "sum_rows", setting));
        const auto height = find_value(setting, "height")->as<unsigned>();
        return Launcher<Sums, Args>([=](const Sums& p, const Args& a, Stream stream) -> Status {
          const unsigned blocks = static_cast<unsigned>(p.rows) / height;
          KERNSEL_TRY(
              kernel.launch({blocks, {1, height}}, stream, p.rows, p.columns, a.matrix, a.sums));
          return GPU_STATUS(GPU(GetLastError)(), "sum_rows");
        });
      });
}

bool is_made_up() { return std::getenv("HSA_MODEL_LIB") != nullptr; }

// It comes first, since every other test starts the GPU's runtime in this process.
TEST(BeforeTheGpuStarts, CompilingLeavesAnIsolatedTunerFreeToFork) {
  const TemporaryFolder folder;
  const RtcProgram cached({"empty.cpp", "__global__ void empty() {}"}, {folder.path()});
  must(cached.compile({is_amd ? "gfx942" : "sm_90"}, "empty"));
  must(detail::check_fork_is_safe());

  const auto make_args = [](const Sums& p, Scratch& scratch) {
    const auto rows = static_cast<std::size_t>(p.rows);
    return Args{scratch.input<float>(rows * static_cast<std::size_t>(p.columns)),
                scratch.output<float>(rows)};
  };
  TuneOptions options;
  options.timing = Timing::survey;
  auto tuner = must(make_isolated_tuner([] { return OPEN_RUNTIME(); }, std::vector{sums_engine()},
                                        make_args, options));
  auto store = must(ResultsStore::in_memory());
  const TuneReport report = must(tuner.tune({{128, 5}}, store));
  must(report.status());
  ASSERT_EQ(report.problems.at(0).candidates.size(), 3U);
  for (const CandidateResult& candidate : report.problems[0].candidates) {
    const Measurement& measured = candidate.measurement;
    if (measured.solution == "sums[height=3]") {
      EXPECT_THAT(measured.message, mentions("2 of 128 elements", "element 126 is unwritten"));
    } else {
      EXPECT_NE(measured.outcome, Outcome::failed) << measured.message;
    }
  }

  must(detail::check_fork_is_safe());
  must(OPEN_RUNTIME());
  EXPECT_THAT(error_of(detail::check_fork_is_safe()), mentions(is_amd ? "HIP" : "CUDA", "fork"));
}

class Gpu : public ::testing::Test {
 protected:
  SharedRuntime runtime = must(OPEN_RUNTIME());
  OwnedStream stream = must(runtime->create_stream());
  Buffer matrix = must(runtime->allocate(6 * sizeof(float)));
  Buffer sums = must(runtime->allocate(2 * sizeof(float)));
  Args args{matrix.as<float>(), sums.as<float>()};
  Dispatcher<Sums, Args> dispatcher{runtime, {sums_engine()}};
  std::string warnings;
  detail::StreamComparer comparer{TuneOptions().compare, *runtime, stream,
                                  [this](Severity, std::string_view text) { warnings += text; }};

  void SetUp() override {
    const float values[] = {1, 2, 3, 4, 5, 6};
    must(runtime->copy(matrix.data(), values, sizeof values, stream));
    must(runtime->fill(sums.data(), 0, sums.size(), stream));
    must(runtime->synchronize(stream));
  }

  void TearDown() override { unsetenv("MADE_UP_GPU_IDLE"); }

  std::vector<float> read_sums() {
    std::vector<float> values(2);
    must(runtime->copy(values.data(), sums.data(), sums.size(), stream));
    must(runtime->synchronize(stream));
    return values;
  }

  static void handle_an_error() {
    void* memory = nullptr;
    ASSERT_NE(GPU(Malloc)(&memory, std::size_t{1} << 50U), GPU(Success));
  }
};

TEST_F(Gpu, DescribesItself) {
  const Device& device = runtime->device();
  fmt::print("{} with {}\n", device.name(), must(runtime->versions()).runtime);
  EXPECT_TRUE(detail::is_same_model(device, must(named_device(device.name()))));
  EXPECT_NE(device.chip_id, 0U);
  EXPECT_GE(device.lds_bytes, 64U << 10U);
  if (is_made_up()) {
    EXPECT_EQ(std::pair(device.name(), device.xcd_count),
              std::pair(std::string("gfx942:304:0x74a1"), 8U));
  }
}

TEST_F(Gpu, ItsOwnErrorsAreReportedOnce) {
  EXPECT_THAT(error_of(runtime->allocate(std::size_t{1} << 50U)),
              mentions("Malloc of 1125899906842624 bytes", "out of memory"));
  EXPECT_THAT(error_of(OPEN_RUNTIME(999)), mentions("GPU 999"));
  EXPECT_EQ(GPU(GetLastError)(), GPU(Success));
}

TEST_F(Gpu, AnErrorThatTheApplicationHandledIsNotBlamedOnALaunch) {
  for (int launch = 0; launch < 2; ++launch) {
    handle_an_error();
    must(dispatcher({2, 3}, args, stream));
  }
  EXPECT_THAT(read_sums(), ::testing::ElementsAre(6, 15));
  const auto timer = must(runtime->create_timer());
  handle_an_error();
  must(timer->time(stream, [] { return Status(); }, {}));
}

TEST_F(Gpu, TimesWorkWithoutTheHostsDelays) {
  const auto timer = must(runtime->create_timer());
  const auto launch = [&] { return dispatcher({2, 3}, args, stream); };
  must(launch());
  const Sample sample = must(timer->time(stream, launch, {}));
  EXPECT_GT(sample.time_us, 0);
  EXPECT_FALSE(
      must(timer->time(stream, [&] { return runtime->synchronize(stream); }, {})).device_only);
}

TEST_F(Gpu, ALaunchIsCapturedAndReplayed) {
  must(dispatcher.prepare({{2, 3}}, stream));
  GPU(Graph_t) graph = nullptr;
  GPU(GraphExec_t) replay = nullptr;
  must(GPU_STATUS(GPU(StreamBeginCapture)(stream.get(), GPU(StreamCaptureModeGlobal)), "begin"));
  EXPECT_TRUE(must(runtime->is_capturing(stream)));
  must(runtime->allocate(8));
  must(dispatcher({2, 3}, args, stream));
  must(GPU_STATUS(GPU(StreamEndCapture)(stream.get(), &graph), "end"));
  EXPECT_FALSE(must(runtime->is_capturing(stream)));
  EXPECT_THAT(read_sums(), ::testing::ElementsAre(0, 0));
  must(GPU_STATUS(GPU(GraphInstantiateWithFlags)(&replay, graph, 0), "instantiate"));
  must(GPU_STATUS(GPU(GraphLaunch)(replay, stream.get()), "replay"));
  EXPECT_THAT(read_sums(), ::testing::ElementsAre(6, 15));
  must(GPU_STATUS(GPU(GraphExecDestroy)(replay), "destroy"));
  must(GPU_STATUS(GPU(GraphDestroy)(graph), "destroy"));
}

TEST_F(Gpu, AKernelGetsAllTheLdsAndNoGridIsCutShort) {
  const std::uint32_t lds = runtime->device().lds_bytes;
  const RtcKernel kernel = must(program.kernel(runtime->device(), "use_lds", {{"height", 1}}));
  must(kernel.launch({1, 64, lds}, stream.get()));
  must(runtime->synchronize(stream));
  EXPECT_THAT(error_of(kernel.launch({1, 64, lds + 1024}, stream.get())), mentions("Launch"));
  if (!is_amd) return;
  const Status whole = kernel.launch({(1U << 24U) + 1, 256, 1}, stream.get());
  EXPECT_THAT(error_of(whole), mentions("4294967552 threads along x"));
}

TEST_F(Gpu, ThreadsBuildKernelsThatOthersLaunch) {
  std::vector<std::future<RtcKernel>> built;
  for (const int height : {2, 2, 4, 8, 16}) {
    built.push_back(std::async(std::launch::async, [this, height] {
      return must(program.kernel(runtime->device(), "sum_rows", {{"height", height}}));
    }));
  }
  std::vector<RtcKernel> kernels;
  kernels.reserve(built.size());
  for (auto& each : built) kernels.push_back(each.get());
  EXPECT_EQ(kernels[0].function(), kernels[1].function());
  for (const RtcKernel& kernel : kernels) {
    must(runtime->fill(sums.data(), 0, sums.size(), stream));
    must(runtime->synchronize(stream));
    const auto launch = [&] {
      return kernel.launch({1, {1, 2}}, nullptr, 2, 3, args.matrix, args.sums);
    };
    must(std::async(std::launch::async, launch).get());
    must(runtime->synchronize(nullptr));
    EXPECT_THAT(read_sums(), ::testing::ElementsAre(6, 15));
  }
}

TEST_F(Gpu, TheDefaultComparerWorksThere) {
  expect_planted_found(*runtime, comparer, 100, 3000);
  expect_planted_found(*runtime, comparer, 7, is_made_up() ? 100'000 : 5'000'000);
  EXPECT_EQ(warnings, "");
}

TEST_F(Gpu, AComparerWhoseKernelDoesNotRunPassesNothing) {
  if (!is_made_up()) GTEST_SKIP() << "only the made-up GPU can be told to do nothing";
  const std::vector same{detail::same_bytes(sums.data(), sums.data(), 8)};
  must(comparer.compare(same));
  setenv("MADE_UP_GPU_IDLE", "1", 1);
  EXPECT_THAT(error_of(comparer.compare(same)), mentions("not compared", "0 of 8"));

  detail::StreamComparer late(compare_on_gpu(), *runtime, stream,
                              [this](Severity, std::string_view text) { warnings += text; });
  expect_planted_found(*runtime, late, 5, 3000);
  EXPECT_THAT(warnings, mentions("on the host", "did not run"));
}

}  // namespace
}  // namespace kernsel::test
