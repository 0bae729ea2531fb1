// How blocks that are no cluster pass each other their statistics, through the workspace.
//
// Each number is its own flag: the workspace starts as all ones, a NaN that is never posted. That
// needs no fence, and a trip to memory takes microseconds while other blocks are streaming.
//
// Nothing promises that a row's blocks all run at once. So a block waits only so long, and then
// measures a missing part itself: that gives the same bits, and a launch can never hang.
#ifndef KERNELGATE_KERNELS_ROWS_BOARD_H_
#define KERNELGATE_KERNELS_ROWS_BOARD_H_

#include <cstdint>
#include <type_traits>

#include "kernelgate/kernels/rows/plan.h"
#include "kernelgate/kernels/rows/seat.h"
#include "kernelgate/runtime/kernel/element.h"

namespace kernelgate::kernels::rows {

inline constexpr int kBlankByte = 0xff;

// Op::Statistics is made of Op::Real. All of a block's threads make every call.
template <class Op, int kRows>
class Board {
 public:
  using Statistics = typename Op::Statistics;
  static constexpr int kNone = -1;

  KERNELGATE_DEVICE Board(const Plan& plan, const Op& op, const Seat& seat, void* workspace)
      : plan_(plan),
        op_(op),
        seat_(seat),
        words_(static_cast<Word*>(workspace) + seat.group * plan.parts * plan.slots * kWords) {}

  // `slots` are those of a Merger, after its barrier.
  KERNELGATE_DEVICE void Post(int part, const Statistics* slots) const {
    const int slot = threadIdx.x;
    if (slot >= plan_.slots) return;
    const auto entry = device::BitCast<Entry>(slots[slot]);
#pragma unroll
    for (int i = 0; i < kWords; ++i) {
      At(part, slot)[i] = entry.words[i] == kBlank ? kOtherNan : entry.words[i];
    }
  }

  // Shares the parts' statistics out among each team's members, and returns kNone. Or returns the
  // first part that is missing.
  KERNELGATE_DEVICE int Collect(Statistics (&mine)[kRows], bool wait) const {
    int64_t looks = wait && !device::kEmulated ? kLooks + kLooksPerStep * plan_.steps : 1;
#pragma unroll
    for (int r = 0; r < kRows; ++r) mine[r] = Op::Empty();
    int part = seat_.member;
#pragma unroll 1
    while (part < plan_.parts && looks > 0) {
      Entry entries[kRows];
      bool blank = false;
#pragma unroll
      for (int r = 0; r < kRows; ++r) {
#pragma unroll
        for (int i = 0; i < kWords; ++i) {
          entries[r].words[i] = At(part, r * plan_.lines + seat_.line)[i];
          blank |= entries[r].words[i] == kBlank;
        }
      }
      if (blank) {
        --looks;
        continue;
      }
#pragma unroll
      for (int r = 0; r < kRows; ++r) {
        mine[r] = op_.Merge(mine[r], device::BitCast<Statistics>(entries[r]));
      }
      part += plan_.team;
    }
    if (!__syncthreads_or(part < plan_.parts)) return kNone;
    int first = 0;
    while (!__syncthreads_or(part == first)) ++first;
    return first;
  }

 private:
  using Word = std::conditional_t<sizeof(typename Op::Real) == 8, uint64_t, uint32_t>;
  static constexpr Word kBlank = ~Word{0};
  static constexpr Word kOtherNan = kBlank >> 1;
  static constexpr int kWords = sizeof(Statistics) / sizeof(Word);
  struct Entry {
    Word words[kWords];
  };

  // A look takes about as long as a step, so this is many times the life of a block.
  static constexpr int kLooks = 512;
  static constexpr int kLooksPerStep = 32;

  KERNELGATE_DEVICE volatile Word* At(int part, int slot) const {
    return words_ + (part * plan_.slots + slot) * kWords;
  }

  const Plan& plan_;
  const Op& op_;
  const Seat& seat_;
  Word* words_;
};

}  // namespace kernelgate::kernels::rows

#endif  // KERNELGATE_KERNELS_ROWS_BOARD_H_
