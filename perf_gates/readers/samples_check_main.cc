// Checks the readers against other projects' real output, which is not in this repository.
// Usage: tools/bazel run //perf_gates/readers:samples_check -- FOLDER

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <string>

#include "gtest/gtest.h"
#include "kernelgate/perf_gates/readers/read_results.h"

namespace kernelgate::perf_gates {
namespace {

std::filesystem::path& Folder() {
  static std::filesystem::path folder;
  return folder;
}

struct Sample {
  std::string path;
  int measured;
  int not_measured;
  // One case, with its first time and how many it has; and the file's device.
  std::string id;
  double nanoseconds;
  int repetitions = 1;
  std::string device = "";
};

void Check(const Sample& sample) {
  SCOPED_TRACE(sample.path);
  const absl::StatusOr<Results> results = ReadResultsFile(Folder() / sample.path);
  ASSERT_TRUE(results.ok()) << results.status();
  const auto& cases = results->cases();
  const auto measured = std::ranges::count(cases, CaseResult::OK, &CaseResult::status);
  EXPECT_EQ(measured, sample.measured);
  EXPECT_EQ(cases.size() - measured, sample.not_measured);
  EXPECT_EQ(results->environment().device().key(), sample.device);
  const auto found = std::ranges::find(cases, sample.id, &CaseResult::id);
  ASSERT_TRUE(found != cases.end())
      << "no " << sample.id << "; the first case is " << cases[0].id();
  ASSERT_EQ(found->samples_ns_size(), sample.repetitions);
  if (sample.repetitions > 0) {
    EXPECT_NEAR(found->samples_ns(0) / sample.nanoseconds, 1, 1e-9);
  }
}

TEST(Samples, GoogleBenchmark) {
  Check({"gbench/upstream_test1_run1.json", 14, 0, "BM_NotBadTimeUnit", 4e8});
  Check({"gbench/upstream_test1_run2.json", 14, 0, "BM_2xSlower", 100});
  Check({"gbench/upstream_test2_run.json", 10, 0, "BM_Hi", 42e6});
  // These two hold one percentage and no time.
  Check({"gbench/upstream_test4_run0.json", 0, 1, "whocares", 0, 0});
  Check({"gbench/upstream_test4_run1.json", 0, 1, "whocares", 0, 0});
  Check({"gbench/upstream_test5_run0.json", 1, 0, "BM_ManyRepetitions", 1e9});
  Check({"gbench/upstream_test5_run1.json", 1, 0, "BM_ManyRepetitions", 1e12});
  Check({"gbench/action_googlecpp_output.json", 2, 0, "fib_20", 27455.600415007055});
  Check({"gbench/conbench_arrow_aggregates.json", 2, 0,
         "Int8RowMajorTensorConversionFixture<Int32Type>/ConvertToSparseCOOTensorInt32",
         88572.83803106814, 3});
  Check({"gbench/scope_errors_counters_trimmed.json", 25, 1,
         "NUMA_Memcpy_PinnedToGPU/8/0/0/manual_time", 18806.754333689219});
  Check({"gbench/generated_local_1.7.1_nan_inf_errors.json", 6, 1, "spin/1000/repeats:3/real_time",
         826.24092526614322, 3});
}

TEST(Samples, Nvbench) {
  const std::string id = "copy_sweep_grid_shape/BlockSize=2^6/NumBlocks=2^6/quadro-gv100";
  Check({"nvbench/test_ref.json", 88, 38, id, 6485689.823444072, 1, "quadro-gp100-quadro-gv100"});
  Check({"nvbench/test_cmp.json", 88, 38, id, 6484057.010748448, 1, "quadro-gp100-quadro-gv100"});
}

TEST(Samples, RocblasBench) {
  const auto check = [](const char* path, int cases, const char* id, double nanoseconds) {
    Check({std::string("rocblas/scripts/performance/multiplot/") + path, cases, 0, id, nanoseconds,
           1, "gfx90a"});
  };
  check("blas1/gfx90a/axpy.csv", 40, "axpy/f32_r/N=2048000/alpha=1/incx=1/incy=1", 22750);
  check("blas1/gfx90a/dot.csv", 40, "dot/f64_c/N=20480000/incx=1/incy=1/algo=0", 495550);
  check("blas1/gfx90a/scal.csv", 40, "scal/f32_c/N=20480000/alpha=(2:0)/incx=1", 246600);
  check("blas2/gfx90a/gemv.csv", 40,
        "gemv/f64_c/transA=N/M=20480/N=20480/alpha=(1:0)/lda=20480/incx=1/beta=(1:0)/incy=1",
        6400700);
  check("blas3/gfx90a/gemm.csv", 64,
        "gemm/f32_r/transA=N/transB=T/M=512/N=512/K=512/alpha=1/lda=512/beta=1/ldb=512/ldc=512",
        22400);
}

TEST(Samples, CkProfiler) {
  const auto check = [](const std::string& name, const std::string& id, double nanoseconds) {
    Check({"ckprofiler/" + name + ".log", 1, 0, "ck/" + id, nanoseconds});
  };
  check("readme_gemm", "a_m_k=3840x4096:4096,1/b_k_n=4096x4096:1,4096/c_m_n=3840x4096:4096,1",
        1193300);
  check("readme_batched_gemm_multi_d", "unnamed", 58030600);
  check("readme_conv2d_fwd",
        "in_n_c_hi_wi=128x192x71x71:967872,1,13632,192/wei_k_c_y_x=256x192x3x3:1728,1,576,192/"
        "out_n_k_ho_wo=128x256x36x36:331776,1,9216,256",
        1425090);
  check("readme_grouped_conv_bwd_data",
        "out=32x4x192x28x28:602112,150528,1,5376,192/"
        "wei=32x192x192x3x3:331776,1728,1,576,192/in=32x4x192x28x28:602112,150528,1,5376,192",
        768321);
  check("readme_image_to_column",
        "input=1x256x512x28x28:102760448,401408,1,14336,512/output=173056x4608:4608,1", 3123260);
  check("readme_permute_scale", "A=64x64x64:4096,64,1/B=64x64x64:1,64,4096", 14687.8);
  check("superbench_gemm_splitk",
        "datatype=f16/ALayout=RowMajor/BLayout=RowMajor/M=8192/N=8192/K=8192/"
        "StrideA=8192/StrideB=8192/StrideC=8192",
        2172460);
}

}  // namespace
}  // namespace kernelgate::perf_gates

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (argc != 2) {
    std::cerr << "usage: samples_check FOLDER\n";
    return 2;
  }
  // `bazel run` starts a program in its runfiles.
  const char* start = std::getenv("BUILD_WORKING_DIRECTORY");
  kernelgate::perf_gates::Folder() = std::filesystem::path(start != nullptr ? start : "") / argv[1];
  return RUN_ALL_TESTS();
}
