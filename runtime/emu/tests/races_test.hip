#include <cstdlib>

#include "kernelgate/runtime/emu/intrinsics.h"
#include "kernelgate/runtime/emu/tests/fixture.h"

namespace kernelgate::emu {
namespace {

class RaceTest : public EmulatorTest {
 protected:
  // `launch` must end with every one of `parts` in its outcome, on each wave size.
  template <class Launch>
  void Expect(std::initializer_list<const char*> parts, Launch launch) {
    for (const int device : {kWave64, kWave32}) {
      hipSetDevice(device);
      launch();
      if (parts.size() == 0) {
        EXPECT_EQ(Outcome(), "ok");
      } else {
        EXPECT_TRUE(FailedWith(parts));
      }
    }
  }

  int* const out_ = New<int>(512);
};

enum Sync { kNone, kWave, kBlock };

__device__ void Synchronize(Sync sync) {
  if (sync == kWave) __syncwarp();
  if (sync == kBlock) __syncthreads();
}

template <class T>
__device__ T Fetch(const T* from) {
  return *from;
}
constexpr int kFetchLine = __LINE__ - 2;

template <class T>
__global__ void Exchange(int* out, int distance, Sync sync) {
  __shared__ T staged[128];
  staged[threadIdx.x] = threadIdx.x;
  Synchronize(sync);
  out[threadIdx.x] = Fetch(&staged[threadIdx.x ^ distance]);
}
constexpr int kWriteLine = __LINE__ - 4;

TEST_F(RaceTest, NamesTheKernelAndBothLines) {
  void (*const pointer)(int*, int, Sync) = Exchange<int>;
  pointer<<<1, 128>>>(out_, 64, kNone);
  const auto line = [](int number) { return __FILE__ ":" + std::to_string(number); };
  EXPECT_EQ(
      Outcome(),
      "kernel Exchange<int>, block (0,0,0), thread (64,0,0): shared-memory race: this read at " +
          line(kFetchLine) + " (from " + line(kWriteLine + 2) +
          ") and the write by thread (0,0,0) at " + line(kWriteLine) +
          " have no barrier between them");
}

TEST_F(RaceTest, AWaveOperationOrdersOnlyItsOwnWave) {
  Expect({"race", "barrier or wave operation"}, [&] { Exchange<int><<<2, 128>>>(out_, 1, kNone); });
  Expect({}, [&] { Exchange<int><<<2, 128>>>(out_, 1, kWave); });
  Expect({"race"}, [&] { Exchange<int><<<2, 128>>>(out_, 64, kWave); });
  Expect({}, [&] { Exchange<int><<<2, 128>>>(out_, 64, kBlock); });
  // Code that takes a wave to have 64 lanes.
  Exchange<int><<<1, 128>>>(out_, 32, kWave);
  EXPECT_TRUE(FailedWith({"race"}));
  hipSetDevice(kWave64);
  Exchange<int><<<1, 128>>>(out_, 32, kWave);
}

TEST_F(RaceTest, TellsTheBytesOfAWordApart) {
  Expect({}, [&] { Exchange<char><<<2, 128>>>(out_, 0, kNone); });
  Expect({"race"}, [&] { Exchange<char><<<2, 128>>>(out_, 1, kNone); });
}

__global__ void ReadBytesAsWords(int* out, Sync sync) {
  extern __shared__ int words[];
  reinterpret_cast<char*>(words)[threadIdx.x] = 1;
  Synchronize(sync);
  out[threadIdx.x] = words[threadIdx.x / 4];
}

TEST_F(RaceTest, ComparesAccessesOfDifferentWidths) {
  Expect({"race"}, [&] { ReadBytesAsWords<<<2, 128, 128>>>(out_, kNone); });
  Expect({}, [&] { ReadBytesAsWords<<<2, 128, 128>>>(out_, kWave); });
}

// The loop's second barrier is the one that is usually forgotten.
__global__ void ReuseTile(int* out, Sync sync) {
  __shared__ int tile[128];
  for (int step = 0; step < 2; ++step) {
    tile[threadIdx.x] = step;
    __syncthreads();
    out[threadIdx.x] = tile[127 - threadIdx.x];
    Synchronize(sync);
  }
}

TEST_F(RaceTest, FindsAWriteThatOvertakesARead) {
  Expect({"race", "read", "write"}, [&] { ReuseTile<<<1, 128>>>(out_, kWave); });
  Expect({}, [&] { ReuseTile<<<1, 128>>>(out_, kBlock); });
}

__global__ void AllWrite(int* out, int divisor) {
  __shared__ volatile int flag;
  flag = threadIdx.x / divisor;
  out[threadIdx.x] = flag;
}

TEST_F(RaceTest, ThreadsMayWriteTheSameValue) {
  Expect({}, [&] { AllWrite<<<2, 128>>>(out_, 128); });
  Expect({"race", "this write", "the write"}, [&] { AllWrite<<<2, 128>>>(out_, 127); });
}

__global__ void Tally(int* out, Sync after_clearing) {
  __shared__ int sum, largest;
  if (threadIdx.x == 5) sum = largest = 0;
  Synchronize(after_clearing);
  atomicAdd(&sum, 1);
  const int mine = threadIdx.x;
  for (int seen = largest; seen < mine;) seen = atomicCAS(&largest, seen, mine);
  __syncthreads();
  *out = sum + largest;
}

TEST_F(RaceTest, AtomicsConflictOnlyWithPlainWrites) {
  Expect({}, [&] { Tally<<<2, 128>>>(out_, kBlock); });
  EXPECT_EQ(*out_, 128 + 127);
  Expect({"race"}, [&] { Tally<<<2, 128>>>(out_, kNone); });
}

__global__ void CountIn(int* out, Sync after_clearing) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;
  Synchronize(after_clearing);
  atomicAdd(&count, 1);
  __syncthreads();
  *out = count;
}

TEST_F(RaceTest, AThreadsOwnAtomicDoesNotHideItsWrite) {
  Expect({}, [&] { CountIn<<<2, 128>>>(out_, kBlock); });
  Expect({"race"}, [&] { CountIn<<<2, 128>>>(out_, kNone); });
}

__global__ void LastOneSums(int* out, bool fence) {
  __shared__ int parts[128], done;
  if (threadIdx.x == 0) done = 0;
  __syncthreads();
  parts[threadIdx.x] = 2;
  if (fence) __threadfence_block();
  if (atomicAdd(&done, 1) < 127) return;
  *out = 0;
  for (const int part : parts) *out += part;
}

TEST_F(RaceTest, AFenceAndAnAtomicOrderAccesses) {
  Expect({}, [&] { LastOneSums<<<1, 128>>>(out_, true); });
  EXPECT_EQ(*out_, 256);
  Expect({"race"}, [&] { LastOneSums<<<1, 128>>>(out_, false); });
}

// The last wave overwrites what all have read, once they have counted themselves.
__global__ void OverwriteAfterCount(int* out, int unfenced_wave) {
  __shared__ int value, done;
  if (threadIdx.x == 0) value = done = 0;
  __syncthreads();
  out[threadIdx.x] = value;
  __syncwarp();
  if (static_cast<int>(threadIdx.x) / warpSize != unfenced_wave) __threadfence_block();
  if (atomicAdd(&done, 1) == 255) value = 1;
}

TEST_F(RaceTest, AWriteRacesWithAnyReadThatNoFenceOrders) {
  Expect({}, [&] { OverwriteAfterCount<<<1, 256>>>(out_, -1); });
  for (const int wave : {0, 1, 2}) {
    Expect({"race", "the read by"}, [&] { OverwriteAfterCount<<<1, 256>>>(out_, wave); });
  }
}

__global__ void CopyThenShare(const int4* in, int* out, bool barrier_after_wait) {
  __shared__ int4 staged[64];
  CpAsync16(&staged[threadIdx.x], &in[threadIdx.x]);
  CpAsyncCommit();
  __syncthreads();
  CpAsyncWait(0);
  if (barrier_after_wait) __syncthreads();
  out[threadIdx.x] = staged[threadIdx.x % 32].x;
}

TEST_F(RaceTest, AnAsynchronousCopyWritesUntilItsWait) {
  hipSetDevice(kWave32);
  CopyThenShare<<<1, 64>>>(New<int4>(64), out_, false);
  EXPECT_TRUE(FailedWith({"race", "the write by thread (0,0,0) at " __FILE__}));
  CopyThenShare<<<1, 64>>>(New<int4>(64), out_, true);
}

__global__ void CopyTwice(const int4* in, int* out, int step) {
  __shared__ int4 staged;
  CpAsync16(&staged, &in[threadIdx.x * step]);
  CpAsyncCommit();
  CpAsyncWait(0);
  __syncthreads();
  *out = staged.x;
}

TEST_F(RaceTest, ThreadsMayMakeTheSameAsynchronousCopy) {
  hipSetDevice(kWave32);
  int4* in = New<int4>(2);
  in[0] = make_int4(1, 2, 3, 4);
  in[1] = make_int4(5, 6, 7, 8);
  CopyTwice<<<1, 2>>>(in, out_, 1);
  EXPECT_TRUE(FailedWith({"race"}));
  CopyTwice<<<1, 2>>>(in, out_, 0);
  EXPECT_EQ(*out_, 1);
}

TEST_F(RaceTest, CanBeIgnored) {
  setenv("KERNELGATE_IGNORE_RACES", "1", 1);
  Expect({}, [&] { Exchange<int><<<1, 128>>>(out_, 64, kNone); });
  unsetenv("KERNELGATE_IGNORE_RACES");
}

}  // namespace
}  // namespace kernelgate::emu
