#include "kernelgate/testing/timing/launches.h"

#include <algorithm>
#include <map>
#include <string_view>

#include "absl/strings/str_join.h"
#include "kernelgate/common/files.h"
#include "kernelgate/perf_gates/device_code/kernel_names.h"
#include "kernelgate/perf_gates/device_code/program_code.h"

namespace kernelgate::testing {
namespace {

perf_gates::ProgramCode& OwnCode(const std::string& architecture) {
  static auto& by_architecture = *new std::map<std::string, perf_gates::ProgramCode>;
  auto found = by_architecture.find(architecture);
  if (found != by_architecture.end()) return found->second;
  return by_architecture
      .try_emplace(architecture, ReadFile("/proc/self/exe").value_or(""), architecture)
      .first->second;
}

// Formats {128, 4, 1} as "128x4".
std::string ExtentsText(const std::array<uint32_t, 3>& extents) {
  const int rank = extents[2] > 1 ? 3 : extents[1] > 1 ? 2 : 1;
  return absl::StrJoin(extents.begin(), extents.begin() + rank, "x");
}

// The launches of one kernel.
struct Group {
  runtime::SeenLaunch largest;
  uint32_t launches = 0;
  uint64_t blocks = 0;
};

std::vector<Group> GroupByKernel(const std::vector<runtime::SeenLaunch>& seen) {
  std::vector<Group> groups;
  for (const runtime::SeenLaunch& launch : seen) {
    auto group = std::ranges::find_if(groups, [&](const Group& each) {
      return each.largest.kernel == launch.kernel &&
             std::string_view(each.largest.operation) == launch.operation;
    });
    if (group == groups.end()) group = groups.insert(group, Group{launch});
    if (launch.Blocks() > group->largest.Blocks()) group->largest = launch;
    ++group->launches;
    group->blocks += launch.Blocks();
  }
  return groups;
}

void SetResources(const runtime::SeenLaunch& launch, const runtime::KernelFacts& facts,
                  const std::string& architecture, Launches::Kernel& kernel) {
  kernel.set_grid(ExtentsText(launch.grid));
  kernel.set_block(ExtentsText(launch.block));
  kernel.set_shared_bytes(facts.static_shared_bytes +
                          static_cast<uint32_t>(launch.dynamic_shared_bytes));
  kernel.set_occupancy(facts.occupancy);
  kernel.set_registers(facts.registers);
  kernel.set_scratch_bytes(facts.scratch_bytes);
  const KernelResources* code = OwnCode(architecture).Find(facts.symbol, facts.registers);
  if (code == nullptr) return;
  kernel.set_code_digest(code->code_digest());
  kernel.set_code_bytes(code->code_bytes());
  kernel.set_spilled_bytes(code->spilled_bytes());
  kernel.set_matrix_instructions(code->matrix_instructions());
}

}  // namespace

Launches DescribeLaunches(const std::vector<runtime::SeenLaunch>& seen,
                          const std::string& architecture, const KernelDescriber& describe) {
  Launches launches;
  std::vector<std::string> symbols;
  for (const Group& group : GroupByKernel(seen)) {
    Launches::Kernel& kernel = *launches.add_kernels();
    kernel.set_launches(group.launches);
    kernel.set_blocks(group.blocks);
    if (group.largest.kernel == nullptr) {
      symbols.emplace_back(group.largest.operation);
      continue;
    }
    const std::optional<runtime::KernelFacts> facts = describe(group.largest);
    if (!facts) return {};
    symbols.push_back(facts->symbol);
    SetResources(group.largest, *facts, architecture, kernel);
  }
  const std::vector<std::string> names = perf_gates::KernelNames(symbols);
  for (int i = 0; i < launches.kernels_size(); ++i) launches.mutable_kernels(i)->set_name(names[i]);
  return launches;
}

}  // namespace kernelgate::testing
