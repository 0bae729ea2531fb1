// Fixes the tile sizes of the forward kernel, and the layout of its shared memory.
#ifndef KERNELGATE_KERNELS_ATTENTION_HOPPER_TILES_H_
#define KERNELGATE_KERNELS_ATTENTION_HOPPER_TILES_H_

#include <cstdint>

#include "kernelgate/kernels/attention/hopper/loads.h"
#include "kernelgate/kernels/attention/schedule.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::kernels::attention::hopper {

struct TileOptions {
  int head;
  int consumers;
  int keys;
  int query_stages;
  int key_stages;
  // This saves reading Q from shared memory for each key tile, and frees its stage at once.
  bool queries_in_registers;
  // The consumers take turns at the tensor cores.
  bool ping_pong;
};

// A block takes kQueries queries, 64 for each consumer warpgroup, and kKeys keys at a time. Q, K
// and V each have a pipeline of their own. Shared memory holds their stages, then their mbarriers,
// and then the WorkTile of each stage of Q.
template <const TileOptions& kOptions>
struct TileConfig {
  static constexpr int kHead = kOptions.head;
  static constexpr int kConsumers = kOptions.consumers;
  static constexpr int kQueries = kConsumers * device::kWgmmaRows;
  static constexpr int kKeys = kOptions.keys;
  static constexpr int kQueryStages = kOptions.query_stages;
  static constexpr int kKeyStages = kOptions.key_stages;
  static constexpr bool kQueriesInRegisters = kOptions.queries_in_registers;
  static constexpr bool kPingPong = kOptions.ping_pong;
  static constexpr int kConsumerWarps = kQueries / kWarpRows;
  static constexpr int kSlabs = kHead / kSlabChannels;
  static constexpr int kThreads = (kConsumers + 1) * device::kWarpgroupThreads;
  // setmaxnreg moves the producer warpgroup's registers to the consumers.
  static constexpr int kConsumerRegisters = kConsumers == 2 ? 240 : 160;
  static constexpr int kProducerRegisters = kConsumers == 2 ? 24 : 32;

  static constexpr int kDataBytes =
      (kQueryStages * kQueries + 2 * kKeyStages * kKeys) * kSlabs * kSwizzledRowBytes;
  static constexpr int kPipelineMbarrierBytes = 2 * kKeyStages * device::kMbarrierBytes;
  static constexpr int kWorkOffset = kDataBytes + 3 * kPipelineMbarrierBytes;
  static constexpr int kSharedBytes = kWorkOffset + kQueryStages * sizeof(WorkTile);

  // This configures pipeline number kIndex, whose stages start at kStart.
  template <int kIndex, int kStart, int kTileRows, int kStageCount>
  struct Operand {
    static constexpr int kOffset = kStart;
    static constexpr int kRows = kTileRows;
    static constexpr int kStages = kStageCount;
    static constexpr int kStageBytes = kRows * kSlabs * kSwizzledRowBytes;
    static constexpr int kEnd = kOffset + kStages * kStageBytes;
    static constexpr int kMbarrierOffset = kDataBytes + kIndex * kPipelineMbarrierBytes - kOffset;
    static constexpr int kProducers = 1;
    // Every consumer thread reads the WorkTile, and so releases Q by itself.
    static constexpr int kReleases = kConsumerWarps * (kIndex == 0 ? kWarpSize : 1);
  };
  using Q = Operand<0, 0, kQueries, kQueryStages>;
  using K = Operand<1, Q::kEnd, kKeys, kKeyStages>;
  using V = Operand<2, K::kEnd, kKeys, kKeyStages>;

  // The key tiles end with the keys, so the first may start below 0. A work tile that sees no key
  // still takes one key tile, all masked, and so needs no special case.
  static KERNELGATE_DEVICE int LastKeyTile(Interval keys) { return keys.end - kKeys; }
  static KERNELGATE_DEVICE int FirstKeyTile(Interval keys) {
    return LastKeyTile(keys) - max(keys.size() - 1, 0) / kKeys * kKeys;
  }
};

// These were tuned on an H100. With heads of 64, the softmax takes as long as the products, and a
// third consumer helps to hide it.
inline constexpr TileOptions kHead64 = {64, 2, 128, 2, 3, true, true};
inline constexpr TileOptions kLargeHead64 = {64, 3, 128, 2, 3, false, true};
inline constexpr TileOptions kHead128 = {128, 2, 128, 1, 3, true, false};
inline constexpr TileOptions kHead256 = {256, 2, 64, 1, 2, false, true};

template <class Config>
struct Pipelines {
  KERNELGATE_DEVICE explicit Pipelines(char* shared)
      : q(device::SharedAddress(shared) + Config::Q::kOffset, 1),
        k(device::SharedAddress(shared) + Config::K::kOffset, 1),
        v(device::SharedAddress(shared) + Config::V::kOffset, 1),
        work(reinterpret_cast<WorkTile*>(shared + Config::kWorkOffset)) {}

  Pipeline<typename Config::Q> q;
  Pipeline<typename Config::K> k;
  Pipeline<typename Config::V> v;
  WorkTile* work;
};

}  // namespace kernelgate::kernels::attention::hopper

#endif  // KERNELGATE_KERNELS_ATTENTION_HOPPER_TILES_H_
