#include "kernelgate/tools/project/bundle.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/subprocess.h"
#include "kernelgate/perf_gates/html/chart_library.h"
#include "kernelgate/perf_gates/policy/thresholds_file.h"
#include "kernelgate/perf_gates/runner/program.h"
#include "kernelgate/tools/project/shared_libraries.h"

namespace kernelgate::perf_gates {
namespace {

namespace fs = std::filesystem;

constexpr char kTests[] = R"(add_test(OP_test bin/profiler test --op=OP)
set_tests_properties(OP_test PROPERTIES LABELS correctness)
add_test(OP_perf_test bin/profiler perf --op=OP --out=results/OP)
set_tests_properties(OP_perf_test PROPERTIES LABELS perf RUN_SERIAL TRUE)
)";

constexpr char kBenchmarkTest[] =
    R"(add_test($0_perf_test bin/kernelgate check --out=results/$0 $1/$0)
set_tests_properties($0_perf_test PROPERTIES LABELS perf RUN_SERIAL TRUE)
)";

// Without its symbols, where the host has a strip that knows the file.
absl::Status CopyBinary(const std::string& from, const std::string& to) {
  std::error_code error;
  fs::create_directories(fs::path(to).parent_path(), error);
  const absl::StatusOr<ProcessResult> strip =
      RunProcess({"strip", "--strip-unneeded", "-o", to, from});
  if (absl::IsCancelled(strip.status())) return strip.status();
  if (!strip.ok() || !strip->ok()) {
    fs::copy_file(from, to, fs::copy_options::overwrite_existing, error);
  }
  if (!error) fs::permissions(to, static_cast<fs::perms>(0755), error);
  if (!error) return absl::OkStatus();
  return absl::UnknownError(absl::StrCat("cannot copy ", from, " to ", to, ": ", error.message()));
}

absl::Status CopyLibraries(const std::string& program, const std::string& folder) {
  KG_ASSIGN_OR_RETURN(const Libraries libraries, LibrariesToCarry(program));
  for (const auto& [library, path] : libraries) {
    const std::string carried = absl::StrCat(folder, "/lib/", library);
    if (!PathExists(carried)) KG_RETURN_IF_ERROR(CopyBinary(path, carried));
  }
  return absl::OkStatus();
}

absl::Status CopyBenchmark(const Benchmark& benchmark, const std::string& folder) {
  const std::string script = absl::StrCat(folder, "/", kBenchmarksFolder, "/", benchmark.name);
  if (PathExists(script))
    return absl::AlreadyExistsError("two benchmarks are called " + benchmark.name);
  KG_RETURN_IF_ERROR(WriteFileAtomically(script, BenchmarkScript(benchmark)));
  std::error_code error;
  fs::permissions(script, static_cast<fs::perms>(0755), error);
  const fs::path files = script + ".runfiles";
  if (benchmark.runfiles.empty()) {
    KG_RETURN_IF_ERROR(
        CopyBinary(benchmark.Binary(), files / fs::path(benchmark.Binary()).filename()));
  } else if (!error) {
    fs::copy(benchmark.runfiles, files, fs::copy_options::recursive, error);
    // It gives the paths that the files have in Bazel's output.
    if (!error) fs::remove(files / "MANIFEST", error);
  }
  if (!error) return CopyLibraries(benchmark.Binary(), folder);
  return absl::UnknownError(
      absl::StrCat("cannot copy the benchmark ", benchmark.name, ": ", error.message()));
}

absl::Status CopyProgram(const std::string& program, const std::string& folder, const char* name) {
  const std::string copy = absl::StrCat(folder, "/bin/", name);
  KG_RETURN_IF_ERROR(CopyBinary(program, copy));
  KG_RETURN_IF_ERROR(CopyLibraries(program, folder));
  KG_ASSIGN_OR_RETURN(const Libraries loaded, LibrariesToCarry(copy));
  for (const auto& [library, path] : loaded) {
    std::error_code error;
    if (fs::equivalent(path, absl::StrCat(folder, "/lib/", library), error)) continue;
    std::fprintf(stderr, "kernelgate: warning: bin/%s prefers %s to the bundle's own copy\n", name,
                 path.c_str());
  }
  return absl::OkStatus();
}

