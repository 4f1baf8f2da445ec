#include <csignal>
#include <random>
#include <thread>

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <kernsel/results/detail/sqlite.hpp>

#include "support/files.hpp"
#include "support/stores.hpp"

namespace kernsel::test {
namespace {

/// Runs `work` in a child, which prints its error and exits with 1 if it fails.
template <class Work>
pid_t start_child(Work work) {
  const pid_t child = fork();
  if (child < 0) throw std::runtime_error("cannot fork");
  if (child != 0) return child;
  const Status status = work();
  if (!status) fmt::print(stderr, "{}\n", status.error().message());
  _exit(status ? 0 : 1);
}

/// The child's exit code, or minus its signal.
int wait_for_child(pid_t child) {
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

std::string numbered_solution(std::int64_t number) { return fmt::format("tiled[n={}]", number); }

TEST(Durability, SixteenWritersKilledAtRandomLoseNothingAcknowledged) {
  constexpr std::size_t writers = 16;
  const TemporaryFolder folder;
  const ResultsScope scope = softmax_scope();
  using Counts = std::array<std::atomic<std::int64_t>, writers>;
  void* const shared =
      mmap(nullptr, sizeof(Counts), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(shared, MAP_FAILED);
  Counts& acknowledged = *new (shared) Counts{};
  const auto problem_of = [](std::size_t writer) {
    return AnyProblem{{0, static_cast<std::int64_t>(writer), 1}};
  };
  const auto start_writer = [&](std::size_t writer) {
    return start_child([&]() -> Status {
      // Reopening often lets a kill land in opening and closing too. The bound ends an orphan.
      for (int opened = 0; opened < 2000; ++opened) {
        KERNSEL_ASSIGN(ResultsStore store, ResultsStore::open(folder.path("results.db")));
        for (int i = 0; i < 10; ++i) {
          const Measurement entry = timed(numbered_solution(acknowledged[writer]), 1);
          KERNSEL_TRY(store.record(scope, problem_of(writer), entry));
          ++acknowledged[writer];
        }
      }
      return {};
    });
  };

  std::array<pid_t, writers> children{};
  for (std::size_t i = 0; i < writers; ++i) children[i] = start_writer(i);
  std::mt19937 random(1);
  const auto all_wrote = [&] {
    return std::all_of(acknowledged.begin(), acknowledged.end(), [](auto& n) { return n > 0; });
  };
  for (int kills = 0; (kills < 100 || !all_wrote()) && kills < 5000 && !HasFailure(); ++kills) {
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 10'000));
    const std::size_t victim = random() % writers;
    kill(children[victim], SIGKILL);
    EXPECT_EQ(wait_for_child(children[victim]), -SIGKILL);
    children[victim] = start_writer(victim);
  }
  for (const pid_t child : children) kill(child, SIGKILL);
  for (const pid_t child : children) EXPECT_EQ(wait_for_child(child), -SIGKILL);

  EXPECT_TRUE(all_wrote());
  const ResultsStore store = must(ResultsStore::open(folder.path("results.db"), {true}));
  std::int64_t total = 0;
  for (std::size_t i = 0; i < writers; ++i) {
    std::vector<std::string> names;
    for (std::int64_t n = 0; n < acknowledged[i]; ++n) names.push_back(numbered_solution(n));
    EXPECT_THAT(untried_in(store, scope, problem_of(i), names), ::testing::IsEmpty());
    total += acknowledged[i];
  }
  RecordProperty("acknowledged", std::to_string(total));
  auto database = must(detail::Database::open(store.path(), SQLITE_OPEN_READONLY, nullptr));
  EXPECT_EQ(must(database.integer("SELECT integrity_check = 'ok' FROM pragma_integrity_check")), 1);
  munmap(shared, sizeof(Counts));
}

TEST(Durability, AKilledWriterWithoutLocksLosesNothing) {
  const TemporaryFolder folder;
  const std::string path = folder.path("rank.db");
  const pid_t child = start_child([&]() -> Status {
    KERNSEL_ASSIGN(ResultsStore store, ResultsStore::open(path, {false, false}));
    KERNSEL_TRY(store.record(softmax_scope(), {{0, 1, 1}}, timed("simple", 3)));
    raise(SIGKILL);
    return {};
  });
  ASSERT_EQ(wait_for_child(child), -SIGKILL);
  EXPECT_FALSE(std::filesystem::exists(path + "-shm"));
  for (const StoreOptions options : {StoreOptions{true, false}, {true, true}, {false, false}}) {
    EXPECT_THAT(times_in(must(ResultsStore::open(path, options)), softmax_scope(), {{0, 1, 1}}),
                ::testing::ElementsAre("simple=3"));
  }
}

TEST(Durability, ThreadsShareOneStore) {
  ResultsStore store = must(ResultsStore::in_memory());
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (std::int64_t rows = 0; rows < 4; ++rows) {
    threads.emplace_back([store, rows]() mutable {
      for (int n = 0; n < 50; ++n) {
        must(store.record(softmax_scope(), {{0, rows, 1}}, timed(numbered_solution(n), 1)));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(must(store.timing_table(softmax_scope())).entries.size(), 200U);
}

/// While it lives, SQLite's writes fail as they do on a full disk, through SQLite's hook for tests.
class FullDisk {
 public:
  FullDisk() {
    ssize_t (*const refuse)(int, const void*, size_t, off_t) = [](int, const void*, size_t, off_t) {
      errno = ENOSPC;
      return ssize_t{-1};
    };
    for (const char* call : {"pwrite", "pwrite64"}) {
      if (vfs_->xGetSystemCall(vfs_, call) == nullptr) continue;
      vfs_->xSetSystemCall(vfs_, call, reinterpret_cast<sqlite3_syscall_ptr>(refuse));
    }
  }
  FullDisk(const FullDisk&) = delete;
  FullDisk& operator=(const FullDisk&) = delete;
  ~FullDisk() { vfs_->xSetSystemCall(vfs_, nullptr, nullptr); }

 private:
  sqlite3_vfs* vfs_ = sqlite3_vfs_find(nullptr);
};

TEST(Durability, AFullDiskIsAClearErrorAndLosesNothing) {
  const TemporaryFolder folder;
  const ResultsScope scope = softmax_scope();
  const AnyProblem problem{{0, 1, 1}};
  ResultsStore store = must(ResultsStore::open(folder.path("results.db")));
  must(store.record(scope, problem, timed("simple", 3)));
  {
    const FullDisk full;
    EXPECT_THAT(error_of(store.record(scope, problem, timed("tiled[n=1]", 2))),
                mentions("results.db", "the disk is full"));
    EXPECT_THAT(error_of(ResultsStore::open(folder.path("new.db"))),
                mentions("new.db", "the disk is full"));
    EXPECT_THAT(times_in(store, scope, problem), ::testing::ElementsAre("simple=3"));
  }
  must(store.record(scope, problem, timed("tiled[n=2]", 1)));
  EXPECT_THAT(times_in(must(ResultsStore::open(store.path())), scope, problem),
              ::testing::ElementsAre("simple=3", "tiled[n=2]=1"));
}

TEST(Durability, FlushingDoesNotWaitForAReader) {
  const TemporaryFolder folder;
  ResultsStore store = must(ResultsStore::open(folder.path("results.db")));
  must(store.record(softmax_scope(), {{0, 1, 1}}, timed("simple", 3)));
  sqlite3* reader = nullptr;
  ASSERT_EQ(sqlite3_open(store.path().c_str(), &reader), SQLITE_OK);
  ASSERT_EQ(sqlite3_exec(reader, "BEGIN; SELECT * FROM winners", nullptr, nullptr, nullptr),
            SQLITE_OK);
  must(store.record(softmax_scope(), {{0, 1, 1}}, timed("tiled", 2)));
  const auto start = std::chrono::steady_clock::now();
  must(store.flush());
  EXPECT_LT(std::chrono::steady_clock::now() - start, std::chrono::seconds(50));  // A lock gets 60.
  sqlite3_close(reader);
  must(must(ResultsStore::in_memory()).flush());
}

TEST(Durability, ProcessesThatComeAndGoNeverTurnOneAnotherAway) {
  const TemporaryFolder folder;
  const std::string path = folder.path("odd ?name#%41.db");
  std::array<pid_t, 3> children{};
  for (std::size_t i = 0; i < children.size(); ++i) {
    children[i] = start_child([&]() -> Status {
      for (int n = 0; n < 25; ++n) {
        KERNSEL_ASSIGN(ResultsStore store, ResultsStore::open(path));
        KERNSEL_TRY(store.record(softmax_scope(), {{0, static_cast<std::int64_t>(i), n}},
                                 timed("simple", 1)));
      }
      return {};
    });
  }
  for (const pid_t child : children) EXPECT_EQ(wait_for_child(child), 0);
  EXPECT_TRUE(std::filesystem::exists(path));
  EXPECT_EQ(must(must(ResultsStore::open(path)).winners(softmax_scope())).size(), 75U);
}

Status answers_but_cannot_record(const std::string& path) {
  constexpr uid_t nobody = 65534;  // Permissions do not bind root.
  if (geteuid() == 0 && setuid(nobody) != 0) return fail(ErrorCode::io, "cannot leave root");
  KERNSEL_ASSIGN(ResultsStore store, ResultsStore::open(path));
  KERNSEL_ASSIGN(const auto winner, store.winner(softmax_scope(), {{0, 1, 1}}));
  const std::string refusal =
      error_of(store.record(softmax_scope(), {{0, 1, 1}}, timed("tiled", 1)));
  if (winner && store.read_only() && refusal.find("read-only") != std::string::npos) return {};
  return fail(ErrorCode::io, "recording gave: {}", refusal);
}

TEST(Durability, AStoreThatCannotBeWrittenStillAnswers) {
  namespace fs = std::filesystem;
  const TemporaryFolder folder;
  {
    ResultsStore store = must(ResultsStore::open(folder.path("closed.db")));
    must(store.record(softmax_scope(), {{0, 1, 1}}, timed("simple", 3)));
    for (const std::string suffix : {"", "-wal"}) {
      fs::copy(store.path() + suffix, folder.path("copied.db" + suffix));
    }
  }
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 3);
  fs::copy(folder.path("closed.db"), folder.path("logging.db"));
  must(must(detail::Database::open(folder.path("logging.db"), SQLITE_OPEN_READWRITE, nullptr))
           .execute("PRAGMA journal_mode = WAL"));

  fs::permissions(folder.path(), fs::perms{0555});
  for (const fs::perms permissions : {fs::perms{0444}, fs::perms{0666}}) {
    for (const auto& file : fs::directory_iterator(folder.path()))
      fs::permissions(file, permissions);
    for (const char* name : {"closed.db", "copied.db", "logging.db"}) {
      const pid_t reader =
          start_child([&] { return answers_but_cannot_record(folder.path(name)); });
      EXPECT_EQ(wait_for_child(reader), 0) << name;
    }
  }
  fs::permissions(folder.path(), fs::perms::owner_all);
}

}  // namespace
}  // namespace kernsel::test
