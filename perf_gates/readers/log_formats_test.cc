#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "kernelgate/perf_gates/readers/test_support.h"

namespace kernelgate::perf_gates {
namespace {

using ::testing::HasSubstr;
using ::testing::MatchesRegex;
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

TEST(RocblasBench, ANormErrorBeyondRoundingIsWrong) {
  const auto status = [](const char* type, int batch, const char* error) {
    return MustRead(absl::StrCat("a_type,compute_type,batch_count,us,norm_error_1,norm_error_2\n",
                                 type, ",invalid,", batch, ", 1,0,", error, "\n"))
        .cases(0)
        .status();
  };
  const char* const kRightAndWrong[][3] = {
      {"f64_c", "1e-13", "1e-5"}, {"f32_r", "2e-5", "0.93"}, {"f32_r", "1.79769e+308", "-3"},
      {"f16_r", "0.009", "0.09"}, {"bf16_r", "0.09", "0.2"}, {"bf8_r", "0.2", "0.5"},
      {"other", "0.2", "inf"}};
  for (const auto& [type, right, wrong] : kRightAndWrong) {
    EXPECT_EQ(status(type, 1, right), CaseResult::OK) << type;
    EXPECT_EQ(status(type, 1, wrong), CaseResult::WRONG) << type;
  }
  EXPECT_EQ(status("bf16_r", 500, "1.5"), CaseResult::OK);
  EXPECT_EQ(status("bf16_r", 500, "480"), CaseResult::WRONG);
  EXPECT_THAT(Summary("N;us;norm_error_1\n8;1;0,9\n"), StartsWith("f:2: norm_error_1 is '0,9'"));
}

TEST(RocblasBench, AFailedUnitCheckIsOfTheLineThatFollows) {
  const std::string failure = "/src/clients/include/unit.hpp:210: Failure\nExpected equality\n";
  EXPECT_THAT(Summary("N,us\n7, 1\n" + failure + "N,us\n8, 1\nN,us\n9, 1\n"),
              MatchesRegex("rocblas/N=7: 1000\nrocblas/N=8: WRONG: line 3 .*rocblas/N=9: 1000\n"));
  EXPECT_THAT(Summary("N,us\n7, 1\n" + failure), HasSubstr("rocblas-bench: WRONG"));
  EXPECT_THAT(Summary("N,us\n7, 1\n/src/testing_dot.hpp:90: Failure\n"),
              HasSubstr("rocblas-bench: ERROR"));
}

TEST(RocblasBench, AWrongRepetitionOutranksAnError) {
  EXPECT_THAT(Summary("function,a_type,us,norm_error_1\nf,t,0,0\nf,t,1,nan\nf,t,0,0\n"),
              StartsWith("f/t: WRONG"));
}

TEST(RocblasBench, NothingMeasuredIsPartOfAnId) {
  for (const char* column : {"lowest-avg-freq", "median-freq_3", "avg-MCLK", "lowest_median_freq",
                             "avg_freq0", "median_MCLK", "efficiency", "num_cu", "tiles_per_cu",
                             "tile0_gran", "mem_read_bytes", "mem_write_bytes", "hot_iters"}) {
    EXPECT_EQ(Summary(absl::StrCat("N,", column, ",rocblas-Gflops,us\n8,1699.5,3,2\n")),
              "rocblas/N=8: 2000\n");
  }
  EXPECT_EQ(Summary("N,hipblas-Gflops,hipblas-GB/s,hipblas-us,\n8,3,4,2,\n"),
            "hipblas/N=8: 2000\n");
}

std::string Solution(int number, int m, int microseconds, const char* atol = "1e-05") {
  return absl::StrCat("[", number, "]:m,a_type,activation_type,hipblaslt-Gflops,us,atol\n    ", m,
                      ",f16_r,none,", 1000.0 / microseconds, ",", microseconds, ",", atol,
                      "\n    --Solution index: ", 500 + number, "\n");
}

TEST(HipblasltBench, AProblemsTimeIsThatOfItsFastestSolution) {
  const std::string search = Solution(0, 8, 5) + Solution(1, 8, 2) + Solution(2, 8, 4);
  EXPECT_EQ(Summary(search + "\"Winner: \",,\n" + Solution(1, 8, 2) + Solution(0, 9, 7) +
                    Solution(0, 8, 3) + Solution(0, 8, 1)),
            "hipblaslt/f16_r/m=8/activation_type=none: 2000 3000 1000\n"
            "hipblaslt/f16_r/m=9/activation_type=none: 7000\n");
  EXPECT_EQ(Summary("[0]m,hipblaslt-Gflops,us\n8, 1, 2\n"), "hipblaslt/m=8: 2000\n");
  EXPECT_EQ(Summary("Winner:\n[4]:m,splitK,hipblaslt-Gflops,us,solution_index\n8,16,1,2,77\n"),
            "hipblaslt/m=8: 2000\n");
}

TEST(HipblasltBench, FailuresAreNeverTimes) {
  EXPECT_EQ(Summary(Solution(0, 8, 2) + Solution(1, 8, 4, "failed") + Solution(2, 8, 1)),
            "hipblaslt/f16_r/m=8/activation_type=none: WRONG: its allclose check failed\n");
  EXPECT_THAT(Summary(Solution(0, 8, 2) + "error: NO solution found! at matmul.hpp:7\n"),
              HasSubstr("hipblaslt-bench: ERROR: line 4"));
}

TEST(CkProfiler, ReadsTheBestOfEachProblem) {
  const std::string file = Fixture("ck_profiler.log");
  EXPECT_EQ(Summary(file),
            "ck/datatype=f16/ALayout=RowMajor/BLayout=ColumnMajor/M=100/N=300/K=200: 500000\n"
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
       "datatype=f16/M=8"},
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

TEST(CkProfiler, OnlyASettingThatWasGivenTellsProblemsApart) {
  const auto best = [](int batch) {
    return absl::StrCat("Best Perf for datatype = f16 KBatch = ", batch, " : 2 ms, 1 GB/s, Op\n");
  };
  EXPECT_EQ(Summary(best(4) + best(8)), "ck/datatype=f16: 2000000 2000000\n");
  const std::string tried = "Perf: 2 ms, 1 GB/s, Op, KBatch ";
  EXPECT_THAT(Summary(tried + "4\n" + best(4) + tried + "8\n" + best(8)),
              HasSubstr("echo each ckProfiler command"));
}

TEST(CkProfiler, TheCountOfInstancesIsNoCommand) {
  EXPECT_EQ(Summary("+ ckProfiler op 1\nckProfiler found 3 instances\nBest Perf: 2 ms, 4 GB/s\n"),
            "op/1: 2000000\n");
}

TEST(CkProfiler, AnExampleHasOneInstanceAndNoBest) {
  const std::string run = "a: dim 1, lengths {8}, strides {1}\nPerf: 2 ms, 1 TFlops, 4 GB/s, Op\n";
  EXPECT_EQ(Summary("+ bin/example_gemm 1 2\n" + run + "+ ./example_conv\n" + run),
            "example_gemm/1/2: 2000000\nexample_conv: 2000000\n");
  EXPECT_EQ(Summary(run), "ck/a=8:1: 2000000\n");
  EXPECT_THAT(Summary(run + "Error: Incorrect results!\n"), StartsWith("ck/a=8:1: WRONG"));
  for (const std::string& cut : {"+ ckProfiler op 1\n" + run, "found 9 instances\n" + run,
                                 run + "Perf: 3 ms, 1 GB/s\n", run + "Memory access fault\n"}) {
    EXPECT_THAT(Summary(cut), HasSubstr("did not finish")) << cut;
  }
}

TEST(CkProfiler, EveryReportOfAWrongOutputCounts) {
  for (const char* line :
       {"max err: 12.5, number of errors: 9, 0.10% wrong values", "Error: incorrect results!",
        "Error: Device and Host results do not match!", "dx out[3] != ref[3]: 1 != 2",
        "Instance: Op<1> verification FAILED", "Depthwise verification: FAILED",
        "Verification: FAILURE", "Fail info: splitK: 2 Op", "Fail Info: Op",
        "Op failed verification: ", "The CPU verification result is: fail"}) {
    EXPECT_THAT(Summary(absl::StrCat("+ ckProfiler op 1\nBest configuration parameters:\n", line,
                                     "\navg_time: 1\nGB/s: 2\n")),
                StartsWith("op/1: WRONG: line 3 says"));
  }
  EXPECT_EQ(Summary("Host key verification failed.\nInstance: Op verification SUCCEED\n"
                    "Verification: SUCCESS\nBest Perf: 2 ms, 4 GB/s\n"),
            "ck/unnamed: 2000000\n");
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
