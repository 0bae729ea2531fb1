// The simulated chips, and how a simulation ends when it cannot go on.

#ifndef KERNELGATE_RUNTIME_SIM_CHIP_H_
#define KERNELGATE_RUNTIME_SIM_CHIP_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kernelgate::sim {

enum class Isa { kCdna2, kCdna3, kCdna4, kRdna3 };

struct Chip {
  std::string_view architecture;
  // What a code object may ask for, as hipDeviceProp_t::gcnArchName spells it.
  std::string_view features;
  Isa isa;
  // Its EF_AMDGPU_MACH, in the flags of an ELF header.
  uint32_t elf_machine;
  int major;
  int minor;
  int wave_size;
  int shared_bytes;

  // Whether an atomic store looks like a plain one, and a fence like a wait.
  bool hides_releases() const { return isa == Isa::kCdna2 || isa == Isa::kRdna3; }
};

inline constexpr Chip kChips[] = {
    {"gfx90a", ":sramecc+:xnack-", Isa::kCdna2, 0x3f, 9, 0, 64, 64 << 10},
    {"gfx942", ":sramecc+:xnack-", Isa::kCdna3, 0x4c, 9, 4, 64, 64 << 10},
    {"gfx950", ":sramecc+:xnack-", Isa::kCdna4, 0x4f, 9, 5, 64, 160 << 10},
    {"gfx1100", "", Isa::kRdna3, 0x41, 11, 0, 32, 64 << 10},
};

// The device is small, so that a kernel which fills it ends soon.
inline constexpr int kComputeUnits = 4;
inline constexpr int kThreadsPerComputeUnit = 2048;
inline constexpr int kMaxBlockThreads = 1024;

// `kernelgate sim` passes its settings to the stand-in library in these variables. The first has an
// architecture for each device, with commas between them.
inline constexpr char kArchitectureVariable[] = "KERNELGATE_SIM_ARCH";
inline constexpr char kThreadsVariable[] = "KERNELGATE_SIM_THREADS";
inline constexpr char kNoChecksVariable[] = "KERNELGATE_SIM_NO_CHECKS";
// The path of LLVM's shared library. A user may set it too.
inline constexpr char kLlvmVariable[] = "KERNELGATE_SIM_LLVM";
// A file to which each launch appends a Results of results.proto, as one line of text format.
inline constexpr char kLaunchLogVariable[] = "KERNELGATE_SIM_LAUNCH_LOG";

// Thrown where a kernel is wrong.
struct Fault {
  std::string message;
  // For a race, this is the address of the other instruction.
  uint64_t other_instruction = 0;
};

// Thrown where the simulator lacks something, or cannot read its input.
struct Unsupported {
  std::string message;
};

// These end the program, with the exit codes of a failed gate and of one that could not judge. An
// error code would not do, because many programs ignore it.
[[noreturn]] void Stop(const Fault& fault);
[[noreturn]] void Stop(const Unsupported& unsupported);

const std::vector<const Chip*>& Devices();
// The one that hipSetDevice chose.
inline thread_local int current_device = 0;
inline const Chip& CurrentChip() { return *Devices()[current_device]; }

bool ChecksAreOn();
bool RacesAreChecked();

std::string Hex(uint64_t value);

}  // namespace kernelgate::sim

#endif  // KERNELGATE_RUNTIME_SIM_CHIP_H_
