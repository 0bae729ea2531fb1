#include "kernelgate/cpu/harness/flags.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "kernelgate/cpu/harness/text.h"

namespace kernelgate::cpu {
namespace {

constexpr int kMaxThreads = 1024;
constexpr char kHelp[] = R"(Verifies and times kernelgate's CPU ops.

Usage: runner COMMAND [FLAG...]
  list             Print this machine's key, and the timed cases
  test             Check every variant, with each instruction set that this processor has
  run              Verify and time the cases, and print a table
  --measure=FILE   Verify and time the cases, and write the results for kernelgate to judge
  --plan=FILE      Write the machine and its cases, as kernelgate asks

  --op=NAME        Only this op; may be repeated
  --case=GLOB      Only these cases, such as '*/simd'; may be repeated
  --cases-file=FILE  Only the cases listed here, an id a line
  --sizes=TEXT     In place of the op's own cases, such as 'm=512,1024 n=1024 k=1024'
  --small          Leave out the cases that take minutes under an emulator
  --threads=N      For the threaded variant (all that the process may use; 3 in a test)
  --isa=NAME       Use this instruction set, such as avx2 (the widest)
  --openblas=FILE  Also time the products with this libopenblas.so
  --device=KEY     Fail on any other machine
  --tag=TEXT       Stored with the results

Examples:
  runner run --op=gemm
  mkdir results; for i in 1 2 3 4 5; do runner --measure=results/$i.json; done

Exit codes: 0 done, 1 a result is wrong, 2 could not run.
)";

void SetCommand(Flags::Command command, Flags& flags) {
  if (flags.command != Flags::kNone) Fail("give one command only; see --help");
  flags.command = command;
}

bool TakeWord(const std::string& word, Flags& flags) {
  if (word == "--help" || word == "-h") {
    std::fputs(kHelp, stdout);
    std::exit(0);
  }
  if (word == "--small") return flags.small = true;
  if (word != "list" && word != "test" && word != "run") return false;
  SetCommand(word == "list" ? Flags::kList : word == "test" ? Flags::kTest : Flags::kRun, flags);
  return true;
}

// Where the value of a flag goes, or null.
std::string* ValueOf(std::string name, Flags& flags, std::string& threads) {
  std::ranges::replace(name, '_', '-');
  if (name == "--plan" || name == "--measure") {
    SetCommand(name == "--plan" ? Flags::kPlan : Flags::kMeasure, flags);
    return &flags.output;
  }
  if (name == "--op") return &flags.ops.emplace_back();
  if (name == "--case") return &flags.globs.emplace_back();
  if (name == "--cases-file") return &flags.cases_file;
  if (name == "--sizes") return &flags.sizes;
  if (name == "--threads") return &threads;
  if (name == "--isa") return &flags.isa;
  if (name == "--openblas") return &flags.openblas;
  if (name == "--device") return &flags.device;
  if (name == "--tag") return &flags.tag;
  if (name == "--tier") return &flags.tier;
  return name == "--suite" ? &flags.suite : nullptr;
}

}  // namespace

Flags ParseFlags(const std::vector<std::string>& arguments) {
  Flags flags;
  std::string threads;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    if (TakeWord(word, flags)) continue;
    const size_t equals = word.find('=');
    const std::string name = word.substr(0, equals);
    std::string* value = ValueOf(name, flags, threads);
    if (value == nullptr) Fail("unknown argument '" + word + "'; see --help");
    if (equals != std::string::npos) {
      *value = word.substr(equals + 1);
    } else if (i + 1 < arguments.size()) {
      *value = arguments[++i];
    }
    if (value->empty()) Fail(name + " needs a value");
  }
  if (flags.command == Flags::kNone) Fail("give a command, such as 'test' or 'run'; see --help");
  if (!flags.sizes.empty() && flags.ops.empty()) Fail("--sizes needs --op");
  if (!flags.suite.empty() && flags.suite != "buddy") Fail("the CPU ops' one suite is 'buddy'");
  if (!flags.tier.empty() && flags.tier != "presubmit" && flags.tier != "full") {
    Fail("--tier takes presubmit or full");
  }
  if (!threads.empty()) {
    flags.threads = static_cast<int>(ParseCount(threads, kMaxThreads).value_or(0));
    if (flags.threads == 0) Fail(Format("--threads takes a number from 1 to %d", kMaxThreads));
  }
  return flags;
}

}  // namespace kernelgate::cpu
