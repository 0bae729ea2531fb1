#include <malloc.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <utility>

#include "kernelgate/runtime/emu/tests/fixture.h"

namespace kernelgate::emu {
namespace {

constexpr int kBlocks = 5;
constexpr int kThreads = 128;

class GlobalRaceTest : public EmulatorTest {
 protected:
  int* Zeros(int count) {
    int* memory = New<int>(count);
    hipMemset(memory, 0, count * sizeof(int));
    return memory;
  }

  int* const out_ = Zeros(kBlocks * kThreads);
  int* const parts_ = Zeros(kBlocks * kThreads);
  int* const flags_ = Zeros(kBlocks * kThreads);
};

template <class T>
__global__ void Increment(T* sums) {
  sums[threadIdx.x] = sums[threadIdx.x] + 1;
}
constexpr int kIncrementLine = __LINE__ - 2;

TEST_F(GlobalRaceTest, NamesBothBlocksAndBothLines) {
  Increment<<<2, 1>>>(out_);
  const std::string line = __FILE__ ":" + std::to_string(kIncrementLine);
  EXPECT_EQ(Outcome(),
            "kernel Increment, block (1,0,0), thread (0,0,0): global-memory race on an allocation: "
            "this read at " +
                line + " and the write by block (0,0,0), thread (0,0,0) at " + line +
                " are not ordered: blocks need atomics, or a __threadfence and then a flag");
}

TEST_F(GlobalRaceTest, VolatileDoesNotMakeAnUpdateAtomic) {
  Increment<volatile int><<<2, 1>>>(out_);
  EXPECT_TRUE(FailedWith({"global-memory race", "this write"}));
}

TEST_F(GlobalRaceTest, LaunchesOnOneStreamAreOrdered) {
  Increment<<<1, 64>>>(out_);
  Increment<<<1, 32>>>(out_ + 32);
  EXPECT_EQ(Outcome(), "ok");
  EXPECT_EQ(out_[32], 2);
}

TEST_F(GlobalRaceTest, CanBeIgnored) {
  setenv("KERNELGATE_IGNORE_RACES", "1", 1);
  Increment<<<2, 1>>>(out_);
  unsetenv("KERNELGATE_IGNORE_RACES");
  EXPECT_EQ(Outcome(), "ok");
}

__device__ int tally;
__global__ void CountInAVariable() { tally = tally + 1; }

TEST_F(GlobalRaceTest, CoversDeviceVariables) {
  CountInAVariable<<<2, 1>>>();
  EXPECT_TRUE(FailedWith({"race on a __device__ variable"}));
}

template <class T>
__global__ void ShiftInPlace(T* data, int distance, bool barrier) {
  const T next = data[threadIdx.x + distance];
  if (barrier) __syncthreads();
  data[threadIdx.x] = next + 1 + threadIdx.x % 2;
}

TEST_F(GlobalRaceTest, FindsAWriteThatOvertakesAnotherWavesRead) {
  ShiftInPlace<<<1, kThreads>>>(out_, 64, false);
  EXPECT_TRUE(FailedWith({"this write", "the read by block (0,0,0)", "no barrier between"}));
  ShiftInPlace<<<1, kThreads>>>(out_, 64, true);
  EXPECT_EQ(Outcome(), "ok");
}

TEST_F(GlobalRaceTest, TellsTheBytesOfAWordApart) {
  ShiftInPlace<<<1, kThreads>>>(reinterpret_cast<char*>(out_), 0, false);
  EXPECT_EQ(Outcome(), "ok");
  ShiftInPlace<<<1, kThreads>>>(reinterpret_cast<char*>(out_), 1, false);
  EXPECT_TRUE(FailedWith({"race"}));
}

__global__ void VectorThenByte(int4* data, int byte) {
  if (blockIdx.x == 0) *data = make_int4(1, 1, 1, 1);
  if (blockIdx.x == 1) reinterpret_cast<char*>(data)[byte] = 7;
}

TEST_F(GlobalRaceTest, ComparesAccessesOfDifferentWidths) {
  VectorThenByte<<<2, 1>>>(reinterpret_cast<int4*>(out_), 15);
  EXPECT_TRUE(FailedWith({"race"}));
  VectorThenByte<<<2, 1>>>(reinterpret_cast<int4*>(out_), 16);
}

__global__ void AllStore(int* out, int step) { *out = 1 + step * blockIdx.x; }

TEST_F(GlobalRaceTest, BlocksMayStoreTheSameValue) {
  AllStore<<<kBlocks, kThreads>>>(out_, 0);
  EXPECT_EQ(Outcome(), "ok");
  AllStore<<<kBlocks, kThreads>>>(out_, 1);
  EXPECT_TRUE(FailedWith({"race"}));
}

__global__ void ClearAndAdd(int* sum, int clearing_block) {
  if (static_cast<int>(blockIdx.x) == clearing_block) *sum = 0;
  atomicAdd(sum, 1);
}

TEST_F(GlobalRaceTest, NoBlockMayClearWhatOthersAddTo) {
  for (const int block : {0, kBlocks - 1}) {
    ClearAndAdd<<<kBlocks, 1>>>(out_, block);
    EXPECT_TRUE(FailedWith({"race"})) << block;
  }
  ClearAndAdd<<<kBlocks, 1>>>(out_, -1);
}

enum class Fencing { kEveryThread, kAfterBarrier, kNone, kBlockScope, kNoBarrier, kBeforeWrite };

__global__ void LastBlockSums(int* parts, int* arrived, int* out, Fencing fencing) {
  __shared__ bool is_last;
  if (fencing == Fencing::kBeforeWrite) __threadfence();
  parts[blockIdx.x * kThreads + threadIdx.x] = 1;
  if (fencing == Fencing::kEveryThread || fencing == Fencing::kNoBarrier) __threadfence();
  if (fencing == Fencing::kBlockScope) __threadfence_block();
  if (fencing != Fencing::kNoBarrier) __syncthreads();
  if (threadIdx.x == 0) {
    if (fencing == Fencing::kAfterBarrier) __threadfence();
    is_last = atomicAdd(arrived, 1) == kBlocks - 1;
  }
  __syncthreads();
  if (!is_last) return;
  int total = 0;
  for (int block = 0; block < kBlocks; ++block) total += parts[block * kThreads + threadIdx.x];
  out[threadIdx.x] = total;
  if (threadIdx.x == kThreads - 1) *arrived = 0;
}

TEST_F(GlobalRaceTest, ALastBlockReductionNeedsItsFenceAndItsBarrier) {
  for (const Fencing right : {Fencing::kEveryThread, Fencing::kAfterBarrier}) {
    LastBlockSums<<<kBlocks, kThreads>>>(parts_, flags_, out_, right);
    EXPECT_EQ(Outcome(), "ok");
    EXPECT_EQ(out_[kThreads - 1], kBlocks);
  }
  for (const Fencing wrong : {Fencing::kNone, Fencing::kBlockScope, Fencing::kBeforeWrite}) {
    LastBlockSums<<<kBlocks, kThreads>>>(parts_, Zeros(1), out_, wrong);
    EXPECT_TRUE(FailedWith({"race", "__threadfence"}));
  }
  LastBlockSums<<<kBlocks, kThreads>>>(parts_, Zeros(1), out_, Fencing::kNoBarrier);
  EXPECT_TRUE(FailedWith({"race", "Is a barrier missing"}));
}

enum class Flag { kAtomic, kVolatile, kPlainStore, kBuiltin };
struct Chain {
  // Each block waits for the one this far from it.
  int step;
  Flag flag = Flag::kAtomic;
  bool fence = true;
  bool barrier_after_wait = true;
};

// Each block adds to its neighbour's partial sum, as the blocks of a stream-K tile do.
__global__ void AddAlongChain(int* sums, int* flags, Chain chain) {
  __shared__ int kept[kThreads];
  kept[threadIdx.x] = blockIdx.x;
  const unsigned other = blockIdx.x + chain.step;
  int sum = 0;
  if (other < gridDim.x) {
    if (threadIdx.x == 0) {
      if (chain.flag == Flag::kAtomic) {
        while (atomicAdd(&flags[other], 0) == 0) continue;
      } else if (chain.flag == Flag::kBuiltin) {
        while (__atomic_load_n(&flags[other], __ATOMIC_ACQUIRE) == 0) continue;
      } else {
        while (static_cast<volatile int*>(flags)[other] == 0) continue;
      }
    }
    if (chain.barrier_after_wait) __syncthreads();
    sum = sums[other * kThreads + threadIdx.x];
  }
  __syncthreads();
  sums[blockIdx.x * kThreads + threadIdx.x] = sum + kept[kThreads - 1 - threadIdx.x];
  __syncthreads();
  if (threadIdx.x != 0) return;
  if (chain.flag == Flag::kBuiltin) {
    if (chain.fence) __atomic_store_n(&flags[blockIdx.x], 1, __ATOMIC_RELEASE);
    if (!chain.fence) __atomic_store_n(&flags[blockIdx.x], 1, __ATOMIC_RELAXED);
    return;
  }
  if (chain.fence) __threadfence();
  if (chain.flag == Flag::kAtomic) atomicExch(&flags[blockIdx.x], 1);
  if (chain.flag == Flag::kVolatile) static_cast<volatile int*>(flags)[blockIdx.x] = 1;
  if (chain.flag == Flag::kPlainStore) flags[blockIdx.x] = 1;
}

TEST_F(GlobalRaceTest, BlocksMayWaitForEachOtherInAnyOrder) {
  for (const Flag flag : {Flag::kAtomic, Flag::kVolatile, Flag::kPlainStore, Flag::kBuiltin}) {
    for (const Schedule order : kSchedules) {
      SetSchedule(order);
      for (const int step : {-1, 1}) {
        int* sums = Zeros(kBlocks * kThreads);
        AddAlongChain<<<kBlocks, kThreads>>>(sums, Zeros(kBlocks), Chain{step, flag});
        EXPECT_EQ(Outcome(), "ok");
        const int* last = sums + (step == 1 ? 0 : kBlocks - 1) * kThreads;
        EXPECT_EQ(std::count(last, last + kThreads, kBlocks * (kBlocks - 1) / 2), kThreads);
      }
    }
  }
}

TEST_F(GlobalRaceTest, AHandOverNeedsAFenceBeforeAndABarrierAfter) {
  for (const Flag flag : {Flag::kAtomic, Flag::kVolatile, Flag::kPlainStore, Flag::kBuiltin}) {
    AddAlongChain<<<kBlocks, kThreads>>>(out_, Zeros(kBlocks), Chain{-1, flag, false});
    EXPECT_TRUE(FailedWith({"race"}));
    AddAlongChain<<<kBlocks, kThreads>>>(out_, Zeros(kBlocks), Chain{-1, flag, true, false});
    EXPECT_TRUE(FailedWith({"race"}));
  }
}

// Every block reads what all have written, in each of three rounds.
__global__ void MeetAcrossGrid(int* values, int* arrived, int* out) {
  int total = 0;
  for (int phase = 1; phase <= 6; ++phase) {
    if (phase % 2 == 1) {
      values[blockIdx.x * kThreads + threadIdx.x] = phase;
    } else {
      for (int block = 0; block < kBlocks; ++block) total += values[block * kThreads + threadIdx.x];
    }
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) atomicAdd(arrived, 1);
    while (__syncthreads_or(*static_cast<volatile int*>(arrived) < phase * kBlocks)) continue;
  }
  out[blockIdx.x * kThreads + threadIdx.x] = total;
}

TEST_F(GlobalRaceTest, AGridWideBarrierOrdersEveryBlock) {
  MeetAcrossGrid<<<kBlocks, kThreads>>>(parts_, flags_, out_);
  EXPECT_EQ(Outcome(), "ok");
  EXPECT_EQ(std::count(out_, out_ + kBlocks * kThreads, kBlocks * (1 + 3 + 5)), kBlocks * kThreads);
}

__global__ void AddUnderLock(int* lock, int* sum, bool fence) {
  for (int round = 0; round < 4; ++round) {
    while (atomicCAS(lock, 0, 1) != 0) continue;
    *sum += 1;
    if (fence) __threadfence();
    atomicExch(lock, 0);
  }
}

TEST_F(GlobalRaceTest, ALockNeedsAFenceBeforeItIsReleased) {
  AddUnderLock<<<kBlocks, kThreads>>>(flags_, out_, true);
  EXPECT_EQ(Outcome(), "ok");
  EXPECT_EQ(*out_, 4 * kBlocks * kThreads);
  AddUnderLock<<<kBlocks, 1>>>(flags_, out_, false);
  EXPECT_TRUE(FailedWith({"race"}));
}

// The first wave's lanes are inside a shuffle while one of them waits for the second wave.
__global__ void WaitInsideShuffle(int* flag, int* out) {
  if (threadIdx.x == 3) {
    while (atomicAdd(flag, 0) == 0) continue;
  }
  out[threadIdx.x] = __shfl_xor(static_cast<int>(threadIdx.x), 1);
  if (threadIdx.x == kThreads - 1) atomicExch(flag, 1);
}

TEST_F(GlobalRaceTest, AWaveMayWaitForAnother) {
  WaitInsideShuffle<<<1, kThreads>>>(flags_, out_);
  EXPECT_EQ(Outcome(), "ok");
  for (int i = 0; i < kThreads; ++i) EXPECT_EQ(out_[i], i ^ 1);
}

// The blocks take turns by one volatile word, as a split-K semaphore does.
__global__ void AddInTurn(int* sums, volatile int* turn) {
  if (threadIdx.x == 0) {
    while (*turn != static_cast<int>(blockIdx.x)) continue;
  }
  __syncthreads();
  sums[threadIdx.x] += 1;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) *turn = blockIdx.x + 1;
}

