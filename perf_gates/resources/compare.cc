#include "kernelgate/perf_gates/resources/compare.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace kernelgate::perf_gates {
namespace {

// Where a kernel spills already, any edit moves the figure a little.
constexpr uint64_t kToleratedGrowthPercent = 10;

constexpr struct {
  const char* name;
  uint32_t (KernelResources::*get)() const;
} kFigures[] = {
    {"registers", &KernelResources::registers},
    {"scalar registers", &KernelResources::scalar_registers},
    {"occupancy", &KernelResources::occupancy},
    {"spilled bytes", &KernelResources::spilled_bytes},
    {"scalar spills", &KernelResources::scalar_spills},
    {"scratch bytes", &KernelResources::scratch_bytes},
    {"shared bytes", &KernelResources::shared_bytes},
    {"block threads", &KernelResources::block_threads},
    {"matrix instructions", &KernelResources::matrix_instructions},
    {"code bytes", &KernelResources::code_bytes},
};

bool Grew(uint64_t before, uint64_t after) {
  return after * 100 > before * (100 + kToleratedGrowthPercent);
}

std::vector<std::string> Losses(const KernelResources& before, const KernelResources& after) {
  std::vector<std::string> losses;
  if (Grew(before.spilled_bytes(), after.spilled_bytes())) {
    losses.emplace_back(before.spilled_bytes() == 0 ? "a new spill" : "more spills");
  } else if (Grew(before.scratch_bytes(), after.scratch_bytes())) {
    losses.emplace_back("more scratch memory");
  }
  if (before.scalar_spills() == 0 && after.scalar_spills() > 0) {
    losses.emplace_back("a new scalar spill");
  }
  if (after.occupancy() < before.occupancy()) losses.emplace_back("lost occupancy");
  // Less unrolling, or a wider instruction, takes code away with them. A replacement adds some.
  if (after.matrix_instructions() < before.matrix_instructions() &&
      (after.matrix_instructions() == 0 || after.code_bytes() >= before.code_bytes())) {
    losses.emplace_back("lost matrix instructions");
  }
  return losses;
}

using KernelsByName = std::map<std::string, const KernelResources*>;

KernelsByName ByName(const Resources& resources) {
  KernelsByName kernels;
  for (const KernelResources& kernel : resources.kernels()) kernels[kernel.name()] = &kernel;
  return kernels;
}

}  // namespace

KernelChange CompareKernel(const KernelResources& before, const KernelResources& after) {
  std::vector<std::string> figures;
  for (const auto& [name, get] : kFigures) {
    if ((before.*get)() == (after.*get)()) continue;
    figures.push_back(absl::StrCat(name, " ", (before.*get)(), " to ", (after.*get)()));
  }
  KernelChange change = {after.name(), KernelChange::kRegression,
                         absl::StrJoin(Losses(before, after), ", "), absl::StrJoin(figures, ", ")};
  if (!change.cause.empty()) return change;
  // It is a gain if going back would fail.
  change.verdict = !Losses(after, before).empty() ? KernelChange::kImproved
                   : figures.empty()              ? KernelChange::kSame
                                                  : KernelChange::kHarmless;
  return change;
}

std::vector<KernelChange> CompareKernels(const Resources& before, const Resources& after) {
  KernelsByName stored = ByName(before);
  std::vector<KernelChange> changes;
  for (const KernelResources& kernel : after.kernels()) {
    const auto old = stored.extract(kernel.name());
    changes.push_back(old ? CompareKernel(*old.mapped(), kernel)
                          : KernelChange{kernel.name(), KernelChange::kNoBaseline});
  }
  for (const auto& [name, kernel] : stored) changes.push_back({name, KernelChange::kMissing});
  std::ranges::stable_sort(changes, {}, &KernelChange::verdict);
  return changes;
}

Resources NextBaseline(const Resources& before, Resources after, const std::string& reason) {
  if (before.compiler() != after.compiler()) {
    if (!before.compiler().empty()) after.set_reason(reason);
    return after;
  }
  after.set_reason(before.reason());
  const KernelsByName stored = ByName(before);
  for (KernelResources& kernel : *after.mutable_kernels()) {
    const auto found = stored.find(kernel.name());
    if (found == stored.end()) continue;
    const KernelResources& old = *found->second;
    kernel.set_reason(Losses(old, kernel).empty() ? old.reason() : reason);
    if (!reason.empty()) continue;
    kernel.set_spilled_bytes(std::min(old.spilled_bytes(), kernel.spilled_bytes()));
    kernel.set_scratch_bytes(std::min(old.scratch_bytes(), kernel.scratch_bytes()));
  }
  return after;
}

}  // namespace kernelgate::perf_gates
