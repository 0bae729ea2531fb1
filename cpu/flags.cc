#include "kernelgate/cpu/flags.h"

#include <algorithm>
#include <stdexcept>

#include "kernelgate/common/shared_flags.h"
#include "kernelgate/common/string_util.h"

namespace kernelgate::cpu {
namespace {

constexpr int kMaxThreads = 1024;
constexpr char kFooter[] = R"(Commands:
  list  Print this machine's key, and the timed cases
  test  Check every variant, with each instruction set that this processor has
  run   Verify and time the cases, and print a table

Examples:
  runner run --op=gemm
  for i in 1 2 3 4 5; do runner --measure=results/$i.json; done

Exit codes: 0 done, 1 a result is wrong, 2 could not run.)";

std::vector<testing::Case> Candidates(const testing::OpSpec& op, const Flags& flags) {
  std::vector<testing::Case> cases =
      !flags.sizes.empty()      ? ExpandCases(op, SplitWords(flags.sizes), Cache::kCold)
      : flags.command == "test" ? TestCases(op, /*emulated=*/false, testing::Tier::kFull)
                                : PerfCases(op, /*emulated=*/false);
  if (flags.small && flags.sizes.empty()) {
    const std::vector<testing::Case> small = TestCases(op, /*emulated=*/true);
    std::erase_if(cases, [&](const testing::Case& each) {
      return std::ranges::count(small, each.id, &testing::Case::id) == 0;
    });
  }
  // --sizes could name a peer, which cannot run until its library is loaded.
  std::erase_if(cases, [](const testing::Case& each) { return each.peer; });
  if (flags.openblas.empty()) return cases;
  std::vector<std::string> variants = op.variants;
  variants.insert(variants.end(), op.peers.begin(), op.peers.end());
  return WithVariants(cases, variants);
}

}  // namespace

std::optional<int> ParseFlags(const std::vector<std::string>& arguments, Flags& flags) {
  Command command("runner", "Verifies and times kernelgate's CPU ops.", kFooter);
  command.OneOf("command", {"list", "test", "run"}, flags.command,
                "Left out with --plan or --measure");
  AddMeasuringFlags(command, flags.plan, flags.measure, flags.cases_file);
  AddOpFlag(command, flags.ops);
  AddCaseFlag(command, flags.globs);
  AddSuiteFlag(command, flags.suites);
  AddTierFlag(command, flags.tier_name, "Both tiers have the same cases");
  AddDeviceFlag(command, flags.device, "Fail on any other machine");
  AddTagFlag(command, flags.tag);
  command.Text("--sizes", "WORDS", flags.sizes,
               "In place of the op's own cases, such as 'm=512,1024 n=1024 k=1024'");
  command.Switch("--small", flags.small, "Leave out the cases that take minutes under an emulator");
  command.Count("--threads", 1, flags.threads,
                "For the threaded variant (all that the process may use; 3 in a test)",
                kMaxThreads);
  command.Text("--isa", "NAME", flags.isa, "Use this instruction set, such as avx2 (the widest)");
  command.Text("--openblas", "FILE", flags.openblas,
               "Also time the products with this libopenblas.so");
  if (const std::optional<int> code = command.Parse(arguments)) return code;
  if (int{!flags.command.empty()} + int{!flags.plan.empty()} + int{!flags.measure.empty()} != 1) {
    throw std::invalid_argument("give one of list, test, run, --plan and --measure; see --help");
  }
  if (!flags.sizes.empty() && flags.ops.empty()) throw std::invalid_argument("--sizes needs --op");
  return std::nullopt;
}

std::vector<testing::SelectedOp> SelectOps(const std::vector<testing::OpSpec>& ops,
                                           const Flags& flags) {
  std::vector<testing::SelectedOp> selected =
      Select(ops, flags, /*emulated=*/false,
             [&](const testing::OpSpec& op) { return Candidates(op, flags); });
  if (selected.empty()) throw std::invalid_argument("these flags leave no case");
  // Other sizes must not make a gate think that the op's own cases were deleted.
  for (testing::SelectedOp& each : selected) each.whole &= flags.sizes.empty();
  return selected;
}

}  // namespace kernelgate::cpu
