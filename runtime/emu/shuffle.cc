// Shuffles and votes.

#include <cstdint>

#include "hip/emu/collectives.h"
#include "kernelgate/runtime/emu/block.h"
#include "kernelgate/runtime/emu/machine.h"

namespace kernelgate::emu::internal {
namespace {

constexpr auto& offered = operands.scalars;
uint64_t published[kMaxWaveSize];
uint64_t ballot;

// A lane that takes no part offers poison.
void Publish(uint64_t active) {
  for (int lane = 0; lane < warpSize; ++lane) {
    published[lane] = (active >> lane & 1) != 0 ? offered[lane] : ~uint64_t{0};
  }
}

void CountVotes(uint64_t active) {
  ballot = 0;
  for (int lane = 0; lane < warpSize; ++lane) ballot |= (offered[lane] & 1) << lane;
  ballot &= active;
}

int SourceLane(ShuffleMode mode, int lane, unsigned operand, unsigned width) {
  const unsigned position = lane & (width - 1);
  const unsigned first = lane - position;
  switch (mode) {
    case ShuffleMode::kIndex:
      return static_cast<int>(first + (operand & (width - 1)));
    case ShuffleMode::kUp:
      return operand <= position ? lane - static_cast<int>(operand) : lane;
    case ShuffleMode::kDown:
      return operand < width - position ? lane + static_cast<int>(operand) : lane;
    case ShuffleMode::kXor:
      // Earlier groups of `width` lanes can be read, and later ones cannot.
      return (lane ^ operand) < first + width ? static_cast<int>(lane ^ operand) : lane;
  }
  return lane;
}

}  // namespace

uint64_t ShuffleBits(ShuffleMode mode, uint64_t bits, int operand, int width) {
  if (width <= 0 || width > warpSize || (width & (width - 1)) != 0) {
    Fault(hipErrorLaunchFailure, "a shuffle's width must be a power of two up to %d, not %d",
          warpSize, width);
  }
  const int lane = current_thread->lane;
  offered[lane] = bits;
  JoinWave(Publish);
  return published[SourceLane(mode, lane, operand, width)];
}

uint64_t Ballot(bool vote) {
  offered[current_thread->lane] = vote;
  JoinWave(CountVotes);
  return ballot;
}

}  // namespace kernelgate::emu::internal
