#pragma once

#include <kernsel/formats/library_json.hpp>
#include <kernsel/formats/override_file.hpp>
#include <kernsel/formats/override_writer.hpp>
#include <kernsel/formats/problem_list.hpp>
#include <kernsel/formats/read_library.hpp>
#include <kernsel/formats/recorded_space_csv.hpp>
#include <kernsel/formats/timing_table_csv.hpp>
#include <kernsel/formats/workload.hpp>
#include <kernsel/formats/workload_text.hpp>
#include <kernsel/gemm/gemm.hpp>
#include <kernsel/kernsel.hpp>
#include <kernsel/knobs/sweep.hpp>
#include <kernsel/learn/evaluate.hpp>
#include <kernsel/learn/learn.hpp>
#include <kernsel/learn/propose.hpp>
#include <kernsel/learn/prune.hpp>
#include <kernsel/learn/suspects.hpp>
#include <kernsel/runtime/testing.hpp>
#include <kernsel/tree/builder.hpp>
#include <kernsel/tree/embedded_library.hpp>
#include <kernsel/tree/library_file.hpp>
#include <kernsel/tree/testing.hpp>
#include <kernsel/tune/job.hpp>
#include <kernsel/tune/model_search.hpp>
#include <kernsel/tune/replay.hpp>
#include <kernsel/tune/results_store.hpp>
#include <kernsel/tune/strategies.hpp>
#include <kernsel/tune/tune.hpp>

#include "support/files.hpp"
#include "support/results.hpp"

// The problem and engines of a small library, which doubles the elements of a matrix.

namespace user {

using namespace kernsel;
using kernsel::test::error_of;
using kernsel::test::mentions;
using kernsel::test::must;
using kernsel::test::TemporaryFolder;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;

struct Rows {
  std::int64_t rows = 1;
  std::int64_t columns = 1;
  std::uint8_t type = 0;
  std::int64_t pitch = 0;

  static constexpr auto describe() {
    return kernsel::problem(
        "rows", kernsel::size("rows", &Rows::rows), kernsel::size("columns", &Rows::columns),
        kernsel::kind("type", &Rows::type, "f32", "f16"), kernsel::extra("pitch", &Rows::pitch));
  }

  [[nodiscard]] std::size_t count() const { return static_cast<std::size_t>(rows * columns); }
};

struct Args {
  const float* x = nullptr;
  float* y = nullptr;
};

inline void double_all(const Rows& problem, const Args& args, HostStream stream) {
  stream.parallel_for(problem.count(), [&](std::size_t i) { args.y[i] = 2 * args.x[i]; });
}

inline Engine<Rows, Args> tiled() {
  return engine<Rows, Args>("tiled")
      .version(2)
      .knob("block", constants<8, 16, 32>)
      .compile_if([](int block) { return block != 32; })
      .knob("split", {2, 1})
      .by_default(1)
      .described("parts of a row")
      .knob<int>({"old", 0, IntegerRange{0, 4, 2}})
      .deprecated()
      .require("large blocks do not split",
               [](int block, int split, int) { return block == 8 || split == 1; })
      .applies_if([](const Rows& problem, int block, auto...) { return problem.columns >= block; })
      .needs([](const Rows&, const Device&, int, int split, int) {
        return Needs{split == 1 ? 0U : 64U};
      })
      .notes(Notes::matrix_core)
      .alignment(4)
      .launch([](const Rows& problem, const Args& args, HostStream stream, Workspace, auto, int,
                 int) { double_all(problem, args, stream); });
}

inline Engine<Rows, Args> plain() {
  return engine<Rows, Args>("plain").prepare(
      [](const Device&, const Setting&) -> Result<Launcher<Rows, Args>> {
        return Launcher<Rows, Args>([](const Rows& problem, const Args& args, HostStream stream) {
          double_all(problem, args, stream);
        });
      });
}

inline const Device mi210{"gfx90a", 104};

inline std::string sample(const std::string& name) {
  return KERNSEL_SOURCE_DIR "/tests/samples/" + name;
}

}  // namespace user
