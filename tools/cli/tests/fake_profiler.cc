// A measuring program for tests, which reports what a script tells it to: fake_profiler SCRIPT ...
// Lines of the script that it does not understand are skipped. It understands:
//   device KEY...         what the plan lists
//   runs_on KEY           what the results claim instead
//   exit CODE             after measuring
//   wrong OP...           whose correctness tests fail
//   unrunnable OP...      whose correctness tests cannot run
//   tests OP/CASE...      which are tested, and not timed
//   small OP/CASE...      whose problems are smaller than the others'
//   checks old|crash      `checks` is no command, as in release 0.1.0, or it crashes
//   full OP/CASE...       which only the full tier has
//   nightly OP/CASE...    which are in the suite of that name
//   registers COUNT       of the one kernel that every case launches
//   silent                exit with 0 and write no results
//   OP/CASE TIME...       in microseconds, one per process, round and round
//   OP/CASE counts BYTES
//   OP/CASE STATUS        or crash, hang, throttled or omitted
// Each process appends the ids that it measures to SCRIPT.log, as one line.

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <iostream>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/subprocess.h"
#include "kernelgate/perf_gates/checks/record.h"
#include "kernelgate/perf_gates/io/results_io.h"
#include "kernelgate/perf_gates/runner/stored_gate.h"