absl::StatusOr<std::set<std::string>> ListOps(const std::string& profiler) {
  KG_ASSIGN_OR_RETURN(const ProcessResult listing, RunProcess({profiler, "list"}));
  if (!listing.ok()) return absl::UnknownError("`profiler list` " + listing.Describe());
  const Words lines = absl::StrSplit(listing.out, '\n', absl::SkipEmpty());
  std::set<std::string> ops;
  for (size_t i = 1; i < lines.size(); ++i) ops.insert(lines[i].substr(0, lines[i].find(' ')));
  return ops;
}

}  // namespace

absl::StatusOr<std::set<std::string>> WriteBundle(const BundleContents& contents,
                                                  const std::string& folder) {
  // One program holds every op, so an op adds its own code to the bundle and nothing else.
  std::set<std::string> ops;
  if (!contents.programs.profiler.empty()) {
    KG_RETURN_IF_ERROR(CopyProgram(contents.programs.profiler, folder, "profiler"));
    KG_ASSIGN_OR_RETURN(ops, ListOps(folder + "/bin/profiler"));
  }
  if (!contents.programs.kernelgate.empty()) {
    KG_RETURN_IF_ERROR(CopyProgram(contents.programs.kernelgate, folder, "kernelgate"));
    KG_ASSIGN_OR_RETURN(const std::string charts, ReadChartLibrary());
    if (!charts.empty())
      KG_RETURN_IF_ERROR(WriteFileAtomically(folder + "/" + kChartLibraryPath, charts));
  }
  std::error_code error;
  fs::create_directories(folder + "/thresholds", error);
  KG_RETURN_IF_ERROR(
      CopyThresholds(fs::path(contents.root) / contents.thresholds, folder + "/thresholds")
          .status());

  std::map<std::string, std::string> tests_by_op;
  for (const std::string& op : ops) {
    tests_by_op[op] =
        absl::StrReplaceAll(kTests, {{"OP_", op + "_"}, {"=OP", "=" + op}, {"/OP", "/" + op}});
  }
  for (const Benchmark& benchmark : contents.programs.benchmarks) {
    KG_RETURN_IF_ERROR(CopyBenchmark(benchmark, folder));
    tests_by_op[benchmark.op] +=
        absl::Substitute(kBenchmarkTest, benchmark.name, kBenchmarksFolder);
    ops.insert(benchmark.op);
  }
  std::set<std::string> tested(contents.tested_ops.begin(), contents.tested_ops.end());
  std::string tests;
  for (const std::string& op : tested.empty() ? ops : tested) {
    if (!ops.contains(op)) return absl::NotFoundError("--op=" + op + " matches no op");
    tests += tests_by_op[op];
  }
  KG_RETURN_IF_ERROR(WriteFileAtomically(folder + "/CTestTestfile.cmake", tests));
  KG_RETURN_IF_ERROR(WriteFileAtomically(
      folder + "/BUNDLE", absl::StrCat("kernelgate bundle\ncommit: ", contents.commit,
                                       "\nthresholds: ", contents.thresholds, "\n")));
  return ops;
}

absl::Status CheckLinked(const std::set<std::string>& ops, const std::set<std::string>& linked) {
  for (const std::string& op : ops) {
    if (linked.contains(op)) continue;
    return absl::FailedPreconditionError(absl::StrCat(
        "the op ", op,
        " is not in the profiler, so it cannot be gated: add it to kernelgate_profiler's ops, "
        "and name its target as KERNELGATE_OP does"));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::set<std::string>> CopyThresholds(const std::string& from,
                                                     const std::string& to) {
  KG_ASSIGN_OR_RETURN(const std::vector<DeviceThresholds> devices, LoadAllThresholds(from));
  std::set<std::string> ops;
  for (const DeviceThresholds& device : devices) {
    for (const auto& [op, file] : device.by_op) {
      KG_RETURN_IF_ERROR(WriteFileAtomically(to + "/" + device.RelativePath(op), file.text));
      if (file.thresholds.origin() == PROJECT) ops.insert(op);
    }
  }
  return ops;
}

}  // namespace kernelgate::perf_gates