TEST_F(GlobalRaceTest, BlocksMayWriteOneVolatileFlagInTurn) {
  AddInTurn<<<kBlocks, kThreads>>>(out_, flags_);
  EXPECT_EQ(Outcome(), "ok");
  EXPECT_EQ(out_[kThreads - 1], kBlocks);
}

__global__ void HandOverInBlock(int* out, bool fence) {
  __shared__ int value;
  __shared__ volatile int ready;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (threadIdx.x == kThreads - 1) {
    value = 7;
    if (fence) __threadfence_block();
    ready = 1;
  } else if (threadIdx.x == 0) {
    while (ready == 0) continue;
    *out = value;
  }
}

TEST_F(GlobalRaceTest, AWaveMayPollAVolatileFlagInSharedMemory) {
  HandOverInBlock<<<1, kThreads>>>(out_, true);
  EXPECT_EQ(Outcome(), "ok");
  EXPECT_EQ(*out_, 7);
  HandOverInBlock<<<1, kThreads>>>(out_, false);
  EXPECT_TRUE(FailedWith({"shared-memory race"}));
}

__global__ void CountByExchange(int* count, bool retries) {
  for (int seen = *count;;) {
    const int found = atomicCAS(count, seen, seen + 1);
    if (found == seen || !retries) return;
    seen = found;
  }
}

