// Blocks and launches that wait for one another's flags, and those that only look at them.

#include <string_view>

#include "kernelgate/runtime/sim/tests/program.h"

namespace {

constexpr int kBlocks = 6;

__device__ int Load(const int* flag) {
  return __hip_atomic_load(flag, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT);
}
__device__ void Store(int* flag, int value) {
  __hip_atomic_store(flag, value, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
}

enum Poll { kLoad, kVolatile, kSwap, kPlain };

// Reads the flag until it has a state, or has been read that many times.
template <Poll kPoll = kLoad>
__device__ bool Await(int* flag, int state, int tries) {
  for (bool is_set = false;; --tries) {
    if (kPoll == kLoad) is_set = Load(flag) >= state;
    if (kPoll == kVolatile) is_set = *static_cast<volatile int*>(flag) >= state;
    if (kPoll == kSwap) is_set = atomicCAS(flag, -1, -1) >= state;
    if (kPoll == kPlain) is_set = *flag >= state;
    asm volatile("" : : "v"(is_set ? 1 : 0));
    __threadfence();
    if (is_set || tries == 1) return is_set;
  }
}
constexpr int kForever = 0;

// Blocks take their places by ticket, so no order of starting them shows a missing wait.
template <Poll kPoll>
__global__ void Relay(int* tickets, int* flags, int* sums, int tries, int distance) {
  const int place = atomicAdd(tickets, 1);
  if (place >= distance) Await<kPoll>(flags + place - distance, 1, tries);
  sums[place] = 1 + (place >= distance ? sums[place - distance] : 0);
  __threadfence();
  atomicExch(flags + place, 1);
}

template <Poll kPoll>
void RunRelay(int tries, int blocks = kBlocks, int distance = 1) {
  int* sums = Zeros<int>(blocks);
  Relay<kPoll><<<blocks, 1>>>(Zeros<int>(1), Zeros<int>(blocks), sums, tries, distance);
  Finish();
  Expect(sums[blocks - 1] == blocks / distance, "the relay's end");
}

// A decoupled look-back whose states hold their sums, so that it has no plain access to race.
__global__ void LookBack(int* states, int* sums, int tries) {
  constexpr int kPartial = 1 << 20, kPrefix = 2 << 20;
  const int block = static_cast<int>(blockIdx.x);
  int sum = block + 1;
  if (block > 0) Store(states + block, kPartial | sum);
  for (int other = block - 1, state = 0; other >= 0 && state < kPrefix; --other) {
    for (int left = tries; (state = Load(states + other)) == 0 && --left != 0;) {
    }
    sum += state % kPartial;
  }
  Store(states + block, kPrefix | sum);
  sums[block] = sum;
}

void RunLookBack(int tries) {
  constexpr int kCount = 200;
  int* sums = Zeros<int>(kCount);
  LookBack<<<kCount, 1>>>(Zeros<int>(kCount), sums, tries);
  Finish();
  for (int i = 0; i < kCount; ++i) Expect(sums[i] == (i + 1) * (i + 2) / 2, "a prefix sum", i);
}

// The first block hands over two things in turn, and the second block takes the last.
__global__ void TakeSecondStage(int* flag, int* data, int awaited) {
  if (blockIdx.x == 1) {
    Await(flag, awaited, kForever);
    data[2] = data[1];
    return;
  }
  for (int stage = 0; stage < 2; ++stage) {
    data[stage] = 7;
    Store(flag, stage + 1);
  }
}

// Nothing clears the flag for the next launch.
__global__ void PassOnce(int* flag, int* data, int value) {
  if (blockIdx.x == 1) Await(flag, 1, kForever);
  data[blockIdx.x] = blockIdx.x == 1 ? data[0] : value;
  if (blockIdx.x == 0) Store(flag, 1);
}

__global__ void SumInLastBlock(int* parts, int* arrivals, int* sum, bool trusts_index) {
  parts[blockIdx.x] = 1;
  __threadfence();
  const unsigned arrival = atomicAdd(arrivals, 1);
  if ((trusts_index ? blockIdx.x : arrival) != gridDim.x - 1) return;
  __threadfence();
  for (unsigned i = 0; i < gridDim.x; ++i) *sum += parts[i];
}

// Each sets its flag and then reads the other's, so at least one of them sees both.
__global__ void MeetByFlags(int* flags, int* words) {
  Store(flags + blockIdx.x, 1);
  __threadfence();
  if (Load(flags + 1 - blockIdx.x) == 0) {
    words[0] = static_cast<int>(blockIdx.x) + 1;
  } else {
    atomicExch(words + 1, 1);
  }
}

// Only a run with late flags prints.
__global__ void WarnIfUnset(int* flag, int* out) {
  if (blockIdx.x == 0) return Store(flag, 1);
  *out = Load(flag);
  if (*out == 0) printf("the flag is not set\n");
}

// Any block may rightly be the last.
__global__ void NameLastBlock(int* parts, int* arrivals, int* last, bool prints) {
  parts[blockIdx.x] = 1;
  __threadfence();
  if (atomicAdd(arrivals, 1) != kBlocks - 1) return;
  __threadfence();
  *last = static_cast<int>(blockIdx.x) * parts[0] * parts[kBlocks - 1];
  if (prints) printf("block %d is last\n", *last);
}

enum Locking { kRight, kTestFirst, kNoRetry, kNoFence, kAfterUnlock };

__global__ void AddUnderLock(int* lock, int* totals, Locking locking) {
  do {
    while (locking == kTestFirst && Load(lock) != 0) {
    }
  } while (atomicCAS(lock, 0, 1) != 0 && locking != kNoRetry);
  __threadfence();
  ++totals[0];
  if (locking != kNoFence) __threadfence();
  atomicExch(lock, 0);
  if (locking != kAfterUnlock) return;
  ++totals[1];
  __threadfence();
}

// One launch writes outside the lock, which orders that only if it is the first to take the lock.
__global__ void TouchBesideLock(int* lock, int* data, bool is_first) {
  if (is_first) data[0] = 1;
  __threadfence();
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  __threadfence();
  if (!is_first) data[1] = data[0];
  __threadfence();
  atomicExch(lock, 0);
}

enum Release { kByFence, kByStore, kMissing };

__global__ void Produce(int* flag, int* data, Release release) {
  data[threadIdx.x] = 7;
  if (release != kMissing) __syncthreads();
  if (threadIdx.x != 0) return;
  if (release == kByFence) __threadfence();
  if (release == kByStore) Store(flag, 1);
  if (release != kByStore) atomicExch(flag, 1);
}

__global__ void Consume(int* flag, const int* data, int* out, int tries, bool checks) {
  const bool is_set = threadIdx.x == 0 && Await(flag, 1, tries);
  if (__syncthreads_or(is_set) || !checks) out[threadIdx.x] = data[blockDim.x - 1 - threadIdx.x];
}

// The launch that reads takes for granted that the other has counted itself.
__global__ void CountAndRead(int* count, int* data, bool reads) {
  if (!reads) data[0] = 1;
  __threadfence();
  data[2 + reads] = atomicAdd(count, 1);
  __threadfence();
  if (reads) data[1] = data[0];
}

// One block overwrites what all have read, and waits for all but one of them.
__global__ void OverwriteAfterOthers(int* data, int* flags, int* out, int forgotten) {
  out[blockIdx.x] = *data;
  Store(flags + blockIdx.x, 1);
  if (blockIdx.x != kBlocks - 1) return;
  for (int i = 0; i < kBlocks; ++i) {
    if (i != forgotten) Await(flags + i, 1, kForever);
  }
  *data = 7;
}

__global__ void SetAndCount(int* count, int* data) {
  *data = 7;
  __threadfence();
  atomicAdd(count, 1);
}

__global__ void AwaitTwo(int* count, int* data) {
  Await(count, 2, kForever);
  data[2] = data[0] + data[1];
}

// The blocks add in turn, as in a serial split-K, and the last resets the semaphore.
__global__ void AddInTurn(int* semaphore, int* sum, int value) {
  const int block = static_cast<int>(blockIdx.x);
  while (Load(semaphore) != block) {
  }
  *sum = (block == 0 ? 0 : *sum) + value;
  __threadfence();
  Store(semaphore, (block + 1) % kBlocks);
}

// The fences make these look like a flag's write and its reader.
__global__ void ClearOrRaise(int* largest, int value) {
  __threadfence();
  if (value < 0) *largest = 0;
  if (value >= 0) atomicMax(largest, value);
}

hipStream_t NewStream() {
  hipStream_t stream = nullptr;
  Check(hipStreamCreate(&stream));
  return stream;
}

void ExpectFirstResults(bool prints) {
  for (const int streams : {1, 2}) {
    int *parts = Zeros<int>(2 * kBlocks), *arrivals = Zeros<int>(2), *last = Zeros<int>(2);
    for (int i = 0; i < streams; ++i) {
      NameLastBlock<<<kBlocks, 1, 0, NewStream()>>>(parts + i * kBlocks, arrivals + i, last + i,
                                                    prints);
    }
    Finish();
    for (int i = 0; i < streams; ++i) Expect(last[i] == kBlocks - 1, "the last block", streams);
  }
}

void RunLockOnStreams(Locking locking, int blocks) {
  int *lock = Zeros<int>(1), *totals = Zeros<int>(2);
  const hipStream_t streams[] = {NewStream(), NewStream(), NewStream()};
  for (int i = 0; i < 6; ++i) AddUnderLock<<<blocks, 1, 0, streams[i % 3]>>>(lock, totals, locking);
  Finish();
  Expect(totals[0] == 6 * blocks, "the total of all streams");
}

struct HandOver {
  int tries = kForever;
  Release release = kByFence;
  bool checks = true, is_producer_first = false;
};

// Returns the consumer's first result.
int RunOnStreams(HandOver how) {
  int *flag = Zeros<int>(1), *data = Zeros<int>(128), *out = Zeros<int>(128);
  for (const bool produces : {how.is_producer_first, !how.is_producer_first}) {
    if (produces) Produce<<<1, 128, 0, NewStream()>>>(flag, data, how.release);
    if (!produces) Consume<<<1, 128, 0, NewStream()>>>(flag, data, out, how.tries, how.checks);
  }
  Finish();
  return out[0];
}

void TestRightWaits() {
  RunRelay<kLoad>(kForever);
  RunRelay<kVolatile>(kForever);
  RunRelay<kSwap>(kForever);
  RunRelay<kPlain>(kForever, 600, 300);
  RunLookBack(kForever);
  int* words = Zeros<int>(6);
  TakeSecondStage<<<2, 1>>>(Zeros<int>(1), Zeros<int>(3), 2);
  SumInLastBlock<<<300, 1>>>(Zeros<int>(300), Zeros<int>(1), words, /*trusts_index=*/false);
  MeetByFlags<<<2, 1>>>(Zeros<int>(2), words + 1);
  AddUnderLock<<<kBlocks, 1>>>(Zeros<int>(1), words + 3, kRight);
  OverwriteAfterOthers<<<kBlocks, 1>>>(words + 5, Zeros<int>(kBlocks), Zeros<int>(kBlocks), -1);
  Finish();
  Expect(words[0] == 300 && words[2] == 1 && words[3] == kBlocks, "the results of the waits");
}

void TestRightStreams() {
  RunLockOnStreams(kRight, kBlocks);
  RunLockOnStreams(kTestFirst, kBlocks);
  Expect(RunOnStreams({}) == 7, "the data of a later launch");
  Expect(RunOnStreams({.release = kByStore, .is_producer_first = true}) == 7,
         "the data of an earlier launch");
  RunOnStreams({.tries = 1});
  int *count = Zeros<int>(1), *data = Zeros<int>(3);
  for (int i = 0; i < 2; ++i) SetAndCount<<<1, 1, 0, NewStream()>>>(count, data + i);
  AwaitTwo<<<1, 1, 0, NewStream()>>>(count, data);
  Finish();
  Expect(data[2] == 14, "the data of two launches");
}

}  // namespace

bool RunWait(const char* text) {
  const std::string_view name = text;
  if (name == "waits") {
    TestRightWaits();
  } else if (name == "waits_on_streams") {
    TestRightStreams();
  } else if (name == "last_block" || name == "printed_last_block") {
    ExpectFirstResults(/*prints=*/name != "last_block");
  } else if (name == "warn_if_unset") {
    int* out = Zeros<int>(1);
    WarnIfUnset<<<2, 1>>>(Zeros<int>(1), out);
    Finish();
    Expect(*out == 1, "the flag's copy");
  } else if (name == "load_once") {
    RunRelay<kLoad>(1);
  } else if (name == "volatile_thrice") {
    RunRelay<kVolatile>(3);
  } else if (name == "swap_once") {
    RunRelay<kSwap>(1);
  } else if (name == "distant_flag_once") {
    RunRelay<kPlain>(1, 600, 300);
  } else if (name == "look_back_once") {
    RunLookBack(1);
  } else if (name == "early_stage") {
    TakeSecondStage<<<2, 1>>>(Zeros<int>(1), Zeros<int>(3), 1);
  } else if (name == "flag_left_set") {
    int *flag = Zeros<int>(1), *data = Zeros<int>(2);
    for (int value = 1; value <= 2; ++value) PassOnce<<<2, 1>>>(flag, data, value);
  } else if (name == "last_by_index") {
    SumInLastBlock<<<257, 1>>>(Zeros<int>(257), Zeros<int>(1), Zeros<int>(1), true);
  } else if (name == "lock_once") {
    AddUnderLock<<<kBlocks, 1>>>(Zeros<int>(1), Zeros<int>(2), kNoRetry);
  } else if (name == "forgotten_middle_reader") {
    OverwriteAfterOthers<<<kBlocks, 1>>>(Zeros<int>(1), Zeros<int>(kBlocks), Zeros<int>(kBlocks),
                                         2);
  } else if (name == "stream_flag_once") {
    RunOnStreams({.tries = 1, .checks = false});
  } else if (name == "stream_flag_no_fence") {
    RunOnStreams({.tries = 1, .release = kMissing});
  } else if (name == "stream_lock_once") {
    RunLockOnStreams(kNoRetry, 1);
  } else if (name == "stream_lock_no_fence") {
    RunLockOnStreams(kNoFence, 1);
  } else if (name == "stream_semaphore") {
    int *semaphore = Zeros<int>(1), *sum = Zeros<int>(1);
    for (const int value : {1, 2}) AddInTurn<<<kBlocks, 1, 0, NewStream()>>>(semaphore, sum, value);
  } else if (name == "stream_after_unlock") {
    RunLockOnStreams(kAfterUnlock, 1);
  } else if (name == "stream_late_clear" || name == "stream_early_clear") {
    int* largest = Zeros<int>(1);
    const bool is_late = name == "stream_late_clear";
    for (const int value : {is_late ? -1 : 5, is_late ? 5 : -1})
      ClearOrRaise<<<1, 1, 0, NewStream()>>>(largest, value);
  } else if (name == "stream_beside_lock" || name == "stream_counter") {
    int *word = Zeros<int>(1), *data = Zeros<int>(4);
    // The newest launch runs first.
    for (const bool is_first : {false, true}) {
      if (name == "stream_counter") CountAndRead<<<1, 1, 0, NewStream()>>>(word, data, !is_first);
      if (name != "stream_counter") TouchBesideLock<<<1, 1, 0, NewStream()>>>(word, data, is_first);
    }
  } else {
    return false;
  }
  return true;
}
