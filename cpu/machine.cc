#include "kernelgate/cpu/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>

#include "kernelgate/common/file_io.h"
#include "kernelgate/common/string_util.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace kernelgate::cpu {
namespace {

std::string Trimmed(const std::string& text) { return JoinStrings(SplitWords(text, " \t"), " "); }

// Which of these files exist depends on the machine.
std::string SystemFile(const std::string& path) {
  return access(path.c_str(), R_OK) == 0 ? ReadFileOrThrow(path) : "";
}

// Returns the first value of a field of /proc/cpuinfo.
std::string Field(const std::string& cpuinfo, const std::string& name) {
  for (const std::string& line : SplitWords(cpuinfo, "\n")) {
    const size_t colon = line.find(':');
    if (colon != std::string::npos && Trimmed(line.substr(0, colon)) == name) {
      return Trimmed(line.substr(colon + 1));
    }
  }
  return "";
}

}  // namespace

std::string Machine::Key() const {
  if (!processor.emulator.empty()) return StringPrintf("emulated-%s-%dt", isa.c_str(), threads);
  std::string name = processor.model;
  for (char& c : name) {
    const auto byte = static_cast<unsigned char>(c);
    c = std::isalnum(byte) ? static_cast<char>(std::tolower(byte)) : ' ';
  }
  constexpr const char* kFiller[] = {"r", "tm", "cpu", "processor", "family", "model"};
  std::string key = isa;
  for (const std::string& word : SplitWords(name, " ")) {
    if (std::ranges::find(kFiller, word) == std::end(kFiller)) key += "-" + word;
  }
  return StringPrintf("%s-%dt", key.c_str(), threads);
}

Processor RiscvProcessor(const std::string& cpuinfo, const std::string& board) {
  if (!Field(cpuinfo, "isa").starts_with("rv")) {
    return {"unknown", "/proc/cpuinfo does not describe a RISC-V processor"};
  }
  const std::string uarch = Field(cpuinfo, "uarch");
  if (uarch.starts_with("qemu")) return {"QEMU", "/proc/cpuinfo names QEMU"};
  if (board.find("riscv-virtio") != std::string::npos) {
    return {"QEMU", "the board is QEMU's virtual one"};
  }
  if (!uarch.empty()) return {uarch};
  if (const std::string name = Field(cpuinfo, "model name"); !name.empty()) return {name};
  const std::string vendor = Field(cpuinfo, "mvendorid");
  if (vendor.empty() || vendor == "0x0") return {"unknown", "the processor has no name or maker"};
  return {vendor + " " + Field(cpuinfo, "marchid") + " " + Field(cpuinfo, "mimpid")};
}

std::string X86Emulator(const std::string& brand, const std::string& hypervisor) {
  if (hypervisor == "TCGTCGTCGTCG") return "CPUID names QEMU";
  // Rosetta runs x86-64 containers on Apple processors.
  return brand.starts_with("VirtualApple") ? "CPUID names Rosetta" : "";
}

#ifdef __x86_64__

// This asks CPUID, since under qemu-user /proc/cpuinfo describes the host.
Processor ThisProcessor() {
  unsigned words[13] = {};
  for (unsigned leaf = 0; leaf < 3; ++leaf) {
    unsigned* into = words + 4 * leaf;
    __get_cpuid(0x80000002 + leaf, into, into + 1, into + 2, into + 3);
  }
  const std::string brand = reinterpret_cast<const char*>(words);

  // A cloud may give several generations one name, so these numbers are part of it.
  __cpuid(1, words[0], words[1], words[2], words[3]);
  const unsigned family = (words[0] >> 8 & 0xf) + (words[0] >> 20 & 0xff);
  const unsigned model = (words[0] >> 4 & 0xf) + (words[0] >> 12 & 0xf0);
  Processor processor = {StringPrintf(
      "%s, family %u, model %u", Trimmed(brand.substr(0, brand.find('@'))).c_str(), family, model)};

  __cpuid(0x40000000, words[0], words[1], words[2], words[3]);
  const std::string hypervisor(reinterpret_cast<const char*>(words + 1), 12);
  processor.emulator = X86Emulator(brand, hypervisor);
  return processor;
}

#else

Processor ThisProcessor() {
  return RiscvProcessor(SystemFile("/proc/cpuinfo"), SystemFile("/proc/device-tree/compatible"));
}

#endif

int ThreadsUnderQuota(int threads, const std::string& quota) {
  const std::vector<std::string> words = SplitWords(quota, " \n");
  if (words.size() != 2) return threads;
  const int64_t time = ToNumber<int64_t>(words[0]).value_or(0);
  const int64_t period = ToNumber<int64_t>(words[1]).value_or(0);
  if (time < 1 || period < 1) return threads;
  return static_cast<int>(std::clamp<int64_t>(time / period, 1, threads));
}

int UsableThreads() {
  cpu_set_t allowed;
  const int threads =
      sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  const auto read = [](const std::string& file) { return SystemFile("/sys/fs/cgroup/" + file); };
  return std::min(
      ThreadsUnderQuota(threads, read("cpu.max")),
      ThreadsUnderQuota(threads, read("cpu/cpu.cfs_quota_us") + read("cpu/cpu.cfs_period_us")));
}

}  // namespace kernelgate::cpu