TEST_F(GlobalRaceTest, ShuffledOrderShowsAnUpdateThatIsNotRetried) {
  SetSchedule(Schedule::kShuffled);
  CountByExchange<<<kBlocks, 1>>>(out_, true);
  CountByExchange<<<kBlocks, 1>>>(parts_, false);
  EXPECT_EQ(Outcome(), "ok");
  EXPECT_EQ(*out_, kBlocks);
  EXPECT_EQ(*parts_, 1);
}

// The last block overwrites what all have read, and waits for all but one of them.
template <class T>
__global__ void OverwriteAfterOthers(int* data, int* flags, int* out, int forgotten, bool barrier) {
  out[blockIdx.x * kThreads + threadIdx.x] = *data;
  if (barrier) __syncthreads();
  if (threadIdx.x != 0) return;
  __threadfence();
  atomicExch(flags + blockIdx.x, 1);
  if (blockIdx.x != kBlocks - 1) return;
  for (int block = 0; block < kBlocks; ++block) {
    while (block != forgotten && atomicAdd(flags + block, 0) == 0) continue;
  }
  ++*reinterpret_cast<T*>(data);
}

TEST_F(GlobalRaceTest, AWriteRacesWithAnyReadThatNoFlagOrders) {
  for (const auto kernel : {OverwriteAfterOthers<int>, OverwriteAfterOthers<char>}) {
    kernel<<<kBlocks, kThreads>>>(parts_, Zeros(kBlocks), out_, -1, true);
    EXPECT_EQ(Outcome(), "ok");
    for (int block = 0; block < kBlocks - 1; ++block) {
      kernel<<<kBlocks, kThreads>>>(parts_, Zeros(kBlocks), out_, block, true);
      const std::string reader = "the read by block (" + std::to_string(block);
      EXPECT_TRUE(FailedWith({"this write", reader.c_str()}));
    }
    kernel<<<kBlocks, kThreads>>>(parts_, Zeros(kBlocks), out_, -1, false);
    EXPECT_TRUE(FailedWith({"this write", "the read by"}));
  }
}

