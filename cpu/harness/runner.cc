#include "kernelgate/cpu/harness/runner.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>

#include "kernelgate/cpu/harness/results.h"
#include "kernelgate/cpu/harness/selection.h"
#include "kernelgate/cpu/harness/text.h"

namespace kernelgate::cpu {
namespace {

constexpr int kExitWrong = 1;
// OpenBLAS's threads poll for less than this after a call, and would slow whatever came next.
constexpr std::chrono::milliseconds kPeerThreadsSettle{150};

char fault_message[512];

// An overrun, or a write to an input, ends the process. This names the case.
void BlameFaultsOn(const std::string& id) {
  std::snprintf(fault_message, sizeof(fault_message),
                "kernelgate: %s read or wrote memory that it may not\n", id.c_str());
  struct sigaction action = {};
  action.sa_flags = SA_RESETHAND;
  action.sa_handler = [](int) {
    [[maybe_unused]] auto ignored = write(STDERR_FILENO, fault_message, std::strlen(fault_message));
  };
  sigaction(SIGSEGV, &action, nullptr);
}

std::string IdOf(const Workload& workload, const Variant& variant) {
  return CaseId(*workload.op, workload.sizes, variant.name);
}

void Prepare(const Workload& workload, const Variant& variant, const OpenBlas& openblas) {
  BlameFaultsOn(IdOf(workload, variant));
  if (variant.peer_threads > 0) openblas.set_threads(variant.peer_threads);
}

void PrintMachine(const Machine& machine) {
  std::printf("%s (%s)\n", machine.Key().c_str(), machine.processor.model.c_str());
}

// Ends the output with the headline that a gate would give, if any result is wrong.
int Conclude(int wrong, int total, const char* noun, std::FILE* stream) {
  if (wrong == 0) return 0;
  std::fprintf(stream, "\nWRONG (%d of %d %s%s)\n", wrong, total, noun, total == 1 ? "" : "s");
  return kExitWrong;
}

int Test(const Selection& selection, const OpenBlas& openblas) {
  PrintMachine(selection.machine);
  int passed = 0, failed = 0, unsupported = 0;
  for (const Workload& workload : selection.workloads) {
    for (const Inputs inputs : {Inputs::kReal, Inputs::kWhole}) {
      if (inputs == Inputs::kWhole && !workload.op->exact) continue;
      Problem problem(inputs);
      workload.op->define(workload.sizes, problem);
      const Checker checker(problem);
      for (const Variant& variant : workload.variants) {
        if (variant.kernels == nullptr) {
          ++unsupported;
          continue;
        }
        Prepare(workload, variant, openblas);
        Engine engine(*variant.kernels, variant.threads);
        const std::string failure = checker.RunAndCheck(engine).failure;
        ++(failure.empty() ? passed : failed);
        if (failure.empty()) continue;
        std::printf("WRONG %s%s, on %s inputs: %s\n", IdOf(workload, variant).c_str(),
                    variant.isa.empty() ? "" : (" with " + variant.isa).c_str(),
                    inputs == Inputs::kWhole ? "whole" : "real", failure.c_str());
      }
    }
  }
  std::printf("%d checks passed, %d failed\n", passed, failed);
  if (unsupported > 0) std::printf("%d were not run: %s\n", unsupported, kNoVectors);
  if (passed + failed == 0) Fail("nothing was checked");
  return Conclude(failed, passed + failed, "check", stdout);
}

Results Planned(const Selection& selection, const Flags& flags, const std::string& commit) {
  const char* given = std::getenv("KERNELGATE_COMMIT");
  Results results = {.machine = selection.machine,
                     .commit = given != nullptr ? given : commit,
                     .tag = flags.tag,
                     .whole_ops = selection.whole_ops};
  for (const Workload& workload : selection.workloads) {
    for (const Variant& variant : workload.variants) {
      results.cases.push_back(
          {IdOf(workload, variant), workload.op->name, variant.name, variant.peer_threads > 0});
    }
  }
  return results;
}

void PrintRow(const CaseResult& result, int width) {
  std::printf("%-*s  ", width, result.id.c_str());
  if (result.status == CaseResult::kUnsupported) {
    std::printf("unsupported: %s\n", kNoVectors);
  } else if (!result.timing.verdict.failure.empty()) {
    std::printf("WRONG: %s\n", result.timing.verdict.failure.c_str());
  } else {
    const std::vector<double>& samples = result.timing.samples_ns;
    const double median = samples[samples.size() / 2];
    std::printf("%12.2f %9.1f %8.1f\n", median / 1e3, result.flops / median, result.bytes / median);
  }
}

void PrintTable(const Results& results, const OpenBlas& openblas) {
  int width = 0;
  for (const CaseResult& each : results.cases) width = std::max<int>(width, each.id.size());
  PrintMachine(results.machine);
  if (!openblas.config.empty()) std::puts(openblas.config.c_str());
  std::printf("%-*s  %12s %9s %8s\n", width, "case", "time, us", "GFLOP/s", "GB/s");
  for (const CaseResult& each : results.cases) PrintRow(each, width);
}

// `cases` lists the selection's, in order.
void TimeCases(const Selection& selection, const OpenBlas& openblas,
               std::vector<CaseResult>& cases) {
  struct Entry {
    const Workload& workload;
    const Variant& variant;
    CaseResult& result;
    Timer timer;
  };
  std::list<Problem> problems;
  std::list<Checker> checkers;
  std::list<Entry> entries;
  auto next = cases.begin();
  for (const Workload& workload : selection.workloads) {
    Problem& problem = problems.emplace_back(Inputs::kReal);
    workload.op->define(workload.sizes, problem);
    const Checker& checker = checkers.emplace_back(problem);
    for (const Variant& variant : workload.variants) {
      CaseResult& result = *next++;
      result.flops = problem.flops;
      result.bytes = problem.bytes();
      result.status = variant.kernels == nullptr ? CaseResult::kUnsupported : CaseResult::kTimed;
      if (variant.kernels != nullptr)
        entries.push_back({workload, variant, result, {problem, checker}});
    }
  }
  ForEachRound([&](int round) {
    for (auto& [workload, variant, result, timer] : entries) {
      if (!timer.TakesPart(round)) continue;
      Prepare(workload, variant, openblas);
      Engine engine(*variant.kernels, variant.threads);
      timer.Sample(engine);
      result.timing = timer.timing();
      if (variant.peer_threads > 1) std::this_thread::sleep_for(kPeerThreadsSettle);
    }
  });
}

// With no `path`, prints a table.
int Measure(const Selection& selection, const OpenBlas& openblas, Results results,
            const std::string& path) {
  // A crash leaves this file, which says that it is incomplete.
  if (!path.empty()) WriteText(path, ResultsJson(results));
  if (const std::string& sign = selection.machine.processor.emulator; !sign.empty()) {
    std::fprintf(stderr, "kernelgate: these times are an emulator's (%s)\n", sign.c_str());
  }
  TakeTurnToTime();
  TimeCases(selection, openblas, results.cases);
  results.complete = true;
  if (path.empty()) {
    PrintTable(results, openblas);
  } else {
    WriteText(path, ResultsJson(results));
  }
  int wrong = 0;
  for (const CaseResult& result : results.cases) {
    if (const std::string& failure = result.timing.verdict.failure; !failure.empty()) {
      std::fprintf(stderr, "kernelgate: %s is wrong: %s\n", result.id.c_str(), failure.c_str());
      ++wrong;
    }
  }
  return Conclude(wrong, static_cast<int>(results.cases.size()), "case",
                  path.empty() ? stdout : stderr);
}

}  // namespace

int RunnerMain(const std::vector<Op>& ops, const std::vector<std::string>& arguments,
               const std::string& commit) {
  const Flags flags = ParseFlags(arguments);
  const OpenBlas openblas = flags.openblas.empty() ? OpenBlas() : LoadOpenBlas(flags.openblas);
  if (!openblas.error.empty()) Fail("cannot load OpenBLAS: " + openblas.error);
  const Selection selection = Select(ops, flags, openblas);
  if (flags.command == Flags::kTest) return Test(selection, openblas);

  const Results planned = Planned(selection, flags, commit);
  if (flags.command == Flags::kPlan) {
    WriteText(flags.output, PlanJson(planned));
  } else if (flags.command == Flags::kList) {
    PrintMachine(selection.machine);
    for (const CaseResult& each : planned.cases) std::puts(each.id.c_str());
  } else {
    return Measure(selection, openblas, planned, flags.output);
  }
  return 0;
}

}  // namespace kernelgate::cpu
