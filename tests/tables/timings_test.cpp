#include <kernsel/formats/recorded_space_csv.hpp>
#include <kernsel/workload/timings.hpp>

#include "support/results.hpp"

namespace kernsel::test {
namespace {

/// Each entry as `problem solution time|`, and then the notes; or the error.
std::string entries_in(const std::vector<TextSource>& sources, TimingOptions options = {}) {
  std::string notes;
  options.logger = [&](Severity, std::string_view note) { notes.append("\n").append(note); };
  const auto table = read_timings(sources, options);
  if (!table) return error_of(table);
  std::string text;
  for (const TimingTable::Entry& entry : table->entries) {
    const std::string time = entry.outcome == Outcome::failed ? "failed"
                             : entry.outcome == Outcome::inadmissible
                                 ? "inadmissible"
                                 : fmt::format("{:g}", entry.time_us);
    text += fmt::format("{} {} {}|", table->schema.text(table->problems[entry.problem]),
                        table->solutions[entry.solution], time);
  }
  return text + notes;
}

std::string entries_in(const std::string& text, const TimingOptions& options = {}) {
  return entries_in(std::vector{TextSource::memory(text, "t")}, options);
}

std::string bare_entries_in(const std::string& text, const TimingOptions& options = {}) {
  const std::string all = entries_in(text, options);
  return all.substr(0, all.find('\n'));
}

/// Eight problems of three variants, with one more column before `variant`.
template <class Cell>
std::string table_with(const std::string& column, Cell cell) {
  std::string csv = "m,n," + column + ",variant,time_us\n";
  for (int row = 0; row < 24; ++row) {
    csv += fmt::format("{},{},{},tile{},{}\n", 8 << row / 6, 256 << row / 3 % 2, cell(row), row % 3,
                       5 + row);
  }
  return csv;
}

TEST(Timings, NeverTakesAKnobARowNumberOrAThroughputForASize) {
  const std::string knob = table_with("block", [](int row) { return 16 << row % 3; });
  EXPECT_THAT(entries_in(knob),
              mentions("no problem has two variants", "block follows the variant", "8 problems"));
  TimingOptions options;
  options.knobs = {"block"};
  const TimingTable table = must(read_timings({TextSource::memory(knob)}, options));
  EXPECT_EQ(table.problems.size(), 8U);
  EXPECT_EQ(table.solutions.at(2), "tile2");
  EXPECT_EQ(table.settings.at(2), (Setting{{"block", 64}}));

  const auto number = [](int row) { return 1000 + 7 * row; };
  EXPECT_THAT(entries_in(table_with("serial", number)),
              mentions("serial differs from row to row", "--ignore serial"));
  for (const std::string& csv : {table_with("gflops", number), table_with("Unnamed: 0", number),
                                 table_with("score", [](int row) { return row + 0.25; })}) {
    EXPECT_EQ(must(read_timings({TextSource::memory(csv)})).problems.size(), 8U) << csv;
    EXPECT_THAT(entries_in(csv), mentions("ignored: "));
  }
  EXPECT_THAT(entries_in(table_with("block", [](int row) { return row % 3 == 0 ? 1 : 2; })),
              mentions("block follows the variant"));
  EXPECT_THAT(entries_in("n,variant,time_us\n1,a,1\n2,b,1\n3,a,1\n"),
              mentions("n=3 a 1|", "scores say nothing"));
}

TEST(Timings, KeepsASizeThatIsNamedLikeAMeasurement) {
  EXPECT_EQ(bare_entries_in("n,bandwidth,variant,time_us\n8,1,a,1\n8,1,b,2\n8,3,a,4\n8,3,b,3\n"),
            "n=8 bandwidth=1 a 1|n=8 bandwidth=1 b 2|n=8 bandwidth=3 a 4|n=8 bandwidth=3 b 3|");
  EXPECT_EQ(bare_entries_in("n,bandwidth,variant,time_us\n8,80,a,1\n8,40,b,2\n"),
            "n=8 a 1|n=8 b 2|");
}

TEST(Timings, UsesTheColumnsAfterTheVariant) {
  EXPECT_EQ(
      bare_entries_in(
          "m,variant,time_us,status\n8,good,5,ok\n8,broken,0.9,runtime_failed\n8,odd,,skipped\n"),
      "m=8 good 5|m=8 broken failed|m=8 odd inadmissible|");
  EXPECT_EQ(bare_entries_in("m,variant,time_us,correct\n8,a,5,True\n8,b,1,False\n"),
            "m=8 a 5|m=8 b failed|");
  EXPECT_THAT(entries_in("m,variant,time_us,status\n8,a,5,0\n"),
              mentions("line 2", "'status'", "'0'"));
  const std::string types =
      "m,variant,dtype,time_us\n8,a,bf16,10\n8,b,bf16,30\n8,a,fp8,50\n8,b,fp8,8\n";
  EXPECT_EQ(bare_entries_in(types),
            "m=8 dtype=bf16 a 10|m=8 dtype=bf16 b 30|m=8 dtype=fp8 a 50|m=8 dtype=fp8 b 8|");
  TimingOptions known;
  known.schema = Schema{"", {{"m"}}};
  EXPECT_THAT(entries_in(types, known), mentions("differ in 'dtype', which is ignored"));
  EXPECT_EQ(bare_entries_in("m,variant,block,time_us\n8,a,1,5\n8,a,2,6\n8,b,,7\n"),
            "m=8 a[block=1] 5|m=8 a[block=2] 6|m=8 b 7|");
  EXPECT_EQ(bare_entries_in("m,variant,knob_x,time_us\n8,a,1,5\n8,a,2,6\n"),
            "m=8 a[x=1] 5|m=8 a[x=2] 6|");
  EXPECT_EQ(bare_entries_in("m,variant,run,time_us\n8,a,1,5\n8,a,2,6\n8,a,3,90\n"), "m=8 a 6|");
}

TEST(Timings, TakesAMissingTimeForAFailedRun) {
  for (const char* time : {"inf", "", "nan", "N/A", "-1", "timeout"}) {
    EXPECT_EQ(entries_in(fmt::format("n,variant,time_us\n1,a,{}\n1,b,2\n", time)),
              "n=1 a failed|n=1 b 2|\nt, line 2: a run that failed or has no time")
        << time;
  }
}

TEST(Timings, ReadsOtherNamesAndUnits) {
  for (const char* csv :
       {"n,kernel,time_ms\n8,a,0.005\n8,b,0.02\n", "N;Impl;Latency (µs)\n8;a;5,0\n8;b;20\n",
        "n,name,DurationNs\n8,a,5000\n8,b,2e4\n",
        "n,algo,std_ms,mean_ms,median_ms,compile_time_s\n8,a,1,1,0.005,3\n8,b,1,1,0.02,4\n",
        "n,solution,time,unit\n8,a,5,us\n8,b,0.02,ms\n", "n,variant,time\n8,a,5 us\n8,b,0.02ms\n",
        "n,provider,GB/s\n8,a,200000\n8,b,50000\n", "n,a_ms,b time (us)\n8,0.005,20\n16,,\n"}) {
    EXPECT_EQ(bare_entries_in(csv), "n=8 a 5|n=8 b 20|") << csv;
  }
  EXPECT_THAT(entries_in("n,kernel,time_ms,tflops\n8,a,1,2\n"),
              mentions("t is read as sizes: n; solution: kernel; time: time_ms; ignored: tflops"));
  EXPECT_THAT(entries_in("n,kernel,time\n8,a,1\n"), mentions("taken as us"));
}

TEST(Timings, AsksWhetherMoreIsBetterWhereNoNameSays) {
  const std::string csv = "size,Triton,Torch\n8.000000,2.5,4.0\n16.000000,5.0,0.5\n";
  EXPECT_THAT(entries_in(csv), mentions("--unit"));
  TimingOptions options;
  options.unit = TimeUnit::ms;
  EXPECT_EQ(bare_entries_in(csv, options),
            "size=8 Triton 2500|size=8 Torch 4000|size=16 Triton 5000|size=16 Torch 500|");
  options.unit = TimeUnit::rate;
  options.times = {"torch", "triton"};
  EXPECT_THAT(entries_in(csv, options),
              ::testing::StartsWith("size=8 Torch 250000|size=8 Triton 400000|"));
}

TEST(Timings, NamesSolutionsByTheirKnobsAndLetsOptionsNameColumns) {
  EXPECT_EQ(bare_entries_in("m,BLOCK_M,num_warps,ms\n8,16,4,1\n8,32,4,2\n"),
            "m=8 kernel[BLOCK_M=16,num_warps=4] 1000|m=8 kernel[BLOCK_M=32,num_warps=4] 2000|");
  const std::string csv = "gpu,x,y,who,t\nA,1,7,p,2\nA,1,8,p,3\nB,1,7,p,9\n";
  TimingOptions options;
  options.times = {"t"};
  options.unit = TimeUnit::us;
  options.solution = "who";
  options.knobs = {"y"};
  EXPECT_THAT(entries_in(csv, options), mentions("gpu=b x=1 p[y=7] 9|", "several devices"));
  options.where = {{"gpu", "a"}};
  EXPECT_EQ(bare_entries_in(csv, options), "x=1 p[y=7] 2|x=1 p[y=8] 3|");
  options.knobs = {"yy"};
  EXPECT_THAT(entries_in(csv, options), mentions("no column 'yy'"));
}

TEST(Timings, ReadsGoogleBenchmarkInEachForm) {
  for (
      const char* text :
      {"2026-01-01T00:00:00\nRun on (2 X 2000 MHz CPU "
       "s)\nname,iterations,real_time,cpu_time,time_unit,label,error_occurred,error_message\n"
       "\"sum<int>/64/rows:2/manual_time\",9,1500,1,ns,,,\n\"sum<int>/64/rows:2/"
       "manual_time_stddev\",9,0,0,ns,,,\n\"Fix/wave/64/rows:2\",,,,,,true,\"bad\"\n",
       "Benchmark        Time     CPU   Iterations\n------\nsum<int>/64/rows:2/manual_time  1.5 us "
       " 1 us  9\nFix/wave/64/rows:2 ERROR OCCURRED: 'bad'\n",
       R"({"context": {}, "benchmarks": [{"name": "sum<int>/64/rows:2", "real_time": 0.0015, "time_unit": "ms"},
               {"name": "sum<int>/64/rows:2_cv", "run_type": "aggregate", "aggregate_name": "cv", "real_time": NaN},
               {"name": "Fix/wave/64/rows:2", "error_occurred": true}]})"}) {
    EXPECT_EQ(bare_entries_in(text), "arg0=64 rows=2 sum<int> 1.5|arg0=64 rows=2 Fix/wave failed|")
        << text;
  }
}