__global__ void SumAndArrive(const int* table, int count, int* total) {
  int sum = 0;
  for (int i = 0; i < count; ++i) sum += table[i];
  __threadfence();
  atomicAdd(total, sum);
}

int64_t HeapMebibytes() {
  const auto heap = mallinfo2();
  return static_cast<int64_t>((heap.uordblks + heap.hblkhd) >> 20);
}

TEST_F(GlobalRaceTest, KeepsOnlySoManyReadsAndStillFindsARace) {
  int* const table = Zeros(4096);
  SumAndArrive<<<1, 1>>>(table, 1, out_);
  const int64_t before = HeapMebibytes();
  SumAndArrive<<<2100, 1>>>(table, 4096, out_);
  EXPECT_LT(HeapMebibytes() - before, 100);
  OverwriteAfterOthers<int><<<kBlocks, kThreads>>>(parts_, flags_, out_, 0, true);
  EXPECT_TRUE(FailedWith({"this write", "the read by block (0"}));
}

TEST_F(GlobalRaceTest, ForgetsTheFlagsOfAStreamThatRunsForLong) {
  SumAndArrive<<<1, 1>>>(parts_, 0, out_);
  const int64_t before = HeapMebibytes();
  for (int i = 0; i < 100; ++i) SumAndArrive<<<1000, 1>>>(parts_, 0, out_);
  EXPECT_LT(HeapMebibytes() - before, 25);
  EXPECT_EQ(Outcome(), "ok");
}

