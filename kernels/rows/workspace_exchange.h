// Exchanges statistics through global memory, between the blocks of a row that is too long for a
// cluster. Each block publishes the statistics of its split, and polls for the others'.
//
// Each word is its own ready flag: the launcher fills the workspace with a sentinel, a NaN that is
// never published. This needs no fence, which would take microseconds while other blocks stream.
//
// Nothing guarantees that all the blocks of a row are resident at once. So a block polls only for a
// limited time, and then reduces a missing split itself. That gives the same bits, and a launch can
// never hang.
#ifndef KERNELGATE_KERNELS_ROWS_WORKSPACE_EXCHANGE_H_
#define KERNELGATE_KERNELS_ROWS_WORKSPACE_EXCHANGE_H_

#include <cstdint>
#include <type_traits>

#include "kernelgate/kernels/rows/plan.h"
#include "kernelgate/kernels/rows/thread_coord.h"
#include "kernelgate/runtime/kernel/element.h"

namespace kernelgate::kernels::rows {

inline constexpr int kSentinelByte = 0xff;

// Op::Statistics must consist of Op::Real values. All the block's threads make every call.
template <class Op, int kRows>
class WorkspaceExchange {
 public:
  using Statistics = typename Op::Statistics;
  static constexpr int kNone = -1;

  KERNELGATE_DEVICE WorkspaceExchange(const Plan& plan, const Op& op, const ThreadCoord& coord,
                                      void* workspace)
      : plan_(plan),
        op_(op),
        coord_(coord),
        words_(static_cast<Word*>(workspace) +
               coord.row_group * plan.splits * plan.slots * kWords) {}

  // `slots` are those of a BlockReduce, after its barrier.
  KERNELGATE_DEVICE void Publish(int split, const Statistics* slots) const {
    const int slot = threadIdx.x;
    if (slot >= plan_.slots) return;
    const auto entry = device::BitCast<Entry>(slots[slot]);
#pragma unroll
    for (int i = 0; i < kWords; ++i) {
      At(split, slot)[i] = entry.words[i] == kSentinel ? kOtherNan : entry.words[i];
    }
  }

  // Merges the published statistics into `mine`, with the lanes of a row taking the splits in turn.
  // Returns kNone, or else the first split that is still missing.
  KERNELGATE_DEVICE int Poll(Statistics (&mine)[kRows], bool wait) const {
    int64_t polls = wait && !device::kEmulated ? kPolls + kPollsPerStep * plan_.steps : 1;
#pragma unroll
    for (int r = 0; r < kRows; ++r) mine[r] = Op::Identity();
    int split = coord_.lane;
#pragma unroll 1
    while (split < plan_.splits && polls > 0) {
      Entry entries[kRows];
      bool pending = false;
#pragma unroll
      for (int r = 0; r < kRows; ++r) {
#pragma unroll
        for (int i = 0; i < kWords; ++i) {
          entries[r].words[i] = At(split, r * plan_.rows_per_block + coord_.row_in_block)[i];
          pending |= entries[r].words[i] == kSentinel;
        }
      }
      if (pending) {
        --polls;
        continue;
      }
#pragma unroll
      for (int r = 0; r < kRows; ++r) {
        mine[r] = op_.Merge(mine[r], device::BitCast<Statistics>(entries[r]));
      }
      split += plan_.threads_per_row;
    }
    if (!__syncthreads_or(split < plan_.splits)) return kNone;
    int first = 0;
    while (!__syncthreads_or(split == first)) ++first;
    return first;
  }

 private:
  using Word = std::conditional_t<sizeof(typename Op::Real) == 8, uint64_t, uint32_t>;
  static constexpr Word kSentinel = ~Word{0};
  static constexpr Word kOtherNan = kSentinel >> 1;
  static constexpr int kWords = sizeof(Statistics) / sizeof(Word);
  struct Entry {
    Word words[kWords];
  };

  // A poll takes about as long as a step, so the limit is many times the life of a block.
  static constexpr int kPolls = 512;
  static constexpr int kPollsPerStep = 32;

  KERNELGATE_DEVICE volatile Word* At(int split, int slot) const {
    return words_ + (split * plan_.slots + slot) * kWords;
  }

  const Plan& plan_;
  const Op& op_;
  const ThreadCoord& coord_;
  Word* words_;
};

}  // namespace kernelgate::kernels::rows

#endif  // KERNELGATE_KERNELS_ROWS_WORKSPACE_EXCHANGE_H_