TEST(Timings, ReadsNvbenchInEachForm) {
  const auto state = [](int block, const char* rest) {
    return fmt::format(
        R"({{"device": 0, "axis_values": [{{"name": "T", "value": "F32"}}, {{"name": "Elements", "value": "1024"}}, {{"name": "BlockSize", "value": "{}"}}], {}}})",
        block, rest);
  };
  for (
      const std::string& text :
      {std::string(
           "Benchmark,Device,Device Name,T,Elements (pow2),Elements,BlockSize,Skipped,Samples,CPU "
           "Time (sec),Noise,GPU Time (sec),Noise,Elem/s (elem/sec),Samples,Batch GPU (sec)\n"
           "copy,0,H100,F32,2^10,1024,64,No,9,9e-6,0.1,2e-6,0.1,5e8,90,1e-6\ncopy,0,H100,F32,2^10,"
           "1024,128,Yes,,,,,,,,\n"),
       fmt::format(
           R"({{"devices": [{{"id": 0, "name": "H100"}}], "benchmarks": [{{"name": "copy", "states": [{}, {}]}}]}})",
           state(
               64,
               R"("summaries": [{"tag": "nv/cold/time/gpu/mean", "data": [{"name": "value", "value": "2e-6"}]}])"),
           state(128, R"("summaries": null, "is_skipped": true)"))}) {
    EXPECT_EQ(bare_entries_in(text),
              "t=f32 elements=1024 copy[BlockSize=64] 2|t=f32 elements=1024 copy[BlockSize=128] "
              "inadmissible|")
        << text;
  }
}