class StreamRaceTest : public GlobalRaceTest {
 protected:
  StreamRaceTest() {
    hipStreamCreateWithFlags(&first_, hipStreamNonBlocking);
    hipStreamCreate(&second_);
    hipEventCreateWithFlags(&event_, hipEventDisableTiming);
    hipDeviceSynchronize();
  }
  ~StreamRaceTest() override {
    hipStreamDestroy(first_);
    hipStreamDestroy(second_);
    hipEventDestroy(event_);
  }

  hipStream_t first_;
  hipStream_t second_;
  hipEvent_t event_;
};

TEST_F(StreamRaceTest, TwoStreamsNeedAnEventOrAWait) {
  const auto run = [&](auto between) {
    Increment<<<1, 32, 0, first_>>>(out_);
    between();
    Increment<<<1, 32, 0, second_>>>(out_);
    return Outcome();
  };
  const auto record = [&] { hipEventRecord(event_, first_); };
  const auto wait = [&] { hipStreamWaitEvent(second_, event_, 0); };
  EXPECT_EQ(run([&] { record(), wait(); }), "ok");
  EXPECT_EQ(run([&] { record(), hipEventSynchronize(event_); }), "ok");
  EXPECT_EQ(run([&] { hipStreamSynchronize(first_); }), "ok");
  const auto query = [&] { return hipStreamQuery(first_); };
  EXPECT_EQ(run([&] {
              while (query() == hipErrorNotReady) continue;
            }),
            "ok");
  EXPECT_NE(run(query), "ok");
  for (const std::string& outcome : {run([] {}), run(record), run([&] { wait(), record(); }),
                                     run([&] { hipStreamSynchronize(nullptr); })}) {
    EXPECT_NE(outcome.find("race between streams"), outcome.npos) << outcome;
    EXPECT_NE(outcome.find("the write by kernel Increment at " __FILE__), outcome.npos) << outcome;
  }
}

