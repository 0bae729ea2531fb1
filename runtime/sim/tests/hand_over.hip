// Blocks that hand data over through flags, locks and counters, with and without a mistake.

#include <string_view>

#include "kernelgate/runtime/sim/tests/program.h"

namespace {

constexpr int kBlocks = 6;
constexpr int kThreads = 128;

enum Mistake { kNone, kNoFence, kEarlyFlag, kNoWriterBarrier, kNoReaderBarrier, kFarFlag };

__device__ void Await(const int* flag) {
  while (__hip_atomic_load(flag, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT) == 0) {
  }
}

// Each block adds one to the row of the block before it, and takes the first row's sum too.
template <Mistake kMistake>
__global__ void Chain(int* rows, int* flags, int* firsts) {
  const unsigned block = blockIdx.x, other = kThreads - 1 - threadIdx.x;
  if (block > 0 && threadIdx.x == 0) Await(flags + (kMistake == kFarFlag ? 0 : block - 1));
  if (kMistake != kNoReaderBarrier) __syncthreads();
  const int before = block > 0 ? rows[(block - 1) * kThreads + other] : 0;
  if (block > 0) firsts[block * kThreads + threadIdx.x] = rows[other];
  if (kMistake == kEarlyFlag && threadIdx.x == 0) atomicExch(flags + block, 1);
  rows[block * kThreads + threadIdx.x] = before + 1;
  if (kMistake != kNoWriterBarrier) __syncthreads();
  if (kMistake != kEarlyFlag && threadIdx.x == 0)
    __hip_atomic_store(flags + block, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
}

template <Mistake kMistake>
__global__ void SumAndReset(int* parts, int* arrivals, int* sum) {
  parts[blockIdx.x] = 1;
  if (kMistake != kNoFence) __threadfence();
  if (atomicAdd(arrivals, 1) != kBlocks - 1) return;
  __threadfence();
  for (int i = 0; i < kBlocks; ++i) *sum += parts[i];
  *arrivals = 0;
  printf("summed\n");
}

// It waits while it holds the lock, so that the others fail to take it.
__global__ void AddUnderLock(int* locks, int* total, bool shares_lock) {
  int* lock = locks + (shares_lock ? 0 : blockIdx.x);
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  __threadfence();
  const int before = *total;
  __builtin_amdgcn_s_sleep(1);
  *total = before + 1;
  __hip_atomic_store(lock, 0, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
}

// The last block overwrites what all have read, but waits only for those from `first` on.
__global__ void Overwrite(int* data, int* flags, int* out, int first) {
  out[blockIdx.x * 2 + threadIdx.x] = data[threadIdx.x];
  __threadfence();
  if (threadIdx.x == 0) atomicExch(flags + blockIdx.x, 1);
  if (blockIdx.x != kBlocks - 1) return;
  for (int i = first; i < kBlocks; ++i) Await(flags + i);
  data[threadIdx.x] = 7;
}

// A ticket orders nothing that comes after it.
__global__ void FillByTicket(int* tickets, int* out, int step) {
  const int ticket = atomicAdd(tickets, 1);
  out[ticket * step] = ticket + 1;
  out[ticket * step + 1] = ticket + 100;
}

__global__ void SetAfterTicket(int* tickets, int* out) { *out = atomicAdd(tickets, 1) + 1; }

__global__ void AddBySwapping(int* total, int value) {
  for (int seen = *total, old = 0; (old = atomicCAS(total, seen, seen + value)) != seen;)
    seen = old;
  printf("added\n");
}

__global__ void AddRow(const int* from, int* to) {
  atomicAdd(to + threadIdx.x, from[threadIdx.x] + 1);
}

__device__ __attribute__((noinline)) int Next(unsigned block) {
  return static_cast<int>(block) + 1;
}

// A fence is no barrier, and nor is printing. The call must not hide that.
__global__ void ReadEarlierBlock(int* parts, int* out, bool prints) {
  const int part = Next(blockIdx.x);
  __threadfence();
  parts[blockIdx.x] = part;
  __threadfence();
  if (prints) printf("stored\n");
  if (blockIdx.x > 0) out[blockIdx.x] = parts[blockIdx.x - 1];
}

// Each lane has a lock of its own, and other blocks try it while it is held.
__global__ void AddUnderLaneLocks(int* locks, int* totals) {
  for (bool done = false; !done;) {
    const bool holds = atomicCAS(locks + threadIdx.x, 0, 1) == 0;
    __builtin_amdgcn_s_sleep(1);
    if (!holds) continue;
    __threadfence();
    ++totals[threadIdx.x];
    __hip_atomic_store(locks + threadIdx.x, 0, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
    done = true;
  }
}

// The compiler makes the atomic a compare-and-swap of both halves.
__global__ void ShareWord(uint16_t* halves) {
  if (blockIdx.x == 1) {
    halves[1] = 7;
  } else {
    __hip_atomic_fetch_add(halves, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  }
}

__global__ void Nothing() {}

template <Mistake kMistake>
void RunChain() {
  int* rows = Zeros<int>(kBlocks * kThreads);
  Chain<kMistake><<<kBlocks, kThreads>>>(rows, Zeros<int>(kBlocks), Zeros<int>(kBlocks * kThreads));
  Finish();
  Expect(rows[kBlocks * kThreads - 1] == kBlocks, "the chain's end");
}

void TestRightHandOvers() {
  RunChain<kNone>();
  int* words = Zeros<int>(4);
  SumAndReset<kNone><<<kBlocks, 1>>>(Zeros<int>(kBlocks), words, words + 1);
  AddUnderLock<<<kBlocks, 1>>>(Zeros<int>(kBlocks), words + 2, /*shares_lock=*/true);
  Overwrite<<<kBlocks, 2>>>(Zeros<int>(2), Zeros<int>(kBlocks), Zeros<int>(2 * kBlocks), 0);
  FillByTicket<<<kBlocks, 1>>>(Zeros<int>(1), Zeros<int>(2 * kBlocks), 2);
  AddUnderLaneLocks<<<kBlocks, 4>>>(Zeros<int>(4), Zeros<int>(4));
  ShareWord<<<kBlocks, 1>>>(Zeros<uint16_t>(2));
  for (const int value : {3, 5}) {
    hipStream_t stream = nullptr;
    Check(hipStreamCreate(&stream));
    AddBySwapping<<<1, 1, 0, stream>>>(words + 3, value);
  }
  Finish();
  Expect(words[0] == 0 && words[1] == kBlocks && words[2] == kBlocks && words[3] == 8, "the sums");
}

// Many launches, and a large memset, come between the two that write one word.
void TestDistantStreams(bool waits) {
  constexpr int kLaunches = 1500;
  constexpr size_t kBytes = 4 << 20;
  int *tickets = Zeros<int>(2), *out = Zeros<int>(1);
  char* large = Zeros<char>(kBytes);
  hipStream_t first = nullptr, second = nullptr;
  hipEvent_t event = nullptr;
  Check(hipStreamCreate(&first));
  Check(hipStreamCreate(&second));
  Check(hipEventCreate(&event));
  SetAfterTicket<<<1, 1, 0, first>>>(tickets, out);
  Check(hipEventRecord(event, first));
  Check(hipMemsetAsync(large, 1, kBytes, first));
  for (int i = 0; i < kLaunches; ++i) Nothing<<<1, 1, 0, i % 2 == 0 ? first : second>>>();
  if (waits) Check(hipStreamWaitEvent(second, event, 0));
  SetAfterTicket<<<1, 1, 0, second>>>(tickets, out);
  Finish();
}

}  // namespace

bool RunHandOver(const char* text) {
  const std::string_view name = text;
  if (name == "hand_over") {
    TestRightHandOvers();
    TestDistantStreams(/*waits=*/true);
  } else if (name == "early_flag") {
    RunChain<kEarlyFlag>();
  } else if (name == "no_writer_barrier") {
    RunChain<kNoWriterBarrier>();
  } else if (name == "no_reader_barrier") {
    RunChain<kNoReaderBarrier>();
  } else if (name == "far_flag") {
    RunChain<kFarFlag>();
  } else if (name == "no_fence") {
    SumAndReset<kNoFence><<<kBlocks, 1>>>(Zeros<int>(kBlocks), Zeros<int>(1), Zeros<int>(1));
  } else if (name == "own_lock") {
    AddUnderLock<<<kBlocks, 1>>>(Zeros<int>(kBlocks), Zeros<int>(1), /*shares_lock=*/false);
  } else if (name == "forgotten_reader") {
    Overwrite<<<kBlocks, 2>>>(Zeros<int>(2), Zeros<int>(kBlocks), Zeros<int>(2 * kBlocks), 1);
  } else if (name == "overlapping_tickets") {
    FillByTicket<<<kBlocks, 1>>>(Zeros<int>(1), Zeros<int>(2 * kBlocks), 1);
  } else if (name == "fence_as_barrier" || name == "print_as_barrier") {
    ReadEarlierBlock<<<kBlocks, 1>>>(Zeros<int>(kBlocks), Zeros<int>(kBlocks), name[0] == 'p');
  } else if (name == "one_kernel_twice") {
    int* rows = Zeros<int>(3 * 64);
    for (const int first : {0, 64}) {
      hipStream_t stream = nullptr;
      Check(hipStreamCreate(&stream));
      AddRow<<<1, 64, 0, stream>>>(rows + first, rows + first + 64);
    }
  } else if (name == "distant_streams") {
    TestDistantStreams(/*waits=*/false);
  } else {
    return false;
  }
  return true;
}
