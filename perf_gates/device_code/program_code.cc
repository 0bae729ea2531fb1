#include "kernelgate/perf_gates/device_code/program_code.h"

#include <utility>

#include "kernelgate/perf_gates/device_code/device_code.h"
#include "kernelgate/perf_gates/device_code/elf.h"
#include "kernelgate/perf_gates/device_code/occupancy.h"

namespace kernelgate::perf_gates {

ProgramCode::ProgramCode(std::string_view program, std::string architecture)
    : architecture_(std::move(architecture)), amd_(architecture_.starts_with("gfx")) {
  if (!IsGatedArchitecture(architecture_)) return;
  bool damaged = false;
  section_ = Elf(Bytes(program, damaged)).Find(amd_ ? ".hip_fatbin" : ".nv_fatbin").contents.view();
}

const KernelResources* ProgramCode::Find(const std::string& symbol, uint32_t registers) {
  do {
    for (auto [at, end] = by_symbol_.equal_range(symbol); at != end; ++at) {
      if (at->second.registers() == registers) return &at->second;
    }
  } while (ReadNextFile());
  return nullptr;
}

bool ProgramCode::ReadNextFile() {
  // The linker has laid them end to end, with padding between.
  const size_t start = section_.find(amd_ ? kAmdBundleMagic : kNvidiaFatbinMagic, next_);
  if (start == std::string::npos) return false;
  next_ = start + 1;
  bool damaged = false;
  const Bytes code = Bytes(section_, damaged).From(start);
  const auto found = amd_ ? ReadAmdBundle(code) : ReadNvidiaFatbin(code);
  if (!found.ok() || damaged) return true;
  for (const auto& [architecture, resources] : *found) {
    if (architecture.substr(0, architecture.find(':')) != architecture_) continue;
    for (const KernelResources& kernel : resources.kernels()) {
      by_symbol_.emplace(kernel.name(), kernel);
    }
  }
  return true;
}

}  // namespace kernelgate::perf_gates