TEST_F(StreamRaceTest, StreamsMayWorkOnDifferentParts) {
  Increment<<<1, 32, 0, first_>>>(out_);
  hipMemsetAsync(out_ + 64, 1, 128, first_);
  Increment<<<1, 32, 0, second_>>>(out_ + 32);
  hipMemcpyAsync(out_ + 96, out_ + 32, 128, hipMemcpyDeviceToDevice, second_);
}

TEST_F(StreamRaceTest, TheDefaultStreamOrdersOnlyBlockingStreams) {
  Increment<<<1, 32, 0, second_>>>(out_);
  Increment<<<1, 32>>>(out_);
  Increment<<<1, 32, 0, second_>>>(out_);
  EXPECT_EQ(Outcome(), "ok");
  Increment<<<1, 32>>>(out_);
  Increment<<<1, 32, 0, first_>>>(out_);
  EXPECT_TRUE(FailedWith({"race between streams"}));
}

__global__ void CopyWord(const int* from, int* to) { *to = *from; }

TEST_F(StreamRaceTest, AWriteRacesWithTheReadsOfEveryOtherStream) {
  const auto read_on_both = [&] {
    CopyWord<<<1, 1, 0, first_>>>(parts_, out_);
    CopyWord<<<1, 1, 0, second_>>>(parts_, out_ + 1);
  };
  for (const hipStream_t writer : {first_, second_}) {
    read_on_both();
    Increment<<<1, 1, 0, writer>>>(parts_);
    EXPECT_TRUE(FailedWith({"race between streams", "the read by kernel CopyWord"}));
    read_on_both();
    hipMemsetAsync(parts_, 0, 4, writer);
    EXPECT_TRUE(FailedWith({"a memset writes it", "the read by kernel CopyWord"}));
  }
}

enum class Lock { kSwap, kExchange, kTestFirst, kBuiltin, kTicket };
enum class LockMistake { kNone, kNoRetry, kNoFence, kBefore, kAfter };

__global__ void AddUnderLocks(int* locks, int* sums, Lock kind, LockMistake mistake) {
  const bool retries = mistake != LockMistake::kNoRetry;
  for (int* lock = locks; lock < locks + 40; lock += 2, ++sums) {
    volatile int* word = lock;
    if (mistake == LockMistake::kBefore) ++*sums;
    if (kind == Lock::kTicket) {
      for (const int ticket = atomicAdd(lock + 1, 1); *word != ticket && retries;) continue;
    }
    for (bool holds = kind == Lock::kTicket; !holds; holds |= !retries) {
      int free = 0;
      holds = kind == Lock::kExchange ? atomicExch(lock, 1) == 0
              : kind == Lock::kBuiltin
                  ? __atomic_compare_exchange_n(lock, &free, 1, false, __ATOMIC_ACQUIRE,
                                                __ATOMIC_RELAXED)
                  : (kind == Lock::kSwap || *word == 0) && atomicCAS(lock, 0, 1) == 0;
    }
    if (mistake != LockMistake::kBefore && mistake != LockMistake::kAfter) ++*sums;
    if (mistake != LockMistake::kNoFence) __threadfence();
    kind == Lock::kTicket ? atomicAdd(lock, 1) : atomicExch(lock, 0);
    if (mistake == LockMistake::kAfter) ++*sums;
  }
}