TEST(Timings, ReadsKernelTunersCacheToLearnAndToReplay) {
  // As it is while tuning goes on.
  const std::string cache =
      R"({"kernel_name": "scale", "problem_size": [8, 9], "tune_params_keys": ["block"], "cache": {
      "1": {"block": 1, "time": "InvalidConfig"}, "128": {"block": 128, "time": "CompilationFailedConfig"},
      "256": {"block": 256, "time": 0.22}, "64": {"block": 64, "time": 0.31, "times": [0.3]},)";
  EXPECT_THAT(entries_in(cache),
              mentions("size0=8 size1=9 scale[block=256] 220|", "scale[block=128] failed|"));
  const RecordedSpace space = must(read_recorded_space(TextSource::memory(cache)));
  ASSERT_EQ(space.rows().size(), 3U);
  EXPECT_EQ(space.space().axes.at(0).values, (std::vector<double>{64, 128, 256}));
  EXPECT_EQ(space.rows()[0].time, std::nullopt);
  EXPECT_EQ(space.fraction_of_optimum({1}, 1), 1);
  EXPECT_THAT(entries_in(cache.substr(0, 90)), mentions("t: ", "line 1", "end of input"));
  EXPECT_THAT(entries_in(R"({"tune_params_keys": ["x"], "cache": {"1": {"time": 1}}})"),
              mentions("'x' not found"));
  EXPECT_THAT(entries_in("{\"a\":" + std::string(100, '[')), mentions("limit of 64"));
}

