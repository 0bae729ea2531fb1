// Ways to compute y = 2 * x, right and wrong, whose mistakes an output need not show.

#ifndef KERNELGATE_TESTING_TESTS_WATCH_KERNELS_H_
#define KERNELGATE_TESTING_TESTS_WATCH_KERNELS_H_

#include <cstdint>

#include "kernelgate/runtime/launch.h"

namespace kernelgate::testing {

inline constexpr int kDoubledCount = 256;

struct Doubling {
  const float* x;
  float* y;
  // It has room for four times as many floats.
  float* workspace;
};

// The first half of the work is on another stream, and the second half takes its result.
enum class Streams {
  kForkAndJoin,
  kWaitOnHost,
  kDefaultStream,
  kNoFork,
  kNoJoin,
  kNoEventBetween,
  // The outputs are right, but a memset of the workspace is left running.
  kLeavesWork,
};
LaunchStatus DoubleOnStreams(Streams streams, const Doubling& args, Stream stream);

// The first of two launches has too many threads. With `falls_back`, the launcher sees that.
LaunchStatus DoubleAfterFailedLaunch(bool falls_back, const Doubling& args, Stream stream);

enum class Scratch { kShared, kWorkspace, kFresh };
// What becomes of an element of the scratch memory that nothing wrote.
enum class Garbage { kDiscarded, kInMaximum, kInMinimum, kTestedForZero, kTestedForOne };
LaunchStatus DoubleWithGarbage(Scratch scratch, Garbage garbage, const Doubling& args,
                               Stream stream);

// Two blocks each give the other x, and the last to arrive adds the two up.
enum class HandOver { kVolatile, kAtomicSum };
LaunchStatus DoubleInLastBlock(HandOver hand_over, bool fence, const Doubling& args, Stream stream);
// Both blocks add x to y, and the first clears y beforehand.
LaunchStatus DoubleAfterRacyClear(const Doubling& args, Stream stream);
// The second block polls volatile words until the first has replaced their NaN with x.
LaunchStatus DoubleByPolling(const Doubling& args, Stream stream);

// One block computes the result and sets a flag, and the other copies it to y once the flag is 1.
LaunchStatus DoubleWithFlag(bool clears_flag, int producer, const Doubling& args, Stream stream);
// The values go through pinned memory, to the host and back.
enum class Pinned { kWaits, kReadsEarly, kWritesEarly };
LaunchStatus DoubleThroughHost(Pinned pinned, const Doubling& args, Stream stream);
// One block publishes x and then 2 x under a flag with two states. The other takes either.
LaunchStatus DoubleByLookBack(const Doubling& args, Stream stream);
// Only a block that holds a large value goes through shared memory, where it lacks a barrier.
LaunchStatus DoubleWithRacySlowPath(const Doubling& args, Stream stream);

// Both tensors have `rows` rows of kDoubledCount floats, `pitch` floats apart.
enum class Offsets { kWide, kIntBytes, kUnsignedBytes };
LaunchStatus DoubleRows(Offsets offsets, const Doubling& args, int rows, int64_t pitch,
                        Stream stream);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_TESTS_WATCH_KERNELS_H_