TEST_F(StreamRaceTest, LaunchesMayShareLocks) {
  using enum LockMistake;
  for (const Lock kind :
       {Lock::kSwap, Lock::kExchange, Lock::kTestFirst, Lock::kBuiltin, Lock::kTicket}) {
    SCOPED_TRACE(static_cast<int>(kind));
    const auto run = [&](LockMistake first, LockMistake second, int blocks, int rounds) {
      int *locks = Zeros(40), *sums = Zeros(20);
      hipDeviceSynchronize();
      for (int round = 0; round < rounds; ++round) {
        AddUnderLocks<<<blocks, blocks, 0, first_>>>(locks, sums, kind, first);
        AddUnderLocks<<<blocks, blocks, 0, second_>>>(locks, sums, kind, second);
      }
      return sums;
    };
    const int* sums = run(kNone, kNone, 3, 3);
    EXPECT_EQ(Outcome(), "ok");
    EXPECT_EQ(std::count(sums, sums + 20, 3 * 3 * 6), 20);
    // Each of these would work if the first launch always ended first.
    for (const auto& [first, second] :
         {std::pair(kNone, kNoRetry), {kNoFence, kNone}, {kBefore, kNone}, {kNone, kAfter}}) {
      run(first, second, 1, 1);
      EXPECT_TRUE(FailedWith({"race between streams"}))
          << static_cast<int>(first) << static_cast<int>(second);
    }
  }
}

// It hands over a row at each of three stages.
__global__ void Produce(int* data, int* flag, bool fence) {
  for (int stage = 0; stage < 3; ++stage) {
    data[stage * kThreads + threadIdx.x] = 7;
    if (fence) __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) atomicAdd(flag, 1);
  }
}

struct Consumer {
  int stages = 3;
  int tries = INT32_MAX;
  bool checks = true;
};

__global__ void Consume(const int* data, volatile int* flag, int* out, Consumer consumer) {
  bool is_set = false;
  for (int i = 0; threadIdx.x == 0 && i < consumer.tries && !is_set; ++i)
    is_set = *flag >= consumer.stages;
  if (__syncthreads_or(is_set) || !consumer.checks)
    out[blockIdx.x * kThreads + threadIdx.x] = data[3 * kThreads - 1 - threadIdx.x];
}

TEST_F(StreamRaceTest, AFlagOrdersALaunchThatWaitsForIt) {
  const auto run = [&](Consumer consumer, bool fence = true) {
    int *flag = Zeros(1), *data = Zeros(3 * kThreads);
    hipDeviceSynchronize();
    Produce<<<1, kThreads, 0, first_>>>(data, flag, fence);
    Consume<<<kBlocks, kThreads, 0, second_>>>(data, flag, out_, consumer);
  };
  run({});
  EXPECT_EQ(Outcome(), "ok");
  EXPECT_EQ(std::count(out_, out_ + kBlocks * kThreads, 7), kBlocks * kThreads);
  run({.tries = 1});
  EXPECT_EQ(Outcome(), "ok");
  for (const Consumer wrong :
       {Consumer{.stages = 2}, {.tries = 1, .checks = false}, {.tries = 10, .checks = false}}) {
    run(wrong);
    EXPECT_TRUE(FailedWith({"race between streams"}));
  }
  run({.tries = 1}, /*fence=*/false);
  EXPECT_TRUE(FailedWith({"race between streams"}));
}

TEST_F(StreamRaceTest, ALaunchMayWaitForTwoThatShareACounter) {
  hipStream_t third = nullptr;
  hipStreamCreate(&third);
  Produce<<<1, kThreads, 0, first_>>>(parts_, flags_, true);
  Produce<<<1, kThreads, 0, third>>>(New<int>(3 * kThreads), flags_, true);
  Consume<<<1, kThreads, 0, second_>>>(parts_, flags_, out_, {.stages = 6});
  EXPECT_EQ(Outcome(), "ok");
  EXPECT_EQ(*out_, 7);
  hipStreamDestroy(third);
}

__global__ void SetAndFlag(int* data, int* flag) {
  data[3 * kThreads - 1] += 1;
  __threadfence();
  atomicExch(flag, 1);
}

TEST_F(StreamRaceTest, AFlagThatWasSetAlreadyOrdersNothing) {
  for (const bool was_set : {false, true}) {
    SetAndFlag<<<1, 1, 0, first_>>>(parts_, flags_);
    Consume<<<1, 1, 0, second_>>>(parts_, flags_, out_, {.stages = 1});
    EXPECT_TRUE(FailedWith({was_set ? "race between streams" : "ok"}));
  }
}

