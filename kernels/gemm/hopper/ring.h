// A block's shared memory: a ring of stages that producers fill, and that every consuming
// wave of the cluster gives back; a little room for each wave's results; and the barriers.
#ifndef KERNELGATE_KERNELS_GEMM_HOPPER_RING_H_
#define KERNELGATE_KERNELS_GEMM_HOPPER_RING_H_

#include <algorithm>
#include <cstdint>

#include "kernelgate/kernels/gemm/hopper/maps.h"
#include "kernelgate/runtime/kernel/hopper/barrier.h"
#include "kernelgate/runtime/kernel/hopper/wgmma.h"

namespace kernelgate::kernels::gemm::hopper {

using device::kSwizzledRowBytes;

inline constexpr int kLanes = 32;
inline constexpr int kWaveRoomBytes = kWaveRows * kChunkColumns * sizeof(float);

template <int kRows, int kColumns, bool kByHand = false>
struct Shape {
  // Whether operands come through registers. They are then multiplied in 16 bits.
  static constexpr bool kThroughRegisters = kByHand;
  static constexpr int kM = kRows;
  static constexpr int kN = kColumns;
  static constexpr int kWaves = kM / kWaveRows;
  static constexpr int kChunks = kN / kChunkColumns;
  // The producers come last, in groups of their own.
  static constexpr int kThreads =
      kWaves * kLanes + (kThroughRegisters ? 2 : 1) * device::kWgmmaThreads;
  // Each is one thread of a wave, or a whole wave.
  static constexpr int kProducers = kThroughRegisters ? kThreads / kLanes - kWaves : 2;

  static constexpr int kABytes = kM * kSwizzledRowBytes;
  static constexpr int kStageBytes = kABytes + kN * kSwizzledRowBytes;
  // A chunk of an epilogue's operand travels through the ring too, and is as large as a slice of A.
  static constexpr int kChunksPerStage = kStageBytes / kABytes;

  static constexpr int kRoomsBytes = kWaves * kWaveRoomBytes;
  // Loads into registers need the L1 cache, which is what shared memory leaves.
  static constexpr int kStages = kThroughRegisters ? 3 : (226 * 1024 - kRoomsBytes) / kStageBytes;
  static constexpr int kRooms = kStages * kStageBytes;
  static constexpr int kBarriers = kRooms + kRoomsBytes;
  static constexpr int kSharedBytes = kBarriers + 2 * kStages * device::kBarrierBytes;

  // One lane's share.
  using Results = uint32_t[kN / 2];
};

template <class Shape>
class Ring {
 public:
  KERNELGATE_DEVICE Ring(uint32_t shared, int blocks) : shared_(shared), blocks_(blocks) {}

  // For one thread of the block.
  KERNELGATE_DEVICE void Init() const {
#pragma unroll
    for (int stage = 0; stage < Shape::kStages; ++stage) {
      device::InitBarrier(Full(stage), Shape::kProducers);
      device::InitBarrier(Empty(stage), Shape::kWaves * blocks_);
    }
    device::PublishBarriers();
  }

  KERNELGATE_DEVICE int stage() const { return stage_; }
  KERNELGATE_DEVICE uint32_t data() const { return shared_ + stage_ * Shape::kStageBytes; }
  KERNELGATE_DEVICE void Advance() {
    if (++stage_ < Shape::kStages) return;
    stage_ = 0;
    parity_ ^= 1;
  }

  // For producers. Each arrives once at a stage, with the bytes that copies will bring for it.
  KERNELGATE_DEVICE void AwaitRoom() const { device::AwaitBarrier(Empty(stage_), parity_ ^ 1); }
  KERNELGATE_DEVICE void Promise(int bytes) const { device::ArriveExpecting(Full(stage_), bytes); }
  // Both. Returns the barrier that counts the bytes.
  KERNELGATE_DEVICE uint32_t Claim(int bytes) const {
    AwaitRoom();
    Promise(bytes);
    return Full(stage_);
  }
  // A block's barriers end with it, so a producer stays until the other block is done with them.
  KERNELGATE_DEVICE void AwaitPartner() {
#pragma unroll 1
    for (int i = 0; blocks_ > 1 && i < Shape::kStages; ++i, Advance()) AwaitRoom();
  }

  // For whole waves.
  KERNELGATE_DEVICE void AwaitData() const { device::AwaitBarrier(Full(stage_), parity_); }
  KERNELGATE_DEVICE void GiveBack(int stage) const {
    const int lane = threadIdx.x % kLanes;
    if (lane < blocks_) device::ArriveInBlock(Empty(stage), lane);
  }

 private:
  KERNELGATE_DEVICE uint32_t Full(int stage) const {
    return shared_ + Shape::kBarriers + stage * device::kBarrierBytes;
  }
  KERNELGATE_DEVICE uint32_t Empty(int stage) const { return Full(Shape::kStages + stage); }

  uint32_t shared_;
  int blocks_;
  int stage_ = 0;
  uint32_t parity_ = 0;
};

}  // namespace kernelgate::kernels::gemm::hopper

#endif  // KERNELGATE_KERNELS_GEMM_HOPPER_RING_H_