TEST(Timings, TakesWinnersForMixturesOfExperts) {
  const char* const json =
      R"({"triton_version": "3.4", "1": {"BLOCK_SIZE_M": 16, "num_warps": 2}, "64": {"BLOCK_SIZE_M": 32, "num_warps": 8}})";
  EXPECT_THAT(entries_in(json), mentions("tokens=1 fused_moe[BLOCK_SIZE_M=16,num_warps=2] "
                                         "1|tokens=64 fused_moe[BLOCK_SIZE_M=32,num_warps=8] 1|",
                                         "winners only"));
  EXPECT_THAT(
      entries_in({TextSource::memory(json, "c/E=8,N=32,device_name=X,block_shape=[128,128].json"),
                  TextSource::memory(json, "c/E=8,N=64,device_name=X.json")}),
      mentions("tokens=1 n=32 block_shape=[128,128] fused_moe",
               "tokens=64 n=64 block_shape=none fused_moe"));
  EXPECT_EQ(bare_entries_in("cu_num,token,model_dim,inter_dim,expert,topk,dtype,use_g1u1,block_m,"
                            "ksplit,us1,kernelName1,err1,us,tflops\n"
                            "256,1,7168,256,8,2,torch.bfloat16,1,32,0,4,one,0.0%,9.5,1\n256,2,7168,"
                            "256,8,2,torch.bfloat16,1,64,0,0,,0.0%,0.0,0\n"),
            "token=1 model_dim=7168 inter_dim=256 expert=8 topk=2 dtype=torch.bfloat16 use_g1u1=1 "
            "fmoe[block_m=32,ksplit=0,kernelName1=one] 9.5|"
            "token=2 model_dim=7168 inter_dim=256 expert=8 topk=2 dtype=torch.bfloat16 use_g1u1=1 "
            "fmoe[block_m=64,ksplit=0] 1|");
}

TEST(Timings, ReadsWhatTunersOfGemmsPrint) {
  const auto run = [](int place, double us, int index) {
    return fmt::format(
        "[{}]:transA,transB,m,n,k,a_type,hipblaslt-Gflops,us\n    T,N,8,4,2,bf16_r,1,{}\n    "
        "--Solution index: {}\n",
        place, us, index);
  };
  const std::string gemm = "trans_a=T trans_b=N a_type=bf16 m=8 n=4 k=2 batch=1 ";
  EXPECT_EQ(
      bare_entries_in("hipBLASLt version: 100100\nIs supported 2 / Total solutions: 2\n" +
                      run(0, 31.5, 40) + run(1, 22.25, 50) + "Winner: \n" + run(1, 22.25, 50)),
      gemm + "hipblaslt_40 31.5|" + gemm + "hipblaslt_50 22.25|");
  const TimingTable named = must(read_timings(
      {TextSource::memory(run(0, 1, 7) + "    --Solution name:  Cijk_BBS_MT64x32x16_GSU1\n")}));
  EXPECT_EQ(named.solutions.at(0), "Cijk_BBS_MT64x32x16_GSU1");
  EXPECT_EQ(named.settings.at(0), (Setting{{"tile_m", 64}, {"tile_n", 32}, {"tile_k", 16}}));
  EXPECT_THAT(entries_in("[0]:transA,m,n,k,a_type,hipblaslt-Gflops,us\nT,8,4,2,bf16_r,1,2\n"),
              mentions("--print_kernel_info"));

  EXPECT_EQ(bare_entries_in(
                "AUTOTUNE mm(4x2, 2x8)\nstrides: [2, 1], [1, 2]\ndtypes: torch.bfloat16, "
                "torch.bfloat16\n  mm 0.0210 ms 100.0%\n"
                "  triton_mm_3 0.0280 ms 75.0% ACC_TYPE='tl.float32', BLOCK_K=64,\n EVEN_K=True, "
                "num_warps=4\n  triton_mm_4 inf ms 0.0% BLOCK_K=32, num_warps=4\n"),
            gemm + "mm 21|" + gemm + "triton_mm[BLOCK_K=64,num_warps=4] 28|" + gemm +
                "triton_mm[BLOCK_K=32,num_warps=4] failed|");
  EXPECT_EQ(bare_entries_in("cu_num,M,N,K,dtype,kernelId,splitK,us,kernelName\n304,4,8,2,torch."
                            "bfloat16,3,2,9.5,tile\n"),
            gemm + "tile[splitK=2] 9.5|");
}

}  // namespace
}  // namespace kernsel::test
