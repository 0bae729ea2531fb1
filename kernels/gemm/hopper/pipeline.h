// The pipeline passes k-tiles from the producers to the consumers through a circular buffer of
// stages in shared memory.
#ifndef KERNELGATE_KERNELS_GEMM_HOPPER_PIPELINE_H_
#define KERNELGATE_KERNELS_GEMM_HOPPER_PIPELINE_H_

#include <algorithm>
#include <cstdint>

#include "kernelgate/kernels/gemm/hopper/tensor_maps.h"
#include "kernelgate/runtime/kernel/hopper/mbarrier.h"
#include "kernelgate/runtime/kernel/hopper/wgmma.h"

namespace kernelgate::kernels::gemm::hopper {

using device::kSwizzledRowBytes;

inline constexpr int kWarpSize = 32;
inline constexpr int kWarpStagingBytes = kWarpRows * kSubtileColumns * sizeof(float);

// This fixes a kernel's tile, its warps, and the layout of its shared memory: first the pipeline
// stages, then a staging buffer for each consumer warp's epilogue, and then the mbarriers.
template <int kRows, int kColumns, bool kUsesRegisterProducer = false>
struct TileConfig {
  // The producers load through registers instead of TMA. Such a kernel multiplies only 16-bit
  // types.
  static constexpr bool kRegisterProducer = kUsesRegisterProducer;
  static constexpr int kM = kRows;
  static constexpr int kN = kColumns;
  static constexpr int kConsumerWarps = kM / kWarpRows;
  // Each block releases a stage this many times.
  static constexpr int kReleases = kConsumerWarps;
  static constexpr int kSubtiles = kN / kSubtileColumns;
  // The producers follow the consumers, in warpgroups of their own.
  static constexpr int kThreads =
      kConsumerWarps * kWarpSize + (kRegisterProducer ? 2 : 1) * device::kWarpgroupThreads;
  // A TMA producer is one thread, and a register producer is a whole warp.
  static constexpr int kProducers = kRegisterProducer ? kThreads / kWarpSize - kConsumerWarps : 2;

  static constexpr int kABytes = kM * kSwizzledRowBytes;
  static constexpr int kStageBytes = kABytes + kN * kSwizzledRowBytes;
  // The epilogue's operands also pass through the stages. One subtile is as large as a k-tile of A.
  static constexpr int kSubtilesPerStage = kStageBytes / kABytes;

  static constexpr int kStagingBytes = kConsumerWarps * kWarpStagingBytes;
  // Loads into registers need the L1 cache, which gets only what shared memory leaves.
  static constexpr int kStages = kRegisterProducer ? 3 : (226 * 1024 - kStagingBytes) / kStageBytes;
  static constexpr int kStagingOffset = kStages * kStageBytes;
  static constexpr int kMbarrierOffset = kStagingOffset + kStagingBytes;
  static constexpr int kSharedBytes = kMbarrierOffset + 2 * kStages * device::kMbarrierBytes;

  // Each consumer thread holds these accumulators.
  using Accumulators = uint32_t[kN / 2];
};

// Each stage has two mbarriers. Its full barrier completes when every producer has arrived and TMA
// has written the bytes that they announced. Its empty barrier completes when every consumer warp
// of the cluster has released it, because a multicast overwrites the stage in both blocks. Each
// thread keeps its own Pipeline, which tracks the current stage and the parity of its phase.
template <class Config>
class Pipeline {
 public:
  KERNELGATE_DEVICE Pipeline(uint32_t shared, int cluster_size)
      : shared_(shared), cluster_size_(cluster_size) {}

  // One thread of the block calls this.
  KERNELGATE_DEVICE void Init() const {
#pragma unroll
    for (int stage = 0; stage < Config::kStages; ++stage) {
      device::MbarrierInit(FullBarrier(stage), Config::kProducers);
      device::MbarrierInit(EmptyBarrier(stage), Config::kReleases * cluster_size_);
    }
    device::FenceMbarrierInit();
  }

  KERNELGATE_DEVICE int stage() const { return stage_; }
  KERNELGATE_DEVICE uint32_t data() const { return shared_ + stage_ * Config::kStageBytes; }
  KERNELGATE_DEVICE void Advance() {
    if (++stage_ < Config::kStages) return;
    stage_ = 0;
    phase_ ^= 1;
  }

  // Each producer waits until the stage is empty, and then arrives at the full barrier with the
  // number of bytes that its TMA loads will write.
  KERNELGATE_DEVICE void WaitUntilEmpty() const {
    device::MbarrierWait(EmptyBarrier(stage_), phase_ ^ 1);
  }
  KERNELGATE_DEVICE void ProducerCommit(int bytes) const {
    device::MbarrierArriveExpectTx(FullBarrier(stage_), bytes);
  }
  // A producer that loads with cp.async arrives with this instead, once its copies are complete.
  KERNELGATE_DEVICE void ProducerCommitCopies() const {
    device::MbarrierArriveAfterCopies(FullBarrier(stage_));
  }
  // Waits and commits, and returns the mbarrier that the TMA loads must signal.
  KERNELGATE_DEVICE uint32_t ProducerAcquire(int bytes) const {
    WaitUntilEmpty();
    ProducerCommit(bytes);
    return FullBarrier(stage_);
  }
  // A block's mbarriers vanish when it exits, so a producer stays until the consumers of the
  // cluster's other block have made their last arrivals.
  KERNELGATE_DEVICE void ProducerTail() {
#pragma unroll 1
    for (int i = 0; cluster_size_ > 1 && i < Config::kStages; ++i, Advance()) WaitUntilEmpty();
  }

  // A whole consumer warp calls these. Lane i releases the stage to block i of the cluster.
  KERNELGATE_DEVICE void ConsumerWait() const { device::MbarrierWait(FullBarrier(stage_), phase_); }
  KERNELGATE_DEVICE void ConsumerRelease(int stage) const {
    const int lane = threadIdx.x % kWarpSize;
    if (lane < cluster_size_) device::MbarrierArriveCluster(EmptyBarrier(stage), lane);
  }
  // With this form every thread arrives, and Config::kReleases must count them all. It is for a
  // stage that threads read themselves, in a block with no cluster.
  KERNELGATE_DEVICE void ConsumerThreadRelease(int stage) const {
    device::MbarrierArrive(EmptyBarrier(stage));
  }

 private:
  KERNELGATE_DEVICE uint32_t FullBarrier(int stage) const {
    return shared_ + Config::kMbarrierOffset + stage * device::kMbarrierBytes;
  }
  KERNELGATE_DEVICE uint32_t EmptyBarrier(int stage) const {
    return FullBarrier(Config::kStages + stage);
  }

  uint32_t shared_;
  int cluster_size_;
  int stage_ = 0;
  uint32_t phase_ = 0;
};

}  // namespace kernelgate::kernels::gemm::hopper

#endif  // KERNELGATE_KERNELS_GEMM_HOPPER_PIPELINE_H_
