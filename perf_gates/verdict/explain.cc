#include "kernelgate/perf_gates/verdict/explain.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernelgate/common/cpp_names.h"
#include "kernelgate/common/units.h"

namespace kernelgate::perf_gates {
namespace {

using Kernel = Launches::Kernel;
using Lines = std::vector<std::string>;

constexpr size_t kMaxKernelLines = 6;
constexpr size_t kLongestName = 120;
constexpr double kMinShareOfLargestRise = 0.1;

std::string NameOf(const Kernel& kernel) { return BriefName(kernel.name(), kLongestName); }

void Note(const char* figure, const std::string& before, const std::string& after, Lines& parts) {
  if (before != after) parts.push_back(absl::StrCat(figure, " ", before, " to ", after));
}

void Note(const char* figure, uint64_t before, uint64_t after, Lines& parts,
          const char* unit = "") {
  Note(figure, FormatCount(before) + unit, FormatCount(after) + unit, parts);
}

bool HaveCode(const Kernel& a, const Kernel& b) {
  return !a.code_digest().empty() && !b.code_digest().empty();
}

Lines ResourceChanges(const Kernel& before, const Kernel& after) {
  Lines parts;
  Note("registers", before.registers(), after.registers(), parts);
  Note("occupancy", before.occupancy(), after.occupancy(), parts);
  const bool code = HaveCode(before, after);
  if (code && before.spilled_bytes() == 0 && after.spilled_bytes() > 0) {
    parts.push_back(FormatCount(after.spilled_bytes()) + " B spilled");
  } else if (code) {
    Note("spills", before.spilled_bytes(), after.spilled_bytes(), parts, " B");
  }
  Note("scratch memory", before.scratch_bytes(), after.scratch_bytes(), parts, " B");
  Note("shared memory", before.shared_bytes(), after.shared_bytes(), parts, " B");
  if (code) {
    Note("matrix instructions", before.matrix_instructions(), after.matrix_instructions(), parts);
  }
  return parts;
}

void AddLaunchAndCodeChanges(const Kernel& before, const Kernel& after, Lines& parts) {
  Note("launches", before.launches(), after.launches(), parts);
  Note("grid", before.grid(), after.grid(), parts);
  if (before.launches() == after.launches() && before.grid() == after.grid()) {
    Note("blocks in all", before.blocks(), after.blocks(), parts);
  }
  Note("block", before.block(), after.block(), parts);
  if (!HaveCode(before, after)) return;
  Note("code", before.code_bytes(), after.code_bytes(), parts, " B");
  if (before.code_bytes() == after.code_bytes() && before.code_digest() != after.code_digest()) {
    parts.emplace_back("other machine code of the same size");
  }
}

// One side is null for a kernel that is new or gone.
struct Pair {
  const Kernel* before;
  const Kernel* after;
};

// By name; then instances of one template; then, if one is left on each side, those two.
std::vector<Pair> Match(const Launches& base, const Launches& head) {
  std::vector<const Kernel*> left;
  for (const Kernel& kernel : base.kernels()) left.push_back(&kernel);
  std::vector<Pair> pairs;
  for (const Kernel& kernel : head.kernels()) pairs.push_back({nullptr, &kernel});
  const auto match_by = [&](const std::function<std::string(const Kernel&)>& key) {
    for (Pair& pair : pairs) {
      if (pair.before != nullptr) continue;
      const auto found = std::ranges::find(left, key(*pair.after),
                                           [&](const Kernel* kernel) { return key(*kernel); });
      if (found == left.end()) continue;
      pair.before = *found;
      left.erase(found);
    }
  };
  match_by([](const Kernel& kernel) { return kernel.name(); });
  match_by([](const Kernel& kernel) { return kernel.name().substr(0, kernel.name().find('<')); });
  if (left.size() == 1 && std::ranges::count(pairs, nullptr, &Pair::before) == 1) {
    // A memset or a copy has no grid, and nothing to compare a kernel with.
    match_by([](const Kernel& kernel) { return kernel.grid().empty() ? kernel.name() : ""; });
  }
  for (const Kernel* kernel : left) pairs.push_back({kernel, nullptr});
  return pairs;
}

std::string Times(const Kernel& kernel) {
  return kernel.launches() == 1 ? "once" : FormatCount(kernel.launches()) + " times";
}

// Empty if nothing changed.
std::string PairText(const Pair& pair) {
  if (pair.after == nullptr) return NameOf(*pair.before) + ": no longer launched";
  const Kernel& after = *pair.after;
  if (pair.before == nullptr) {
    return absl::StrCat(NameOf(after), ": new, launched ", Times(after),
                        after.grid().empty() ? "" : " with a grid of ", after.grid());
  }
  Lines parts = ResourceChanges(*pair.before, after);
  AddLaunchAndCodeChanges(*pair.before, after, parts);
  const std::string figures = parts.empty() ? "" : ": " + absl::StrJoin(parts, ", ");
  if (pair.before->name() == after.name()) return parts.empty() ? "" : NameOf(after) + figures;
  return absl::StrCat(NameOf(after), ", in place of ", NameOf(*pair.before), figures);
}

uint64_t CountLaunches(const Launches& launches) {
  uint64_t count = 0;
  for (const Kernel& kernel : launches.kernels()) count += kernel.launches();
  return count;
}

Lines LaunchChanges(const Launches& base, const Launches& head, const char* sum_of_launches) {
  Lines lines;
  bool same_resources = true, have_code = true;
  for (const Pair& pair : Match(base, head)) {
    if (std::string text = PairText(pair); !text.empty()) lines.push_back(std::move(text));
    const bool paired = pair.before != nullptr && pair.after != nullptr;
    same_resources &= paired && ResourceChanges(*pair.before, *pair.after).empty();
    have_code &= paired && (pair.after->grid().empty() || HaveCode(*pair.before, *pair.after));
  }
  const bool all_same = lines.empty();
  if (lines.size() > kMaxKernelLines) {
    const size_t more = lines.size() - (kMaxKernelLines - 1);
    lines.resize(kMaxKernelLines);
    lines.back() = absl::StrCat(more, " more kernels changed");
  }
  if (base.kernels_size() > 1 || head.kernels_size() > 1) {
    Note(sum_of_launches, CountLaunches(base), CountLaunches(head), lines);
  }
  if (same_resources) {
    lines.push_back(absl::StrCat("the compiled kernels' resources are unchanged",
                                 !all_same   ? ""
                                 : have_code ? ", as are their machine code and their launches"
                                             : ", as are their launches"));
  }
  return lines;
}

std::string ShapeAndResources(const Kernel& kernel) {
  const std::string start = absl::StrCat(NameOf(kernel), ", launched ", Times(kernel));
  if (kernel.grid().empty()) return start;
  return absl::StrCat(start, ": grid ", kernel.grid(), ", block ", kernel.block(), ", ",
                      kernel.registers(), " registers, ", FormatCount(kernel.shared_bytes()),
                      " B of shared memory, ", FormatCount(kernel.scratch_bytes()),
                      " B of scratch memory");
}

Lines KernelsThatAddMost(const TraceChange& change) {
  std::vector<std::pair<double, const Kernel*>> rises;
  for (const auto& [id, kernel] : change.head.kernels) {
    const double rise = kernel.TotalTime() - change.base.TotalTimeOf(id);
    if (rise > 0) rises.emplace_back(rise, &kernel.description);
  }
  std::ranges::stable_sort(rises, std::greater(), [](const auto& each) { return each.first; });
  Lines lines;
  for (const auto& [rise, kernel] : rises) {
    if (lines.size() == kMaxKernelLines || rise < kMinShareOfLargestRise * rises[0].first) break;
    lines.push_back(absl::StrCat(FormatDuration(rise), " more in ", ShapeAndResources(*kernel)));
  }
  return lines;
}

Launches LaunchesAmong(const std::set<std::string>& ids, const Trace& trace) {
  Launches launches;
  for (const auto& [id, kernel] : trace.kernels) {
    if (ids.contains(id)) *launches.add_kernels() = kernel.description;
  }
  return launches;
}

void AddToolChanges(const Circumstances& base, const Circumstances& head, Lines& lines) {
  if (!base.compiler.empty() && !head.compiler.empty()) {
    Note("compiler", base.compiler, head.compiler, lines);
  }
  if (!base.driver_version.empty() && !head.driver_version.empty()) {
    Note("driver", base.driver_version, head.driver_version, lines);
  }
}

}  // namespace

std::string ExplainTracedCase(const TraceChange& change, const std::string& id,
                              const Circumstances& base, const Circumstances& head) {
  const auto kernel = change.head.kernels.find(id);
  const bool is_kernel = kernel != change.head.kernels.end();
  Lines lines =
      is_kernel ? Lines{ShapeAndResources(kernel->second.description)} : KernelsThatAddMost(change);
  const std::set<std::string> ids =
      is_kernel && id != change.replacement ? std::set{id} : change.changed;
  const Launches before = LaunchesAmong(ids, change.base), after = LaunchesAmong(ids, change.head);
  // Kernels that are only added, or only gone, have nothing to be set against.
  if (!before.kernels().empty() && !after.kernels().empty()) {
    const Lines changes = LaunchChanges(before, after, "launches of the changed kernels");
    lines.insert(lines.end(), changes.begin(), changes.end());
  }
  AddToolChanges(base, head, lines);
  return absl::StrJoin(lines, "\n");
}

std::string ExplainChange(const Circumstances& base, const Circumstances& head) {
  Lines lines;
  const bool base_has = !base.launches.kernels().empty();
  if (const bool head_has = !head.launches.kernels().empty(); base_has && head_has) {
    lines = LaunchChanges(base.launches, head.launches, "launches in all");
  } else if (base_has || head_has) {
    lines.push_back(absl::StrCat("the ", base_has ? "head" : "base",
                                 " has no record of its launches, so kernels are not compared"));
  }
  AddToolChanges(base, head, lines);
  return absl::StrJoin(lines, "\n");
}

}  // namespace kernelgate::perf_gates