template <class T>
__global__ void SumInLastLaunch(T* parts, int* arrived, int* out, int index) {
  parts[index] = 1;
  __threadfence();
  if (atomicAdd(arrived, 1) == 1) *out = parts[0] + parts[1];
}

// A counter does not show whether the launch would have noticed coming first.
TEST_F(StreamRaceTest, ACounterOrdersOnlyVolatileData) {
  SumInLastLaunch<volatile int><<<1, 1, 0, first_>>>(parts_, flags_, out_, 0);
  SumInLastLaunch<volatile int><<<1, 1, 0, second_>>>(parts_, flags_, out_, 1);
  EXPECT_EQ(Outcome(), "ok");
  EXPECT_EQ(*out_, 2);
  SumInLastLaunch<<<1, 1, 0, first_>>>(parts_ + 2, flags_ + 1, out_, 0);
  SumInLastLaunch<<<1, 1, 0, second_>>>(parts_ + 2, flags_ + 1, out_, 1);
  EXPECT_TRUE(FailedWith({"race between streams"}));
}

__global__ void ReadAfterPlainFlag(const int* flag, volatile int* parts, int* out) {
  while (*flag == 0) __threadfence();
  *out = parts[1];
}

__global__ void SetVolatileAndFlag(int* flag, volatile int* parts) {
  __threadfence();
  parts[1] = 7;
  __threadfence();
  atomicExch(flag, 1);
}

TEST_F(StreamRaceTest, APollCannotMissWhatCameBeforeAFlagThatWasRead) {
  SetVolatileAndFlag<<<1, 1, 0, first_>>>(flags_, parts_);
  ReadAfterPlainFlag<<<1, 1, 0, second_>>>(flags_, parts_, out_);
  EXPECT_EQ(Outcome(), "ok");
  EXPECT_EQ(*out_, 7);
}

__global__ void MeetByFlags(volatile int* flags, int* out, int index) {
  __threadfence();
  flags[index] = 1;
  __threadfence();
  out[index] = flags[1 - index];
}

TEST_F(StreamRaceTest, TwoLaunchesCannotMissEachOthersFlags) {
  MeetByFlags<<<1, 1, 0, first_>>>(flags_, out_, 0);
  MeetByFlags<<<1, 1, 0, second_>>>(flags_, out_, 1);
  EXPECT_EQ(Outcome(), "ok");
  EXPECT_EQ(out_[0] + out_[1], 1);
}

__constant__ int factor;
__global__ void ReadFactor(int* out) { *out = factor; }

TEST_F(StreamRaceTest, CoversCopiesToASymbol) {
  const int value = 3;
  ReadFactor<<<1, 1, 0, second_>>>(out_);
  EXPECT_EQ(hipMemcpyToSymbol(factor, &value, sizeof(value)), hipSuccess);
  ReadFactor<<<1, 1, 0, first_>>>(out_);
  EXPECT_NE(hipMemcpyToSymbol(factor, &value, sizeof(value)), hipSuccess);
  EXPECT_TRUE(FailedWith({"a __device__ variable", "kernel ReadFactor"}));
}

TEST_F(StreamRaceTest, CoversCopiesAndMemsets) {
  hipMemsetAsync(out_, 0, 128, first_);
  Increment<<<1, 32, 0, second_>>>(out_);
  EXPECT_TRUE(FailedWith({"race between streams", "a memset"}));
  Increment<<<1, 32, 0, first_>>>(out_);
  hipMemcpyAsync(parts_, out_ + 31, 4, hipMemcpyDeviceToDevice, second_);
  EXPECT_TRUE(FailedWith({"a copy reads it", "kernel Increment"}));
  hipMemcpyAsync(parts_, out_, 128, hipMemcpyDeviceToDevice, first_);
  hipMemsetAsync(out_, 0, 4, second_);
  EXPECT_TRUE(FailedWith({"a memset writes it", "a copy"}));
}

}  // namespace
}  // namespace kernelgate::emu
