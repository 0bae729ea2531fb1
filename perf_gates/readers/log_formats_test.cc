#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "kernelgate/perf_gates/readers/test_support.h"

namespace kernelgate::perf_gates {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

TEST(RocblasBench, ReadsAHeaderBeforeEachLineAndRepeatsAsRepetitions) {
  const std::string file = Fixture("rocblas_bench.csv");
  EXPECT_EQ(Summary(file),
            "scal/f32_c/N=1000/alpha=(2:0)/incx=1: 12500 12750\n"
            "gemm_ex/f16_r-f16_r-f32_r-f32_r-f32_r/transA=N/M=100: 2000\n");
  const Results results = MustRead(file);
  EXPECT_EQ(results.environment().device().key(), "gfx90a-example-card");
  EXPECT_DOUBLE_EQ(results.cases(0).flops(), 6000);
  EXPECT_DOUBLE_EQ(results.cases(0).bytes(), 16000);
}

TEST(RocblasBench, MixedDevicesLeaveTheDeviceUnknown) {
  EXPECT_FALSE(MustRead("Device ID 1 : Other gfx942\n" + Fixture("rocblas_bench.csv"))
                   .environment()
                   .has_device());
}

TEST(RocblasBench, ReadsWhatASpreadsheetSaves) {
  const std::string expected = "rocblas/N=8/alpha=(1:0): 2500\nrocblas/N=9/alpha=(1:0): 3000\n";
  EXPECT_EQ(Summary("N,alpha,us\n8,(1, 0),2.5\n9,(1: 0),3\n"), expected);
  EXPECT_EQ(Summary("Title;;\nN;alpha;us;;\n8;(1: 0);2.5;;\n;;\n9;(1: 0);3;;\n"), expected);
  EXPECT_EQ(Summary("\"N\"\t\"alpha\"\t\"us\"\n8\t\"(1,0)\"\t\" 2.5\"\n9\t(1:0)\t3\n"), expected);
  EXPECT_EQ(MustRead("\"Device ID 0 : gfx942\"\nN,us\n8,1\n").environment().device().key(),
            "gfx942");
  EXPECT_THAT(Summary("us,N\n2.5,8\n"), StartsWith("f:1: the arguments must come before"));
  EXPECT_EQ(Summary("N;us\n8;2,5\n"), "f:2: us is '2,5', not a number such as 1234.5");
}

TEST(RocblasBench, AFallingThroughputIsARisingTime) {
  EXPECT_EQ(Summary("N,rocblas-Gflops\n8, 1000\n"), "rocblas/N=8/per_gflop: 1000000\n");
  EXPECT_EQ(Summary("N,rocblas-Gflops\n8, 500\n"), "rocblas/N=8/per_gflop: 2000000\n");
}

TEST(RocblasBench, AnUnknownUnitIsAnError) {
  EXPECT_EQ(Summary("N,rocblas-Gflops,ms\n8, 1, 1.1\n"), "rocblas/N=8: 1100000\n");
  EXPECT_THAT(Summary("N,rocblas-Gflops,ticks\n8, 1, 2\n"),
              StartsWith("f:2: unknown time unit 'ticks'"));
}

TEST(RocblasBench, FailuresAreNeverTimes) {
  for (const char* time : {"0", "-1", "nan", "-nan", "inf"}) {
    EXPECT_THAT(Summary(absl::StrCat("N,us\n8, ", time, "\n")),
                StartsWith("rocblas/N=8: ERROR: its time"));
  }
  EXPECT_EQ(Summary("N,us,norm_error_1\n8, 1,nan\n"), "rocblas/N=8: WRONG: norm_error_1 is nan\n");
  EXPECT_THAT(Summary("N,us\n8, 1\nrocBLAS error: out of memory\n"),
              HasSubstr("rocblas-bench: ERROR: line 3 says"));
}

TEST(RocblasBench, LinesThatMayBeOfDifferentFunctionsAreNotMerged) {
  EXPECT_THAT(Summary("N,us\n8, 1\nN,us\n8, 2\n"), HasSubstr("--log_function_name"));
  EXPECT_THAT(Summary("function,a_type,rocblas-GB/s,us\nf,t, 1, 1\nf,t, 5, 1\n"),
              HasSubstr("ERROR: several results"));
}

TEST(RocblasBench, RefusesWhatIsCutOff) {
  EXPECT_THAT(Summary("N,us\n8, 1\nN,us\n"), StartsWith("f:3: no values follow this header"));
  EXPECT_EQ(Summary("N,M,us\n8,8\n"), "f:2: 2 values, but the header on line 1 has 3 names");
  EXPECT_THAT(Summary("N,us\n8, 13"), StartsWith("f:2: the file may be cut off inside '13'"));
  EXPECT_EQ(Summary("N,us\n8, 13.25"), "rocblas/N=8: 13250\n");
}

TEST(CkProfiler, ReadsTheBestOfEachProblem) {
  const std::string file = Fixture("ck_profiler.log");
  EXPECT_EQ(
      Summary(file),
      "ck/datatype=f16/ALayout=RowMajor/BLayout=ColumnMajor/M=100/N=300/K=200/KBatch=4: 500000\n"
      "ck/in=2x3x8x8:192,1,24,3/wei=4x3:3,1: 250000\n"
      "reduce/-D/64,4/-R/0: 125000\n");
  const Results results = MustRead(file);
  EXPECT_EQ(results.environment().device().key(), "gfx942");
  EXPECT_EQ(results.environment().device().compute_units(), 304);
  EXPECT_EQ(results.environment().runtime_version(), "6.2.0");
  EXPECT_DOUBLE_EQ(results.cases(0).flops(), 2.0 * 100 * 300 * 200);
  EXPECT_DOUBLE_EQ(results.cases(1).bytes(), 25e6);
}

TEST(CkProfiler, ReadsEveryFormOfResultLine) {
  const std::pair<const char*, const char*> forms[] = {
      {"Best Perf: 2 ms, 3 TFlops, 4 GB/s", "unnamed"},
      {"Best Perf: 2 ms, 3 TFlops, 4 GB/s, Op<1, 2>, KBatch = 4", "unnamed"},
      {"Best perf = 2 ms, 4 GB/s, Op<3, 2>", "unnamed"},
      {"length = 256,512, num_kernel = 7, best perf = 2 ms, 4 GB/s,Op", "length=256,512"},
      {"length = 2,32,30\nbest perf = 2 ms, 4 GB/s, Op", "length=2,32,30"},
      {" N = 4 C = 8 D = 8 H = 5 W = 6 : 2 ms, 3 TFlops, 4 GB/s, Op", "N=4/C=8/D=8/H=5/W=6"},
      {"Best Perf for datatype = f16_f16, length = 8,4, stride = 4,1, reduce dims 1, alpha = 1, "
       "beta = 0, 2 ms, 4 GB/s, Op",
       "datatype=f16_f16/length=8,4/stride=4,1/reduce_dims=1/alpha=1/beta=0"},
      {"Best Perf for datatype = f16 M = 8 Grid_size = 3 Stream-K selection strategy = 1 : 2 ms, 3 "
       "TFlops, 4 GB/s, Op",
       "datatype=f16/M=8/Grid_size=3/strategy=1"},
      {"group: 0 a_m_k[0]:dim 2, lengths {8, 4}, strides {4, 1}, b_k_n[0]:dim 1, lengths {4}, "
       "strides {1}\n"
       "Best Perf: 2 ms, 3 TFlops, 4 GB/s",
       "a_m_k[0]=8x4:4,1/b_k_n[0]=4:1"},
  };
  for (const auto& [log, id] : forms)
    EXPECT_EQ(Summary(log), absl::StrCat("ck/", id, ": 2000000\n"));
}

TEST(CkProfiler, TheWinnerOfASweepIsNoPartOfTheId) {
  EXPECT_EQ(
      Summary(
          "Perf: 3 ms, 1 TFlops, 1 GB/s, Op, KBatch 1\nPerf: 2 ms, 1 TFlops, 1 GB/s, Op, KBatch 2\n"
          "Best Perf for datatype = f16 M = 8 KBatch = 2 : 2 ms, 1 TFlops, 1 GB/s, Op\n"),
      "ck/datatype=f16/M=8: 2000000\n");
}

TEST(CkProfiler, ResultsAreNeverMatchedByPosition) {
  const std::string result = "Best Perf: 2 ms, 4 GB/s\n";
  EXPECT_THAT(Summary(result + result),
              StartsWith("ck/unnamed: ERROR: several results have this name"));
  const std::string first = "ckProfiler op 1\n+ ckProfiler op 1\n" + result;
  EXPECT_EQ(Summary(first + "./ckProfiler op 2\n" + result + first),
            "op/1: 2000000 2000000\nop/2: 2000000\n");
}

TEST(CkProfiler, FailuresAreNeverTimes) {
  const std::string command = "+ ckProfiler op 1\n";
  const std::string result = "Best Perf: 2 ms, 4 GB/s\n";
  const std::string wrong = "Error: Incorrect results! out[0] != ref[0]: 1 != 2\n";
  EXPECT_THAT(Summary(command + wrong + result), StartsWith("op/1: WRONG: line 2 says"));
  EXPECT_THAT(Summary(command + result + wrong), StartsWith("op/1: WRONG: line 3 says"));
  EXPECT_THAT(Summary(command + "this data_type & layout is not implemented\n"),
              StartsWith("op/1: UNSUPPORTED"));
  EXPECT_THAT(Summary("Best Perf: 0 ms, 0 TFlops, 0 GB/s, \n"), HasSubstr("ERROR: its time is 0"));
  EXPECT_THAT(Summary("best perf = 3.40282e+38 ms, 0 GB/s, \n"),
              HasSubstr("ERROR: its time is 3.4"));
  EXPECT_THAT(Summary("Best Perf: 2 ticks, 4 GB/s\n"),
              StartsWith("f:1: unknown time unit 'ticks'"));
  EXPECT_THAT(Summary("Best Perf: 2,5 ms, 4 GB/s\n"),
              StartsWith("f:1: the result's time is not a number"));
}

TEST(CkProfiler, AProblemThatCrashedIsNamedAndLeavesTheNextAlone) {
  EXPECT_EQ(
      Summary("a: dim 1, lengths {8}, strides {1}\nMemory access fault\n"
              "a: dim 1, lengths {9}, strides {1}\nBest Perf: 2 ms, 4 GB/s\n"),
      "ck/a=8:1: ERROR: the log has no result for it, so ckProfiler or the copy did not finish\n"
      "ck/a=9:1: 2000000\n");
  EXPECT_EQ(Summary("Best configuration parameters:\nname: Op\navg_time: 1"),
            "f:1: the result that starts here is cut off");
}

}  // namespace
}  // namespace kernelgate::perf_gates
