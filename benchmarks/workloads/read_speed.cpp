// Writes logs of a million lines and times reading them. Fails if one takes 3 s of CPU time.
// With an argument, it times reading that timing table instead.

#include <cstdio>
#include <ctime>
#include <filesystem>

#include <sys/resource.h>
#include <unistd.h>

#include <kernsel/formats/timing_table_csv.hpp>
#include <kernsel/workload/workload.hpp>

namespace {

constexpr int line_count = 1'000'000;
constexpr double limit_seconds = 3;

std::string bench_line(int n) {
  return fmt::format(
      "hipblaslt-bench --api_method c -m 4096 -n {} -k 1024 --lda 1024 --ldb 1024 --ldc 4096 --ldd "
      "4096  --stride_a 0 --stride_b 0 --stride_c 0 --stride_d 0  --alpha 1.000000 --beta 0.000000 "
      "--transA T --transB N --batch_count 1 --scaleA 0 --scaleB 0  --a_type bf16_r --b_type "
      "bf16_r "
      "--c_type bf16_r --d_type bf16_r --scale_type f32_r --bias_type f32_r   --compute_type f32_r "
      "--algo_method index --solution_index 1234 --activation_type none",
      n);
}

std::string profile_line(int n) {
  return fmt::format(
      "- {{ rocblas_function: \"rocblas_sgemm\", transA: 'T', transB: 'N', M: 4096, N: {}, K: "
      "1024, "
      "lda: 1024, ldb: 1024, ldc: 4096, call_count: 12 }}",
      n);
}

std::string tunableop_line(int n) {
  return fmt::format("GemmTunableOp_Half_TN,tn_4096_{}_1024_ld_1024_1024_4096,Gemm_Hipblaslt_9,0.1",
                     n);
}

std::string aiter_line(int n) {
  return fmt::format(
      "(Worker_TP1 pid=9) [aiter] shape is M:{}, N:3584, K:1792, not found tuned config in "
      "a8w8_blockscale_tuned_gemm.csv, will use default config!",
      n);
}

std::string miopen_line(int n) {
  return fmt::format(
      "MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver convfp16 -n {} -c 48 -H 96 -W "
      "96 -k 80 -y 3 -x 3 -p 1 -q 1 -u 1 -v 1 -l 1 -j 1 -m conv -g 1 -F 1 -t 1",
      n);
}

std::string table_line(int n) { return fmt::format("T,N,4096,{},1024,bf16,bias", n); }

bool measure(const char* name, int distinct, std::string (*line)(int), const char* header = "") {
  const std::string path =
      std::filesystem::temp_directory_path() / fmt::format("kernsel-log-{}", getpid());
  std::FILE* file = std::fopen(path.c_str(), "w");
  if (file == nullptr) return false;
  fmt::print(file, "{}\n", header);
  for (int i = 0; i < line_count; ++i) fmt::print(file, "{}\n", line(i % distinct + 1));
  const double megabytes = static_cast<double>(std::ftell(file)) / 1e6;
  std::fclose(file);

  const std::clock_t start = std::clock();
  const auto count = [](const auto& workload) { return workload ? workload->entries.size() : 0; };
  const std::size_t found =
      line == miopen_line ? count(kernsel::read_workload_of(kernsel::convolution_schema(), {path}))
                          : count(kernsel::read_workload({path}));
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  std::remove(path.c_str());
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("{:<16} {:>4.0f} MB {:>8} problems {:>6.2f} s, peak so far {} MiB\n", name, megabytes,
             distinct, seconds, usage.ru_maxrss / 1024);
  return found == static_cast<std::size_t>(distinct) && seconds < limit_seconds;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1) {
    const std::clock_t start = std::clock();
    const auto table = kernsel::read_timing_table(argv[1]);
    if (!table) {
      fmt::print(stderr, "{}\n", table.error().message());
      return 1;
    }
    fmt::print("{} rows in {:.2f} s\n", table->entries.size(),
               static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    return 0;
  }
  bool good = measure("hipblaslt-bench", 1000, bench_line);
  good &= measure("rocBLAS profile", 1000, profile_line);
  good &= measure("TunableOp", 1000, tunableop_line);
  good &= measure("aiter", 1000, aiter_line);
  good &= measure("MIOpenDriver", 1000, miopen_line);
  good &= measure("CSV", 1000, table_line, "trans_a,trans_b,m,n,k,a_type,epilogue");
  good &= measure("hipblaslt-bench", 10'000, bench_line);
  good &= measure("hipblaslt-bench", 100'000, bench_line);
  return good ? 0 : 1;
}
