#include "kernelgate/perf_gates/resources/gate.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernelgate/common/exit_codes.h"
#include "kernelgate/common/folder_lock.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/text.h"
#include "kernelgate/perf_gates/device_code/occupancy.h"
#include "kernelgate/perf_gates/policy/edits.h"
#include "kernelgate/perf_gates/resources/baseline_file.h"
#include "kernelgate/perf_gates/resources/compare.h"
#include "kernelgate/perf_gates/verdict/conclude.h"

namespace kernelgate::perf_gates {
namespace {

// A kernel's verdicts, in their order, then those of a whole source.
constexpr const char* kOutcomes[] = {"REGRESSION", "NO BASELINE", "MISSING",        "improved",
                                     "harmless",   "unchanged",   "not comparable", "not gated"};
constexpr int kNotComparable = KernelChange::kSame + 1, kNotGated = kNotComparable + 1;

void Say(const char* outcome, const CompiledSource& source, const std::string& text) {
  std::printf("%-15s %s\n", outcome, Printable(source.Title() + ": " + text).c_str());
}

void Say(const char* outcome, const CompiledSource& source, const KernelChange& change) {
  std::vector<std::string> parts = {change.name, change.cause, change.figures};
  std::erase(parts, "");
  Say(outcome, source, absl::StrJoin(parts, ": "));
}

// How many kernels had each outcome, and the commands that would mend them.
struct Tally {
  std::map<int, int> kernels;
  std::set<std::string> advice;

  void Add(int outcome, int count, const CompiledSource& source) {
    kernels[outcome] += count;
    if (outcome == KernelChange::kHarmless || outcome == KernelChange::kSame) return;
    advice.insert(outcome == KernelChange::kRegression || outcome == kNotComparable
                      ? "to accept it: " + source.accept_command
                      : "to record it: " + source.update_command);
  }
  bool Has(int outcome) const { return kernels.contains(outcome); }
};

void Judge(const CompiledSource& source, Tally& tally) {
  if (!IsGatedArchitecture(source.architecture)) {
    Say(kOutcomes[kNotGated], source, absl::StrCat("only ", kGatedArchitectures, " are read"));
  } else if (source.text.empty()) {
    Say(kOutcomes[kNotGated], source, "it has no baselines");
    tally.Add(kNotGated, source.now.kernels_size(), source);
  } else if (!source.Comparable()) {
    Say(kOutcomes[kNotComparable], source, source.WhyNotComparable());
    tally.Add(kNotComparable, source.now.kernels_size(), source);
  } else {
    for (const KernelChange& change : CompareKernels(source.stored, source.now)) {
      if (change.verdict != KernelChange::kSame) Say(kOutcomes[change.verdict], source, change);
      tally.Add(change.verdict, 1, source);
    }
  }
}

bool CiRequiresThresholds() {
  const char* variable = std::getenv("KERNELGATE_REQUIRE_THRESHOLDS");
  return variable != nullptr && *variable != '\0' && std::string_view(variable) != "0";
}

// The last line's verdict, and the exit code.
std::pair<const char*, int> Outcome(const Tally& tally, const ResourceGateOptions& options) {
  const int unjudged = UnderCTest() ? kExitSkipped : kExitPass;
  if (tally.Has(KernelChange::kRegression)) return {"REGRESSION", kExitFail};
  if (tally.Has(KernelChange::kNoBaseline) || tally.Has(KernelChange::kMissing)) {
    return {"COULD NOT JUDGE", kExitCouldNotJudge};
  }
  if (tally.Has(kNotComparable)) {
    // Or else a new compiler would turn a CI's gate off unseen.
    const bool fails = options.require_thresholds || CiRequiresThresholds();
    return {"NOT COMPARABLE", fails ? kExitCouldNotJudge : unjudged};
  }
  if (tally.kernels.empty()) return {"NOT GATED", unjudged};
  if (tally.Has(kNotGated) && options.require_thresholds) return {"NOT GATED", kExitCouldNotJudge};
  if (tally.Has(kNotGated) && tally.kernels.size() == 1) return {"NOT GATED", unjudged};
  return {"PASS", kExitPass};
}

// Says what an update does to one source. Returns the exit code that it calls for.
int Review(const CompiledSource& source, bool has_reason) {
  if (!source.Comparable()) {
    Say(has_reason ? "replaced" : "REFUSED", source, source.WhyNotComparable());
    return has_reason ? kExitPass : kExitFail;
  }
  constexpr const char* kActions[] = {"accepted", "added", "pruned", "updated", "updated"};
  int code = kExitPass;
  for (const KernelChange& change : CompareKernels(source.stored, source.now)) {
    if (change.verdict == KernelChange::kSame) continue;
    const bool refused = change.verdict == KernelChange::kRegression && !has_reason;
    Say(refused ? "REFUSED" : kActions[change.verdict], source, change);
    if (refused) code = kExitFail;
  }
  return code;
}

}  // namespace

void ResourceGateOptions::AddTo(Command& command) {
  command.Switch("--require-thresholds", require_thresholds,
                 "Fail on a source that has no baselines, or those of another compiler");
  command.Switch("--list", list, "Also show every kernel's figures");
}

int GateResources(const std::vector<CompiledSource>& sources, const ResourceGateOptions& options) {
  Tally tally;
  for (const CompiledSource& source : sources) {
    for (const KernelResources& kernel : source.now.kernels()) {
      if (options.list) Say("kernel", source, kernel.name() + ": " + FormatFigures(kernel));
    }
    Judge(source, tally);
  }
  for (const std::string& line : tally.advice) std::printf("  %s\n", Printable(line).c_str());
  std::vector<std::string> totals;
  for (const auto& [outcome, count] : tally.kernels) {
    totals.push_back(absl::StrCat(count, " ", absl::AsciiStrToLower(kOutcomes[outcome])));
  }
  const auto [verdict, code] = Outcome(tally, options);
  std::printf(
      "\n%s (kernels: %s)\n", verdict,
      totals.empty() ? "none with machine code to read" : absl::StrJoin(totals, ", ").c_str());
  return code;
}

absl::StatusOr<int> UpdateResources(std::vector<CompiledSource> sources,
                                    const ResourceUpdateOptions& options) {
  std::vector<std::string> folders(sources.size());
  std::ranges::transform(sources, folders.begin(), &CompiledSource::folder);
  KG_ASSIGN_OR_RETURN(const FolderLock lock, FolderLock::Take(folders, !options.dry_run));
  int code = kExitPass;
  std::vector<FileEdit> edits;
  for (CompiledSource& source : sources) {
    // Another edit may have ended since the survey.
    KG_RETURN_IF_ERROR(source.LoadBaseline());
    code = std::max(code, Review(source, !options.reason.empty()));
    const Resources next = NextBaseline(source.stored, source.now, options.reason);
    const std::string text = next.kernels().empty() ? "" : FormatResources(next);
    if (text != source.text) edits.push_back({source.File(), source.text, text});
  }
  if (code != kExitPass) {
    std::puts("nothing was written: --reason accepts worse figures, or another compiler");
    return code;
  }
  KG_RETURN_IF_ERROR(ApplyAndPrintEdits("", edits, options.dry_run));
  return code;
}

}  // namespace kernelgate::perf_gates
