// Fixes the tile sizes of the backward kernel, and the layout of its shared memory.
#ifndef KERNELGATE_KERNELS_ATTENTION_HOPPER_BACKWARD_TILES_H_
#define KERNELGATE_KERNELS_ATTENTION_HOPPER_BACKWARD_TILES_H_

#include <cstdint>

#include "kernelgate/kernels/attention/backward_plan.h"
#include "kernelgate/kernels/attention/hopper/loads.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::kernels::attention::hopper {

struct BackwardOptions {
  int head;
  int columns;
  int row_stages;
  int column_stages;
  // setmaxnreg moves the producer warpgroup's other registers to the consumers.
  int producer_registers;
};

// A block takes kRows rows, 64 for each consumer warpgroup, and kColumns columns at a time. The
// rows and the columns each have a pipeline, whose stages hold both operands.
template <const BackwardOptions& kOptions>
struct BackwardConfig {
  static constexpr int kHead = kOptions.head;
  static constexpr int kConsumers = 2;
  static constexpr int kRows = kConsumers * device::kWgmmaRows;
  static constexpr int kColumns = kOptions.columns;
  static constexpr int kConsumerWarps = kRows / kWarpRows;
  static constexpr int kThreads = (kConsumers + 1) * device::kWarpgroupThreads;
  static constexpr int kProducerRegisters = kOptions.producer_registers;
  static constexpr int kConsumerRegisters = 240 - (kProducerRegisters - 24) / kConsumers;

  // A tile of keys needs the statistics of its columns. Each lane reads those of two at a time.
  struct ColumnStatistics {
    float2 log2_sums[kColumns / 2];
    float2 deltas[kColumns / 2];
  };
  // This follows the stages in shared memory.
  struct Tail {
    uint64_t row_mbarriers[2 * kOptions.row_stages];
    uint64_t column_mbarriers[2 * kOptions.column_stages];
    ColumnStatistics statistics[kOptions.column_stages];
    GradientTile tiles[kOptions.row_stages];
  };
  static constexpr int kTokenBytes = kHead / kSlabChannels * kSwizzledRowBytes;
  static constexpr int kTailOffset =
      (kOptions.row_stages * kRows + kOptions.column_stages * kColumns) * kOperands * kTokenBytes;
  static constexpr int kSharedBytes = kTailOffset + sizeof(Tail);

  template <int kStart, int kTokens, int kStageCount, int kMbarriers, int kArrivals>
  struct Side {
    static constexpr int kOffset = kStart;
    static constexpr int kStages = kStageCount;
    static constexpr int kOperandBytes = kTokens * kTokenBytes;
    static constexpr int kStageBytes = kOperands * kOperandBytes;
    static constexpr int kMbarrierOffset = kTailOffset + kMbarriers - kOffset;
    static constexpr int kProducers = kArrivals;
    // Every consumer thread reads the GradientTile or the statistics, and so releases by itself.
    static constexpr int kReleases = kConsumerWarps * kWarpSize;
  };
  using Rows = Side<0, kRows, kOptions.row_stages, 0, 1>;
  // One lane of the producer announces the TMA loads, and each arrives when it has stored its
  // statistics.
  using Columns = Side<Rows::kStages * Rows::kStageBytes, kColumns, kOptions.column_stages,
                       sizeof(Tail::row_mbarriers), 1 + kWarpSize>;

  // Calls visit(first column, head) for each step of a tile. The steps end with the columns, so the
  // last one may start below 0.
  template <class Visit>
  static KERNELGATE_DEVICE void ForEachStep(Interval columns, Interval heads, Visit visit) {
#pragma unroll 1
    for (int end = columns.end; end > columns.begin; end -= kColumns) {
#pragma unroll 1
      for (int head = heads.begin; head < heads.end; ++head) visit(end - kColumns, head);
    }
  }
};

// These were tuned on an H100.
inline constexpr BackwardOptions kBackward64 = {64, 128, 2, 4, 40};
inline constexpr BackwardOptions kBackward128 = {128, 64, 2, 3, 24};

template <class Config>
struct BackwardPipelines {
  KERNELGATE_DEVICE explicit BackwardPipelines(char* shared)
      : rows(device::SharedAddress(shared) + Config::Rows::kOffset, 1),
        columns(device::SharedAddress(shared) + Config::Columns::kOffset, 1),
        tail(*reinterpret_cast<typename Config::Tail*>(shared + Config::kTailOffset)) {}

  KERNELGATE_DEVICE GradientTile& tile() const { return tail.tiles[rows.stage()]; }
  KERNELGATE_DEVICE auto& statistics() const { return tail.statistics[columns.stage()]; }

  Pipeline<typename Config::Rows> rows;
  Pipeline<typename Config::Columns> columns;
  typename Config::Tail& tail;
};

}  // namespace kernelgate::kernels::attention::hopper

#endif  // KERNELGATE_KERNELS_ATTENTION_HOPPER_BACKWARD_TILES_H_
