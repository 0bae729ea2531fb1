// Measures how often each rule cries wolf and how often it catches a slowdown, as Markdown tables.

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "absl/strings/str_format.h"
#include "kernelgate/common/command_line.h"
#include "kernelgate/perf_gates/study/rules.h"

namespace kernelgate::perf_gates {
namespace {

struct Options {
  std::vector<std::string> recordings;
  std::optional<double> slowdown = 0.05;
  int trials = 3000;
  bool ours_only = false;
  bool shards = false;
};

std::string Cell(const Score& score) {
  return absl::StrFormat(" %.1f / %.1f |", 100 * score.false_alarms, 100 * score.caught);
}

void PrintRow(const std::string& name, const Workload& workload, int processes, int trials,
              const Options& options, const Rule& ours = Kernelgate) {
  const auto score = [&](const Rule& rule) {
    return ScoreRule(rule, workload, processes, *options.slowdown, trials);
  };
  const Score own = score(ours);
  std::string row = absl::StrFormat("| %s | %d |%s %.1f | %.1f |", name, processes, Cell(own),
                                    100 * own.passed, 100 * own.inconclusive);
  for (const Rule& rule : {Rule(UTest), FixedLimit(0.01), FixedLimit(0.05)}) {
    row += options.ours_only ? " |" : Cell(score(rule));
  }
  std::puts(row.c_str());
  std::fflush(stdout);
}

void PrintShardRows(const std::string& name, const Workload& workload, int processes, int trials,
                    const Options& options) {
  PrintRow(name + ", whole", workload, processes, trials, options, KernelgateScreened);
  for (const int count : {4, 16}) {
    for (const bool merged : {true, false}) {
      PrintRow(absl::StrFormat("%s, %d %s", name, count, merged ? "shards" : "separate gates"),
               workload, processes, trials, options, KernelgateSharded(count, merged));
    }
  }
}

int Run(Options options) {
  const bool usual = options.recordings.empty();
  if (usual) {
    options.recordings = {"perf_gates/study/recordings/h100.txt",
                          "perf_gates/study/recordings/h200.txt"};
  } else if (const char* folder = std::getenv("BUILD_WORKING_DIRECTORY");
             folder && chdir(folder) != 0) {
    std::perror(folder);
    return 2;
  }
  std::printf(
      "Percent of unchanged suites that fail / percent of single %g%% slowdowns caught.\n\n"
      "| data | a side | kernelgate | slowed, but passed | unchanged, inconclusive | U test | 1%% "
      "limit | 5%% limit |\n"
      "|---|---|---|---|---|---|---|---|\n",
      100 * *options.slowdown);
  for (const std::string& path : options.recordings) {
    const absl::StatusOr<Recording> recording = ReadRecording(path);
    if (!recording.ok()) {
      std::fprintf(stderr, "%s\n", std::string(recording.status().message()).c_str());
      return 2;
    }
    const std::string name = usual ? std::filesystem::path(path).stem().string() : path;
    const int most = std::min(12, static_cast<int>(recording->front().size()) / 2);
    if (options.shards) {
      if (most >= 3) PrintShardRows(name, Resampled(*recording), most, options.trials, options);
      continue;
    }
    for (const int processes : {12, 6, 3, 1}) {
      if (processes <= most)
        PrintRow(name, Resampled(*recording), processes, options.trials, options);
    }
    if (most < 3) continue;
    PrintRow(name + ", back to back", BackToBack(*recording), most, options.trials, options);
    PrintRow(name + ", screened", Resampled(*recording), most, options.trials, options,
             KernelgateScreened);
  }
  if (!usual) return 0;
  if (options.shards) {
    PrintShardRows("200 simulated", Simulated({.cases = 200}), 12, options.trials / 3 + 1, options);
    return 0;
  }
  for (const int processes : {12, 6, 3}) {
    PrintRow("1,000 simulated", Simulated({}), processes, options.trials / 3 + 1, options);
  }
  PrintRow("1,000 simulated, no drift", Simulated({.drift = 0}), 12, options.trials / 3 + 1,
           options);
  return 0;
}

}  // namespace
}  // namespace kernelgate::perf_gates

int main(int argc, char** argv) {
  using kernelgate::Command;
  kernelgate::perf_gates::Options options;
  Command command("study", "Scores kernelgate and three common rules on the same data.",
                  "Example:\n  tools/bazel run //perf_gates/study -- my-runs/ --slowdown 10%");
  command.List("recording", "DIR", options.recordings,
               "Result files of one unchanged program, one per process; by default our own data");
  command.Percent("--slowdown", options.slowdown, "The slowdown to plant (5%)");
  command.Count("--trials", 1, options.trials,
                "Suites per row (3000); a third as many are simulated");
  command.Switch("--ours-only", options.ours_only, "Skip the other rules");
  command.Switch("--shards", options.shards, "Show what splitting a screened suite does");
  if (const std::optional<int> code = command.Parse({argv + 1, argv + argc})) return *code;
  return kernelgate::perf_gates::Run(options);
}
