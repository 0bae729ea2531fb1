// What the runtime and the hardware set up before a kernel's first instruction.

#ifndef KERNELGATE_RUNTIME_SIM_DISPATCH_H_
#define KERNELGATE_RUNTIME_SIM_DISPATCH_H_

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "kernelgate/runtime/sim/address_space.h"
#include "kernelgate/runtime/sim/hostcall.h"
#include "kernelgate/runtime/sim/isa/wave.h"
#include "kernelgate/runtime/sim/kernel.h"

namespace kernelgate::sim {

using Size3 = std::array<uint32_t, 3>;

inline uint64_t Volume(const Size3& size) { return uint64_t{size[0]} * size[1] * size[2]; }

struct Launch {
  Kernel* kernel;
  // In threads. The last block of a dimension may be smaller than the others.
  Size3 grid;
  Size3 block;
  uint32_t dynamic_shared_bytes;
  // For a kernel whose calls the compiler could not bound.
  uint32_t stack_bytes;
  // The start of the kernarg segment, without the hidden arguments.
  std::vector<char> arguments;
};

class Dispatch {
 public:
  Dispatch(const Launch& launch, AddressSpace& memory);

  Kernel& kernel() const { return *launch_.kernel; }
  uint64_t blocks() const { return Volume(blocks_); }
  uint32_t shared_bytes() const { return packet_.shared_bytes; }
  // Null unless the kernel can print.
  Hostcalls* hostcalls() const { return hostcalls_.get(); }
  bool has_printed() const { return hostcalls_ && hostcalls_->has_printed(); }
  // It lasts only as long as the launch.
  std::array<Span, 5> OwnMemory() const;

  // Blocks are numbered with x running fastest.
  Size3 BlockIndex(uint64_t number) const;
  int WavesOf(uint64_t number) const;
  void StartWave(uint64_t block_number, int wave_number, Wave& wave) const;

 private:
  // HSA's kernel dispatch packet.
  struct Packet {
    uint16_t header, dimensions;
    uint16_t block[4];
    Size3 grid;
    uint32_t private_bytes, shared_bytes;
    uint64_t descriptor, kernarg, reserved, completion_signal;
  };
  // What a cooperative launch gives the device libraries, which keep a grid's barrier in it.
  struct GridInfo {
    uint64_t all_grids_barrier;
    uint32_t grid_number, grids;
    uint64_t earlier_threads, all_threads;
    uint32_t barrier[2];
    uint32_t blocks;
  };
  // HSA's queue, of which kernels read only the apertures.
  struct Queue {
    uint32_t before[16];
    uint32_t shared_aperture, private_aperture;
    uint32_t after[46];
  };

  Size3 BlockSize(const Size3& index) const;
  uint64_t HiddenArgument(const std::string& kind, AddressSpace& memory);
  void StartScalarRegisters(const Size3& index, int wave_number, int waves, Wave& wave) const;

  const Launch& launch_;
  Size3 blocks_;
  std::vector<char> kernarg_storage_;
  std::span<char> kernarg_;
  alignas(kAllocationAlignment) Packet packet_ = {};
  alignas(kAllocationAlignment) GridInfo grid_info_ = {};
  alignas(kAllocationAlignment) Queue queue_ = {};
  std::unique_ptr<Hostcalls> hostcalls_;
  ScopedRegion kernarg_region_, packet_region_, grid_region_, queue_region_;
};

}  // namespace kernelgate::sim

#endif  // KERNELGATE_RUNTIME_SIM_DISPATCH_H_
