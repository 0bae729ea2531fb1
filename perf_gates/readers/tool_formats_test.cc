#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "kernelgate/perf_gates/readers/test_support.h"

namespace kernelgate::perf_gates {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string SummaryWith(const char* fixture, const char* from, const char* to) {
  return Summary(absl::StrReplaceAll(Fixture(fixture), {{from, to}}));
}

std::string DeviceIn(const char* fixture) {
  return MustRead(Fixture(fixture)).environment().device().key();
}

TEST(PytestBenchmark, ReadsEveryRoundOrElseTheMedian) {
  const std::string file = Fixture("pytest_benchmark.json");
  EXPECT_EQ(Summary(file),
            "tests.kernels.test_gemm/test_matmul[64-f16]: 20000 10000 40000\n"
            "test_norm/TestNorm::test_rows: 500000000\n");
  EXPECT_EQ(MustRead(file).cases(0).op(), "tests.kernels.test_gemm");
  EXPECT_EQ(Summary("test_norm.py ..   [100%]" + file), Summary(file));
}

TEST(PytestBenchmark, FailuresAreNeverTimes) {
  const std::string file = Fixture("pytest_benchmark.json");
  const std::string failed = file + "FAILED test_norm.py::TestNorm::test_rows - ";
  EXPECT_THAT(Summary(failed + "assert 1 == 2\n"), HasSubstr("::test_rows: WRONG: line"));
  EXPECT_THAT(Summary(failed + "RuntimeError\n"), HasSubstr("::test_rows: ERROR: line"));
  EXPECT_THAT(Summary(file + "ERROR a/test_b.py - ImportError\n"), HasSubstr("a.test_b: ERROR"));
  EXPECT_EQ(Summary("ERROR no log folder\n" + file), Summary(file));
  EXPECT_THAT(SummaryWith("pytest_benchmark.json", "4e-05", "0"), HasSubstr("f16]: ERROR"));
}

TEST(Primbench, ATimeIsItemsOverTheirRate) {
  EXPECT_EQ(Summary(Fixture("primbench.json")),
            "device_scan/type: i32/size=4096: 2000\ndevice_scan/type: f64/size=4096: 4000\n");
  EXPECT_DOUBLE_EQ(MustRead(Fixture("primbench.json")).cases(0).bytes(), 8192);
  EXPECT_EQ(DeviceIn("primbench.json"), "gfx942-example-card");
  EXPECT_THAT(SummaryWith("primbench.json", "\"hot\": false", "\"hot\": true"),
              HasSubstr("size=4096/hot: 2000"));
  EXPECT_THAT(SummaryWith("primbench.json", "\"size\"", "\"bytes\""), HasSubstr("size=4096: 2000"));
}

TEST(Primbench, ItsCsvGivesTheTimeOfAnItem) {
  EXPECT_EQ(Summary(Fixture("primbench.csv")),
            "primbench/key: i32, value: i64/per_item: 0.02\n"
            "primbench/key: i8, value: i8/per_item: 0.005\n");
  EXPECT_DOUBLE_EQ(MustRead(Fixture("primbench.csv")).cases(0).bytes(), 24);
  // That is what --dry writes.
  EXPECT_THAT(SummaryWith("primbench.csv", "5e+10", "0"), HasSubstr("i64/per_item: ERROR"));
  EXPECT_THAT(SummaryWith("primbench.csv", "i8, value: i8", "i32, value: i64"),
              HasSubstr("ERROR: several results"));
  EXPECT_THAT(Summary("Status of copy  Noise  Bytes/sec  Specialization\n"),
              HasSubstr("--csv-out"));
}

TEST(Primbench, FailuresAreNeverTimes) {
  EXPECT_THAT(SummaryWith("primbench.json", "\"dry\": false", "\"dry\": true"), HasSubstr("--dry"));
  EXPECT_THAT(SummaryWith("primbench.json", "5.12e8", "inf"), HasSubstr("i32/size=4096: ERROR"));
  EXPECT_THAT(SummaryWith("primbench.json", "4.0.0", "5.0.0"), HasSubstr("is newer"));
  EXPECT_THAT(SummaryWith("primbench.json", "f64", "i32"), HasSubstr("ERROR: several results"));
}

TEST(HipblasltBench, AdaptiveTimingAddsNothingToAnId) {
  EXPECT_EQ(Summary("[0]:m,a_type,flush,hipblaslt-Gflops,us,max_ulp_error,batch,samples,hot_iters,"
                    "mean_us,min_us,cv,status,solution_index,kernel_name\n"
                    "    8,bf16_r,1,3,2,0.5,16,9,144,2.5,1.5,0.01,noisy,77,Cijk\n"
                    "Skip solution: 1 (best warm-up = 2 us , warm-up = 9 us, skip ratio = 0.5)\n"),
            "hipblaslt/bf16_r/m=8/flush=1: 2000\n");
}

TEST(CkTile, ReadsEachKindOfExample) {
  EXPECT_EQ(Summary(Fixture("ck_tile.log")),
            "ck_tile/fp16/batch/bhsd/b=2/h=8:4/s=64:64/d=128:128/mask=t(-1:0)/v=r/per_gb: 4000000\n"
            "ck_tile/bf16/m=32/n=4096/x_stride=4096: 2500\n"
            "ck_tile/fp16/fp32/tokens=16/experts=8/topk=2: 4000\n"
            "ck/M=64/N=32/K=16/B_Layout=ColumnMajor/A_Type=fp16: 500000\n");
  EXPECT_EQ(Summary("+ bin/tile_example_moe -t=8\n[bf16] t:8, 3 us, 1 tflops, 2 TB/s, valid:y\n"),
            "tile_example_moe/-t=8: 3000\n");
  EXPECT_EQ(Summary("in: dim 1, lengths {8}, strides {1}\n2 ms, 1 TFlops, 4 GB/s, \n"),
            "ck/in=8:1: 2000000\n");
  EXPECT_EQ(Summary("[info] load:1, 5 ms\nPerf: 2 ms\n"), "ck/unnamed: 2000000\n");
}

TEST(CkTile, AttentionShowsASlowdownThatItsPrintedTimeHides) {
  EXPECT_THAT(SummaryWith("ck_tile.log", "250.00", "240.00"), HasSubstr("/per_gb: 4166666.667\n"));
}

TEST(CkTile, AFailureIsOfItsOwnProblem) {
  const std::string good = "[fp16] m:1, 1 us, 2 GB/s, valid:y\n";
  const char* const kEndings[][2] = {
      {", 1 us, 2 GB/s, valid:n", "WRONG"},
      {", 1 us, 2 GB/sOUT Error: Incorrect results!\nmax err: 3\n, valid:n", "WRONG"},
      {", 1 us, 2 GB/s\nvalid:n", "WRONG"},
      {" not supported!", "UNSUPPORTED"},
      {", ms:-1.000000, not supported", "UNSUPPORTED"},
      {"\nMemory access fault by GPU node-2", "ERROR"},
      {", timing:off, valid:y", "ERROR"},
      {", 0 us, inf GB/s", "ERROR"}};
  for (const auto& [ending, status] : kEndings) {
    const std::string summary = Summary(
        absl::StrCat(good, "[fp16] m:2", ending, "\nRun Gemm kernel with M=3 : 1 ms, 2 GB/s\n"));
    EXPECT_THAT(summary,
                StartsWith(absl::StrCat("ck_tile/fp16/m=1: 1000\nck_tile/fp16/m=2: ", status)));
    EXPECT_THAT(summary, HasSubstr("\nck/M=3: 1000000\n"));
  }
  EXPECT_THAT(SummaryWith("ck_tile.log", "is:correct", "is:fail"), HasSubstr("A_Type=fp16: WRONG"));
  EXPECT_THAT(Summary(good + "Runtime error: Wrong!\n"), HasSubstr("ERROR: line 2 says"));
  EXPECT_THAT(Summary("+ ./example_gemm 1\nOp<1> does not support this problem\n"),
              StartsWith("example_gemm/1: UNSUPPORTED"));
}

TEST(MiopenDriver, ACaseIsOneDirectionOfOneCommand) {
  const std::string file = Fixture("miopen_driver.log");
  EXPECT_EQ(Summary(file),
            "convfp16/n=2/c=8/H=14/F=3/forward-conv: 250000\n"
            "convfp16/n=2/c=8/H=14/F=3/backward-data-conv: 500000\n"
            "bnorm/n=4/forw=1/min-forward-batch-normalization: 10000\n"
            "bnorm/n=4/forw=1/avg-forward-batch-normalization: 20000\n");
  EXPECT_EQ(DeviceIn("miopen_driver.log"), "example-card");
  EXPECT_EQ(MustRead(file).cases(0).flops(), 5000);
  EXPECT_EQ(MustRead(file).cases(0).bytes(), 400);
  EXPECT_THAT(Summary(file + file), HasSubstr("forward-conv: 250000 250000\n"));
  EXPECT_EQ(Summary("MIOpenDriver rnn -l 2\nMIOpenDriver: rnn -l 2\nForward RNN time results:\n"
                    "GPU Kernel Time Elapsed: 1 ms\nBackward Data RNN time results:\n"
                    "GPU Kernel Time Elapsed: 2 ms\n"),
            "rnn/l=2/forward-rnn: 1000000\nrnn/l=2/backward-data-rnn: 2000000\n");
}

TEST(MiopenDriver, FailuresAreNeverTimes) {
  const std::string time = "GPU Kernel Time Forward Conv. Elapsed: 1 ms\n";
  const char* const kReports[][2] = {
      {"Forward Convolution FAILED: 0.5 > 0.01", "WRONG"},
      {"Forward Convolution Failed: 0.5", "WRONG"},
      {"Forward Pooling verification FAILED", "WRONG"},
      {"RunBackwardGPU() FAILED, rc = 0x7\nBackward Convolution Data FAILED: 1", "ERROR"},
      {"Error: no solver", "ERROR"},
      {"Memory access fault by GPU node-2", "ERROR"}};
  for (const auto& [report, status] : kReports) {
    const std::string summary = Summary(
        absl::StrCat("MIOpenDriver conv -n 1\n", time, report, "\nMIOpenDriver conv -n 2\n", time));
    EXPECT_THAT(summary, StartsWith(absl::StrCat("conv/n=1/forward-conv: ", status, ": line 3")));
    EXPECT_THAT(summary, HasSubstr("\nconv/n=2/forward-conv: 1000000\n"));
  }
  EXPECT_THAT(Summary("MIOpenDriver conv -n 1\n"),
              StartsWith("conv/n=1: ERROR: it printed no time"));
  EXPECT_THAT(Summary(time), StartsWith("f:1: MIOpenDriver's first line"));
  EXPECT_THAT(Summary("MIOpenDriver conv\n" + time + time), HasSubstr("ERROR: several results"));
}

TEST(LlamaBench, AFallingRateIsARisingTime) {
  EXPECT_EQ(Summary(Fixture("llama_bench.log")),
            "tiny-1b-q4_0/pp512/fa=1: 250000000\ntiny-1b-q4_0/pp96+tg32@d64/fa=1: 2000000000\n");
  EXPECT_THAT(SummaryWith("llama_bench.log", "2048.00", "1024.00"), HasSubstr("fa=1: 500000000\n"));
}

TEST(LlamaBench, CsvJsonAndJsonLinesGiveTheSameIds) {
  const std::string lines = Fixture("llama_bench.jsonl");
  const std::string expected =
      "tiny-1b-q4_0/pp512/n_ubatch=256: 1000 3000\ntiny-1b-q4_0/tg32@d64/n_ubatch=256: 5000\n";
  EXPECT_EQ(Summary(lines), expected);
  EXPECT_EQ(DeviceIn("llama_bench.jsonl"), "example-card");
  EXPECT_EQ(
      Summary("[\n" + absl::StrReplaceAll(lines, {{"}\n{", "},\n{"}, {", \"", ",\n\""}}) + "]"),
      expected);
  EXPECT_EQ(Summary(lines + Fixture("llama_bench.log")), expected);
  EXPECT_EQ(Summary("gpu_info,model_type,n_ubatch,n_threads,flash_attn,n_prompt,n_gen,avg_ns\n"
                    "\"A, A\",\"tiny 1B Q4_0\",\"256\",\"4\",\"0\",\"512\",\"0\",\"2000\"\n"),
            "tiny-1b-q4_0/pp512/n_ubatch=256: 2000\n");
}

TEST(LlamaBench, DifferentRunsAreNeverRepetitions) {
  const std::string header = "model_filename,model_type,n_threads,new_setting,n_gen,avg_ns\n";
  EXPECT_EQ(Summary(header + "a,m,4,0,8,10\na,m,4,1,8,20\n"),
            "m/tg8/n_threads=4/new_setting=0: 10\nm/tg8/n_threads=4/new_setting=1: 20\n");
  EXPECT_THAT(Summary(header + "a,m,4,0,8,10\nb,m,4,0,8,20\n"),
              HasSubstr("ERROR: several results"));
}

TEST(LlamaBench, FailuresAreNeverTimes) {
  for (const char* fixture : {"llama_bench.log", "llama_bench.jsonl"}) {
    for (const char* line :
         {"main: error: failed to load model 'b'", "ggml-cuda.cu:89: ROCm error"})
      EXPECT_THAT(Summary(Fixture(fixture) + line), HasSubstr("\nllama-bench: ERROR: line"));
  }
  EXPECT_EQ(Summary("| model | test | t/s |\nmain: error: no model\n"),
            "f:2: found no results, only the failure 'main: error: no model'");
  EXPECT_THAT(SummaryWith("llama_bench.log", "2048.00", "0.00"), HasSubstr("pp512/fa=1: ERROR"));
  EXPECT_THAT(SummaryWith("llama_bench.log", "2048.00", "2048,00"), StartsWith("f:5: t/s is"));
}

TEST(TestBackendOps, ReadsEachCaseOfEachBackend) {
  EXPECT_EQ(Summary(Fixture("backend_ops.log")),
            "ADD/ROCm0/type=f32,ne=[64,1,1,1]: 2500\nMUL_MAT/ROCm0/type_a=q4_0,m=64: 104250\n"
            "CONV_2D/ROCm0/k=3: UNSUPPORTED: not supported\n");
  EXPECT_EQ(DeviceIn("backend_ops.log"), "example-card");
}

TEST(TestBackendOps, FailuresAreNeverTimes) {
  const std::string timed = "  ADD(n=1): 9 runs - 2.50 us/run - 1 GB/s\n";
  EXPECT_EQ(Summary("  ADD(n=1): OK\n" + timed), "ADD/n=1: 2500\n");
  EXPECT_THAT(Summary("[ADD] NMSE = 1 > 0.1   ADD(n=1): FAIL\n" + timed),
              StartsWith("ADD/n=1: WRONG"));
  EXPECT_THAT(Summary("  MUL(n=2): \n" + timed), StartsWith("MUL/n=2: ERROR: it has no time"));
  EXPECT_THAT(Summary(timed + "eval_perf: ggml_backend_graph_compute failed. status=1\n"),
              HasSubstr("test-backend-ops: ERROR"));
}

TEST(Rocprofv3, EveryLayoutGivesTheSameLaunch) {
  const std::string older =
      "Kernel_Name,Start_Timestamp,End_Timestamp,Private_Segment_Size,Group_Segment_Size,"
      "Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z,Grid_Size_X,Grid_Size_Y,Grid_Size_Z\n"
      "scale,1,2502,32,512,64,2,1,1000,8,1\n";
  const std::string rocpd =
      absl::StrReplaceAll(Fixture("rocprofv3.csv"), {{"LDS_", "Lds_"}, {"VGPR_", "Vgpr_"}});
  for (const std::string& file :
       {Fixture("rocprofv3.csv"), Fixture("rocprofv3.json"), rocpd, older}) {
    EXPECT_THAT(Summary(file), HasSubstr("trace/scale/grid16x4_block64x2: 2501\n"));
    const Results results = MustRead(file);
    ASSERT_GE(results.cases_size(), 3);
    const Launches::Kernel& kernel = results.cases(2).launches().kernels(0);
    EXPECT_EQ(kernel.shared_bytes(), 512U);
    EXPECT_EQ(kernel.scratch_bytes(), 32U);
    EXPECT_EQ(kernel.registers(), file == older ? 0U : 16U);
  }
  EXPECT_THAT(Summary(Fixture("rocprofv3.csv")), StartsWith("trace: 3501\n"));
  EXPECT_EQ(DeviceIn("rocprofv3.json"), "gfx942-example-card");
}

TEST(Rocprofv3, FailuresAreNeverTimes) {
  EXPECT_THAT(SummaryWith("rocprofv3.csv", "90000000000004000", "0"), StartsWith("trace: ERROR"));
  EXPECT_EQ(SummaryWith("rocprofv3.csv", "90000000000004000", "9E+16"),
            "f:3: End_Timestamp is '9E+16', not a whole number");
  EXPECT_THAT(SummaryWith("rocprofv3.csv", ",256,1,1\n", "\n"), StartsWith("f:3: 19 values"));
  EXPECT_EQ(SummaryWith("rocprofv3.json", "{\"kernel_id\": 3", "{\"kernel_id\": 4"),
            "f: a kernel has no name");
  EXPECT_EQ(Summary(R"({"rocprofiler-sdk-tool": []})"),
            "f: it lists no kernel; run with --kernel-trace");
}

}  // namespace
}  // namespace kernelgate::perf_gates