namespace kernelgate::perf_gates {
namespace {

using Words = std::vector<std::string>;
using Script = std::map<std::string, Words>;

Words Split(const std::string& text, const char* separators) {
  return absl::StrSplit(text, absl::ByAnyChar(separators), absl::SkipEmpty());
}

std::string OpOf(const std::string& id) { return id.substr(0, id.find('/')); }

Environment On(const std::string& key) {
  Environment environment;
  environment.mutable_device()->set_key(key);
  environment.mutable_device()->set_backend(key.starts_with("emu") ? "emu" : "cuda");
  environment.set_commit("abc123");
  environment.set_date("2030-01-02T03:04:05Z");
  return environment;
}

int ListCases(Script& script, const std::string& path) {
  if (script["device"].empty()) {
    std::cerr << "there is no NVIDIA GPU\n";
    return 2;
  }
  Plan plan;
  for (const std::string& key : script["device"]) {
    Plan::DevicePlan& device = *plan.add_devices();
    *device.mutable_environment() = On(key);
    for (const auto& [id, behaviour] : script) {
      if (!absl::StrContains(id, '/')) continue;
      if (device.ops().empty() || device.ops().rbegin()->name() != OpOf(id)) {
        device.add_ops()->set_name(OpOf(id));
        device.mutable_ops()->rbegin()->set_label("//ops:" + OpOf(id));
      }
      device.mutable_ops()->rbegin()->add_case_ids(id);
    }
  }
  return WritePlan(path, plan).ok() ? 0 : 2;
}

void Act(const Words& behaviour, size_t turn, CaseResult& result) {
  const std::string& kind = behaviour[0];
  CaseResult::Status status = CaseResult::OK;
  if (kind == "crash") raise(SIGKILL);
  while (kind == "hang") pause();
  if (kind == "counts") {
    result.mutable_counts()->set_launches(1);
    result.mutable_counts()->set_global_bytes_read(std::stoull(behaviour[1]));
  } else if (kind == "throttled") {
    result.add_samples_ns(1000);
    result.mutable_clocks()->set_throttled_samples(1);
  } else if (CaseResult::Status_Parse(kind, &status)) {
    result.set_message("as the script says");
  } else {
    result.add_samples_ns(1000 * std::stod(behaviour[turn % behaviour.size()]));
    result.set_flops(1e9);
  }
  result.set_status(status);
}

int Measure(Script& script, std::map<std::string, std::string>& flags, const std::string& log) {
  const Words earlier = Split(ReadFile(log).value_or(""), " \n");
  Words ids = Split(*ReadFile(flags["--cases_file"]), "\n");
  std::ofstream(log, std::ios::app) << absl::StrJoin(ids, " ") << "\n";
  if (script.contains("silent")) return 0;
  std::erase_if(ids, [&](const std::string& id) { return script.at(id)[0] == "omitted"; });
  Results results;
  *results.mutable_environment() =
      On(script.contains("runs_on") ? script["runs_on"][0] : flags["--device"]);
  for (const std::string& id : ids) {
    results.add_cases()->set_id(id);
    results.mutable_cases()->rbegin()->set_op(OpOf(id));
  }
  for (CaseResult& result : *results.mutable_cases()) {
    if (!WriteResults(flags["--measure"], results).ok()) return 2;
    Act(script[result.id()], std::ranges::count(earlier, result.id()), result);
    if (!script.contains("registers")) continue;
    Launches::Kernel& kernel = *result.mutable_launches()->add_kernels();
    kernel.set_name("a::Kernel");
    kernel.set_registers(std::stoi(script["registers"][0]));
  }
  results.set_complete(true);
  if (!WriteResults(flags["--measure"], results).ok()) return 2;
  return script.contains("exit") ? std::stoi(script["exit"][0]) : 0;
}

int RecordChecks(Script& script, const std::string& op, const std::string& path) {
  if (script["checks"] == Words{"crash"}) raise(SIGKILL);
  if (script["checks"] == Words{"old"}) {
    std::cerr << "kernelgate: unknown command 'checks'\n";
    return 2;
  }
  const Words small = script["small"];
  OpChecks::Device device;
  const auto add = [&](const std::string& id, CaseChecks::Use use) {
    if (!id.starts_with(op + "/")) return;
    CaseChecks& each = *device.add_cases();
    each.set_id(id);
    each.add_uses(use);
    each.add_numbers(id);
    TensorChecks& tensor = *each.add_tensors();
    tensor.set_layout(std::ranges::count(small, id) > 0 ? "small" : "large");
    tensor.set_description(tensor.layout());
  };
  for (const std::string& id : script["tests"]) add(id, CaseChecks::TESTED_ON_GPU);
  for (const auto& [id, behaviour] : script) add(id, CaseChecks::TIMED);
  OpChecks checks;
  checks.set_kernelgate_checks_version(kChecksVersion);
  checks.set_file("/somewhere/ops/" + op + "/op.cc");
  for (const std::string& key : script["device"]) (*checks.add_devices() = device).set_key(key);
  return WriteChecks(path, checks).ok() ? 0 : 2;
}

int Test(Script& script, const std::string& program, const std::string& op) {
  const bool wrong = std::ranges::count(script["wrong"], op) > 0;
  if (!wrong && std::ranges::count(script["unrunnable"], op) == 0) return 0;
  std::cout << "suite.cc:1: Failure\n"
            << (wrong ? "y[3] is 0, not 1" : "out of memory")
            << "\n  replay: " << ShellJoin({program, "test", "--case=" + op + "/a", "--seed=1"})
            << "\n[  FAILED  ] case\n";
  return wrong ? 1 : 2;
}

int Main(const std::string& path, Words arguments) {
  Script script = {{"device", {"sm_90-h100"}}};
  for (const std::string& line : Split(*ReadFile(path), "\n")) {
    const Words words = Split(line, " ");
    if (absl::ascii_isalpha(line[0])) script[words[0]] = {words.begin() + 1, words.end()};
  }
  std::map<std::string, std::string> flags;
  for (const std::string& argument : arguments) {
    flags.insert(absl::StrSplit(argument, absl::MaxSplits('=', 1)));
  }
  if (flags["--tier"] != "full") {
    for (const std::string& id : script["full"]) script.erase(id);
  }
  if (flags.contains("--suite")) {
    const Words members = script[flags["--suite"]];
    std::erase_if(script, [&](const auto& line) {
      return absl::StrContains(line.first, '/') && std::ranges::count(members, line.first) == 0;
    });
  }
  if (flags.contains("list")) {
    std::cout << "op  computes\n";
    for (const auto& [id, behaviour] : script) {
      if (absl::StrContains(id, '/')) std::cout << OpOf(id) << "  something\n";
    }
    return 0;
  }
  if (flags.contains("test")) return Test(script, path, flags["--op"]);
  if (flags.contains("checks")) return RecordChecks(script, arguments[1], flags["--out"]);
  if (flags.contains("--plan")) return ListCases(script, flags["--plan"]);
  if (flags.contains("--measure")) return Measure(script, flags, path + ".log");
  if (std::erase(arguments, "perf") > 0) return StoredGateMain({path, "perf"}, arguments);
  return StoredGateMain({path}, arguments);
}

}  // namespace
}  // namespace kernelgate::perf_gates

int main(int argc, char** argv) {
  return kernelgate::perf_gates::Main(argv[1], {argv + 2, argv + argc});
}
