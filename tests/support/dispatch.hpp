#pragma once

#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <kernsel/kernsel.hpp>
#include <kernsel/runtime/testing.hpp>

#include "support/files.hpp"
#include "support/results.hpp"

namespace kernsel::test {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Not;

enum class Element : std::uint8_t { f32, f16 };

struct Sum {
  Element dtype = Element::f32;
  std::int64_t rows = 1;
  std::int64_t columns = 1;

  static constexpr auto describe() {
    return problem("sum", kind("dtype", &Sum::dtype, "f32", "f16"), size("rows", &Sum::rows),
                   size("columns", &Sum::columns));
  }
};

inline Sum sum(std::int64_t rows, std::int64_t columns = 64) {
  return {Element::f32, rows, columns};
}

/// What the engines below do instead of arithmetic: they say that they ran.
struct Probe {
  std::string_view ran;
  int block = 0;
  int launches = 0;
  Workspace workspace;
  std::vector<std::string_view> refusing;
  std::string_view faulting;

  Status launch(std::string_view engine, Workspace given = {}) {
    ++launches;
    if (std::find(refusing.begin(), refusing.end(), engine) != refusing.end()) {
      return fail(ErrorCode::refused, "{} would rather not", engine);
    }
    if (engine == faulting) return fail(ErrorCode::runtime, "its second kernel failed");
    ran = engine;
    workspace = given;
    return {};
  }
};

using SumEngine = Engine<Sum, Probe*>;
using SumDispatcher = Dispatcher<Sum, Probe*>;

inline SumEngine plain(const char* name, Needs needs = {}) {
  return engine<Sum, Probe*>(name)
      .needs([needs](const Sum&) { return needs; })
      .launch([name](const Sum&, Probe* probe, HostStream) { return probe->launch(name); });
}

/// Its block must divide the columns.
inline SumEngine tiled(std::uint32_t version = 1) {
  return engine<Sum, Probe*>("tiled")
      .version(version)
      .knob("block", {64, 32, 8})
      .applies_if([](const Sum& p, int block) { return p.columns % block == 0; })
      .alignment(16)
      .launch([](const Sum&, Probe* probe, HostStream, int block) {
        probe->block = block;
        return probe->launch("tiled");
      });
}

/// Needs 100 bytes for each row, and checks that nothing else writes them meanwhile.
inline SumEngine split() {
  return engine<Sum, Probe*>("split")
      .needs([](const Sum& p) { return Needs{static_cast<std::uint64_t>(100 * p.rows)}; })
      .notes(Notes::nondeterministic)
      .launch([](const Sum& p, Probe* probe, HostStream, Workspace workspace) -> Status {
        std::memset(workspace.data, 0, static_cast<std::size_t>(100 * p.rows));
        *workspace.as<Probe* volatile>() = probe;
        KERNSEL_TRY(probe->launch("split", workspace));
        if (*workspace.as<Probe* volatile>() == probe) return {};
        return fail(ErrorCode::runtime, "another launch wrote to the workspace");
      });
}

inline SumDispatcher on_host(SumDispatcher::Engines engines, DispatchOptions options = {}) {
  return {host_runtime(1), std::move(engines), std::move(options)};
}

/// The engine that a launch runs.
inline std::string launched(const SumDispatcher& dispatcher, const Request<Sum>& request,
                            AnyStream stream = nullptr) {
  Probe probe;
  must(dispatcher(request, &probe, stream));
  return std::string(probe.ran);
}

inline std::vector<std::string> ranked(const SumDispatcher& dispatcher, const Sum& problem) {
  std::vector<std::string> names;
  for (const Pick& pick : must(dispatcher.find_top_solutions({problem}, 100)))
    names.push_back(pick.solution);
  return names;
}

inline Policy always(std::string_view name, const std::vector<Candidate>& candidates) {
  return policy<Sum>(name, [candidates](const Sum&) { return prefer(candidates); });
}

/// Sets a variable until the end of the scope.
class Variable {
 public:
  Variable(const char* name, const std::string& value) : name_(name) {
    setenv(name, value.c_str(), 1);
  }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { unsetenv(name_); }

 private:
  const char* name_;
};

}  // namespace kernsel::test
