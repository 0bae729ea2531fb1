// The state of one wave: registers as arrays of lanes, an EXEC mask and a program counter.

#ifndef KERNELGATE_RUNTIME_SIM_ISA_WAVE_H_
#define KERNELGATE_RUNTIME_SIM_ISA_WAVE_H_

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <set>

#include "kernelgate/runtime/emu/machine.h"
#include "kernelgate/runtime/sim/address_space.h"
#include "kernelgate/runtime/sim/chip.h"
#include "kernelgate/runtime/sim/counts.h"
#include "kernelgate/runtime/sim/isa/bits.h"
#include "kernelgate/runtime/sim/isa/pending_loads.h"
#include "kernelgate/runtime/sim/isa/syntax.h"

namespace kernelgate::sim {

// A register has room for this many lanes, whatever the size of the wave.
inline constexpr int kLanes = emu::kMaxWaveSize;

class BlockOrder;
class GlobalHistory;
class SharedHistory;

// What the waves of one host thread share.
struct Worker {
  const AddressSpace* memory = nullptr;
  // Null unless sectors and bank conflicts are counted.
  const emu::DeviceModel* cost_model = nullptr;
  // The harness's own kernels fill and inspect the guards around tensors, and are not checked.
  bool runs_harness = false;
  Counts counts = {};
  // The address of the running instruction.
  uint64_t instruction = 0;
  // Those that have read shared memory which nothing wrote.
  std::set<uint64_t> unwritten_reads = {};
  // The region of the last access, which is nearly always that of the next.
  Region recent = {};
  // How many waves have reached ds_gws_barrier, the barrier of a whole grid.
  uint64_t grid_arrivals = 0;
  // A wave that spins makes one of these go up.
  uint64_t polls = 0, fences = 0;
};

struct Wave {
  // kJumping asks the scheduler to go on at `jump_address`, and kRetrying to run the same
  // instruction again after other waves have had a turn.
  enum State { kRunning, kBranching, kJumping, kSleeping, kRetrying, kAtBarrier, kEnded };

  // Data that an instruction moves twice passes through the four spare registers.
  alignas(32) uint32_t v[kVectorRegisters + 4][kLanes];
  // The spare register lets the last one be read as half of a pair.
  uint32_t s[kScalarRegisters + 1];
  bool scc;
  // The MODE register, whose low byte says how floats round and whether denormals are kept.
  uint32_t mode;
  // While s_set_gpr_idx_on is in force, M0 is added to these operands' registers: sources 0 to 2 in
  // the low bits, and then the destination.
  uint32_t indexed_operands;
  int size;
  // Within its block.
  int number;
  State state;
  uint64_t jump_address;
  // Stands for the clocks, so that a wave which waits for time to pass always reads the same.
  uint64_t instructions;
  PendingLoads pending;
  // The value of Worker::grid_arrivals that it waits for.
  std::optional<uint64_t> grid_barrier;

  Worker* worker;
  Span shared;
  // Null if the checks are off, or if the block has no shared memory.
  SharedHistory* history;
  // Null if the checks are off.
  GlobalHistory* global_history;
  // Null unless the launch is being run again with a shadow.
  BlockOrder* order;
  // Lane after lane, each with `private_bytes`.
  std::vector<char> scratch;
  uint32_t private_bytes;

  uint64_t all_lanes() const { return ~uint64_t{0} >> (kLanes - size); }
  uint64_t Pair(int first) const { return s[first] | uint64_t{s[first + 1]} << 32; }
  uint64_t exec() const { return Pair(kExec) & all_lanes(); }
  uint64_t vcc() const { return Pair(kVcc) & all_lanes(); }

  // Of any operand but a vector register. A float constant takes the width of its use.
  uint64_t Read(const Operand& operand, bool wide = false) const {
    switch (operand.kind) {
      case Operand::kScalar:
        return operand.count == 1 ? s[operand.first] : Pair(operand.first);
      case Operand::kFloat:
        return wide ? operand.bits
                    : std::bit_cast<uint32_t>(
                          static_cast<float>(std::bit_cast<double>(operand.bits)));
      case Operand::kScc:
        return scc;
      case Operand::kVccZero:
        return vcc() == 0;
      case Operand::kExecZero:
        return exec() == 0;
      default:
        return wide ? operand.bits : static_cast<uint32_t>(operand.bits);
    }
  }

  // Of a scalar register or a pair of them.
  void Write(const Operand& operand, uint64_t value) {
    if (operand.count > 0) s[operand.first] = static_cast<uint32_t>(value);
    if (operand.count > 1) s[operand.first + 1] = static_cast<uint32_t>(value >> 32);
  }

  // Of a vector register, a pair of them, or `off`.
  uint64_t ReadLane(const Operand& operand, int lane) const {
    if (operand.count == 0) return 0;
    const uint64_t low = v[operand.first][lane];
    return operand.count == 1 ? low : low | uint64_t{v[operand.first + 1][lane]} << 32;
  }
  void WriteLane(const Operand& operand, int lane, uint64_t value) {
    if (operand.count > 0) v[operand.first][lane] = static_cast<uint32_t>(value);
    if (operand.count > 1) v[operand.first + 1][lane] = static_cast<uint32_t>(value >> 32);
  }

  // A field of up to 32 bits may cross from one vector register into the next.
  uint32_t ReadField(int first, int lane, int offset, int width) const {
    const uint64_t pair = ReadLane({Operand::kVector, first + offset / 32, 2}, lane);
    return static_cast<uint32_t>(pair >> offset % 32 & LowBits(width));
  }
  void WriteField(int first, int lane, int offset, int width, uint64_t value) {
    const Operand pair = {Operand::kVector, first + offset / 32, 2};
    const uint64_t kept = ReadLane(pair, lane) & ~(LowBits(width) << offset % 32);
    WriteLane(pair, lane, kept | value << offset % 32);
  }

  // The MODE register's FP16_OVFL bit makes what overflows a narrow float the largest finite value.
  bool saturates() const { return (mode >> 23 & 1) != 0; }
};

// Lets a range-based loop visit the lanes of a mask.
class LanesOf {
 public:
  explicit LanesOf(uint64_t mask) : mask_(mask) {}
  LanesOf begin() const { return *this; }
  LanesOf end() const { return LanesOf(0); }
  int operator*() const { return std::countr_zero(mask_); }
  void operator++() { mask_ &= mask_ - 1; }
  bool operator==(const LanesOf&) const = default;

 private:
  uint64_t mask_;
};

}  // namespace kernelgate::sim

#endif  // KERNELGATE_RUNTIME_SIM_ISA_WAVE_H_
