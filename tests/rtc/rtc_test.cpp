#include <future>

#include <kernsel/runtime/detail/code_cache.hpp>
#include <kernsel/runtime/hip_rtc.hpp>

#include "support/files.hpp"
#include "support/results.hpp"

namespace kernsel::test {
namespace {

constexpr const char* source_text = R"(
#include "offset.h"
static_assert(ROWS_PER_BLOCK != 3, "three rows will not do");
template <class T>
__global__ void fill(T* out) { out[threadIdx.x] = ROWS_PER_BLOCK + offset + 1 / DIVISOR; }
)";

/// Compiling needs no GPU, and takes most of a second.
class Rtc : public ::testing::Test {
 protected:
  TemporaryFolder folder;
  RtcOptions options{folder.path("new/cache"), {{"offset.h", "constexpr int offset = 1;"}}};
#ifdef __HIP_PLATFORM_NVIDIA__
  Device device{"sm_90"};
#else
  Device device{"gfx90a"};
#endif

  Result<RtcCode> compile(int rows) {
    return RtcProgram({"fill.hip", source_text}, options)
        .compile(device, "fill<float>", {{"rows_per_block", rows}, {"divisor", 2.0}});
  }
};

TEST_F(Rtc, CodeIsKeptUntilItsInputsChangeOrItIsDamaged) {
  const RtcCode fresh = must(compile(1));
  EXPECT_FALSE(fresh.from_cache);
  EXPECT_THAT(fresh.symbol, mentions("_Z4fillIf"));
  const RtcCode kept = must(compile(1));
  EXPECT_EQ(std::tuple(kept.from_cache, kept.symbol, kept.image),
            std::tuple(true, fresh.symbol, fresh.image));

  const std::string path = std::filesystem::directory_iterator(options.cache_folder)->path();
  std::string bytes = contents_of(path);
  EXPECT_THAT(bytes, ::testing::StartsWith("kernsel code cache 1\n"));
  EXPECT_THAT(bytes, mentions("-DDIVISOR=2.0", device.architecture, "hipRTC"));
  bytes[bytes.size() - 100] ^= 1;
  std::ofstream(path, std::ios::binary) << bytes;
  EXPECT_FALSE(must(compile(1)).from_cache);
  EXPECT_TRUE(must(compile(1)).from_cache);

  options.headers[0].text = "constexpr int offset = 2;";
  EXPECT_NE(must(compile(1)).image, fresh.image);
  EXPECT_THAT(error_of(compile(3)),
              mentions("fill.hip", "-DROWS_PER_BLOCK=3", "three rows will not do"));
}

// A real key holds the compiler's version, so this sample goes to the cache directly.
TEST_F(Rtc, ASampleOfFormat1IsReadWholeOrNotAtAll) {
  const std::string sample = "kernsel code cache 1\n3\nkey\ncode0bb51791194b4414";
  const detail::CodeCache cache(folder.path());
  for (std::size_t size = 0; size <= sample.size(); ++size) {
    folder.write("3dc94a19365b10ec.code", sample.substr(0, size));
    EXPECT_EQ(cache.find("key").value_or("a miss"), size == sample.size() ? "code" : "a miss");
  }
}

TEST_F(Rtc, ThreadsCompileAtOnce) {
  std::vector<std::future<Result<RtcCode>>> jobs;
  for (const int rows : {1, 2, 3, 4}) {
    jobs.push_back(std::async(std::launch::async, [this, rows] { return compile(rows); }));
  }
  const RtcCode first = must(jobs[0].get());
  EXPECT_NE(must(jobs[1].get()).image, first.image);
  EXPECT_THAT(error_of(jobs[2].get()), mentions("three rows will not do"));
  EXPECT_EQ(must(jobs[3].get()).symbol, first.symbol);
  EXPECT_EQ(must(compile(1)).image, first.image);
}

TEST_F(Rtc, ACacheThatCannotBeWrittenOnlyWarns) {
  std::string warning;
  options.logger = [&](Severity, std::string_view text) { warning = text; };
  options.cache_folder = folder.write("file", "") + "/cache";
  EXPECT_FALSE(must(compile(1)).image.empty());
  EXPECT_THAT(warning, mentions("not kept", "file/cache"));
}

}  // namespace
}  // namespace kernsel::test
