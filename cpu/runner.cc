#include "kernelgate/cpu/runner.h"

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>
#include <stdexcept>
#include <thread>

#include "kernelgate/common/exit_codes.h"
#include "kernelgate/common/file_io.h"
#include "kernelgate/cpu/flags.h"
#include "kernelgate/cpu/results.h"
#include "kernelgate/cpu/variants.h"
#include "kernelgate/testing/spec/device_lock.h"

namespace kernelgate::cpu {
namespace {

using testing::Case;

// With three threads a test's work divides unevenly, whatever the host.
constexpr int kTestThreads = 3;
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

void Prepare(const Case& next, const Implementation& implementation, const Variants& variants) {
  BlameFaultsOn(next.id);
  if (next.peer) variants.openblas.set_threads(implementation.peer_threads);
}

// Groups the cases that differ only in their variant, and so can share tensors and a reference.
std::vector<std::vector<Case>> GroupByProblem(const std::vector<Case>& cases) {
  const auto problem = [](const Case& each) { return each.id.substr(0, each.id.rfind('/')); };
  std::vector<std::vector<Case>> groups;
  for (const Case& each : cases) {
    if (groups.empty() || problem(groups.back().front()) != problem(each)) groups.emplace_back();
    groups.back().push_back(each);
  }
  return groups;
}

void PrintMachine(const Machine& machine) {
  std::printf("%s (%s)\n", machine.Key().c_str(), machine.processor.model.c_str());
}

int Conclude(int wrong, int total, const char* noun, std::FILE* stream) {
  std::fputs(testing::WrongHeadline(wrong, total, noun).c_str(), stream);
  return wrong > 0 ? kExitFail : kExitPass;
}

int Test(const std::vector<Case>& cases, const Variants& variants) {
  int passed = 0, failed = 0, unsupported = 0;
  for (const std::vector<Case>& group : GroupByProblem(cases)) {
    for (const Inputs inputs : {Inputs::kReal, Inputs::kWhole}) {
      Problem problem(group.front(), inputs);
      for (const Case& each : group) {
        for (const Implementation& implementation : variants.Of(each.params.variant())) {
          const auto& [isa, kernels, threads, peer_threads] = implementation;
          if (kernels == nullptr) {
            ++unsupported;
            continue;
          }
          Prepare(each, implementation, variants);
          Engine engine(*kernels, threads);
          const std::string failure = problem.RunAndCheck(engine).failure;
          ++(failure.empty() ? passed : failed);
          if (failure.empty()) continue;
          std::printf("WRONG %s%s%s, on %s inputs: %s\n", each.id.c_str(),
                      isa.empty() ? "" : " with ", isa.c_str(),
                      inputs == Inputs::kWhole ? "whole" : "real", failure.c_str());
        }
      }
      if (!problem.exact) break;
    }
  }
  std::printf("%d checks passed, %d failed\n", passed, failed);
  if (unsupported > 0) std::printf("%d were not run: %s\n", unsupported, kNoVectors);
  if (passed + failed == 0) throw std::runtime_error("nothing was checked");
  return Conclude(failed, passed + failed, "check", stdout);
}

// `results` has an entry for each of `cases`, in the same order.
void TimeCases(const std::vector<Case>& cases, const Variants& variants,
               std::vector<CaseResult>& results) {
  struct Entry {
    Implementation implementation;
    CaseResult& result;
    Timer timer;
  };
  std::list<Problem> problems;
  std::list<Entry> entries;
  auto next = results.begin();
  for (const std::vector<Case>& group : GroupByProblem(cases)) {
    Problem& problem = problems.emplace_back(group.front(), Inputs::kReal);
    for (const Case& each : group) {
      const Implementation widest = variants.Of(each.params.variant()).front();
      CaseResult& result = *next++;
      result.flops = problem.flops;
      result.bytes = problem.bytes();
      result.status = widest.kernels == nullptr ? CaseResult::kUnsupported : CaseResult::kTimed;
      if (widest.kernels != nullptr) entries.push_back({widest, result, Timer(problem)});
    }
  }
  ForEachRound([&](int round) {
    for (auto& [implementation, result, timer] : entries) {
      if (!timer.TakesPart(round)) continue;
      Prepare(result.perf_case, implementation, variants);
      Engine engine(*implementation.kernels, implementation.threads);
      timer.Sample(engine);
      result.timing = timer.timing();
      if (implementation.peer_threads > 1) std::this_thread::sleep_for(kPeerThreadsSettle);
    }
  });
}

// Writes the results to `path`, or prints a table if that is empty.
int Measure(Results results, const Variants& variants, const std::string& path) {
  const std::vector<Case> cases = AllCases(results.ops);
  for (const Case& each : cases) results.cases.push_back({each});
  // A crash leaves this file, which says that it is incomplete.
  if (!path.empty()) WriteFileOrThrow(path, ResultsJson(results), Survives::kCrash);
  if (const std::string& sign = results.machine.processor.emulator; !sign.empty()) {
    std::fprintf(stderr, "kernelgate: these times are an emulator's (%s)\n", sign.c_str());
  }
  const auto lock = testing::DeviceLock::Acquire("cpu", testing::DeviceLock::Mode::kExclusive);
  TimeCases(cases, variants, results.cases);
  results.complete = true;
  if (path.empty()) {
    if (!variants.openblas.config.empty()) std::puts(variants.openblas.config.c_str());
    std::fputs(ResultsTable(results).c_str(), stdout);
  } else {
    WriteFileOrThrow(path, ResultsJson(results));
  }
  int wrong = 0;
  for (const CaseResult& result : results.cases) {
    if (const std::string& failure = result.timing.verdict.failure; !failure.empty()) {
      std::fprintf(stderr, "kernelgate: %s is wrong: %s\n", result.perf_case.id.c_str(),
                   failure.c_str());
      ++wrong;
    }
  }
  return Conclude(wrong, static_cast<int>(cases.size()), "case", path.empty() ? stdout : stderr);
}

int Run(const std::vector<testing::OpSpec>& ops, const Flags& flags, const std::string& commit) {
  const int default_threads = flags.command == "test" ? kTestThreads : UsableThreads();
  const Variants variants = {ChooseBuilds(flags.isa),
                             flags.threads > 0 ? flags.threads : default_threads,
                             flags.openblas.empty() ? OpenBlas() : LoadOpenBlas(flags.openblas)};
  const Machine machine = {ThisProcessor(), variants.builds.front().isa, variants.threads};
  if (!flags.device.empty() && fnmatch(flags.device.c_str(), machine.Key().c_str(), 0) != 0) {
    throw std::invalid_argument("wrong device: " + flags.device +
                                " was asked for, but this machine is " + machine.Key());
  }
  const char* given_commit = std::getenv("KERNELGATE_COMMIT");
  const Results planned = {machine, given_commit != nullptr ? given_commit : commit, flags.tag,
                           SelectOps(ops, flags)};
  if (!flags.command.empty()) PrintMachine(machine);
  if (flags.command == "test") return Test(AllCases(planned.ops), variants);
  if (flags.command == "list") {
    for (const Case& each : AllCases(planned.ops)) std::puts(each.id.c_str());
  } else if (!flags.plan.empty()) {
    WriteFileOrThrow(flags.plan, PlanJson(planned));
  } else {
    return Measure(planned, variants, flags.measure);
  }
  return kExitPass;
}

}  // namespace

int RunnerMain(const std::vector<testing::OpSpec>& ops, const std::vector<std::string>& arguments,
               const std::string& commit) {
  try {
    Flags flags;
    if (const std::optional<int> code = ParseFlags(arguments, flags)) return *code;
    return Run(ops, flags, commit);
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fprintf(stderr, "kernelgate: %s\n", error.what());
    return kExitCouldNotJudge;
  }
}

}  // namespace kernelgate::cpu
