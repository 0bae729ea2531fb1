#include "kernelgate/runtime/emu/block.h"

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <list>
#include <numeric>
#include <utility>

#include "hip/emu/collectives.h"
#include "kernelgate/runtime/emu/async_copy.h"
#include "kernelgate/runtime/emu/clock.h"
#include "kernelgate/runtime/emu/happens_before.h"
#include "kernelgate/runtime/emu/lane_groups.h"
#include "kernelgate/runtime/emu/lane_order.h"
#include "kernelgate/runtime/emu/races.h"
#include "kernelgate/runtime/emu/requests.h"
#include "kernelgate/runtime/emu/spin.h"
#include "kernelgate/runtime/emu/stale_reads.h"
#include "kernelgate/runtime/emu/state.h"

namespace kernelgate::emu::internal {

// Kernels know these as the constants threadIdx, blockIdx, blockDim, gridDim and warpSize.
uint3 thread_index asm("kernelgate_emu_thread_index");
uint3 block_index asm("kernelgate_emu_block_index");
dim3 block_size asm("kernelgate_emu_block_size");
dim3 grid_size asm("kernelgate_emu_grid_size");
int wave_size asm("kernelgate_emu_wave_size");

namespace {

const KernelCall* kernel;
const DeviceModel* device;
Context host_context;
bool faulted;

Thread threads[kMaxBlockThreads];
int thread_count;
int returned_count;
struct {
  uint64_t of_wave[kMaxWaves];
} returned_lanes;

// Threads that can run; the last is next. The lanes of a wave are always adjacent.
Thread* ready[kMaxBlockThreads];
int ready_count;
uint64_t random_state;

struct Wave {
  WaveOperation operation;
  uint64_t mask;
  Thread* waiting[kMaxWaveSize];
  int waiting_count;
  Thread* spinning[kMaxWaveSize];
  int spinning_count;
  LaneGroups groups;
} wave;

// A wave whose lanes spin, or wait for those that do.
struct StalledWave {
  Wave wave;
  WaveOperands operands;
};
// Never destroyed: static objects may launch late.
std::list<StalledWave>& StalledWaves() {
  static auto& waves = *new std::list<StalledWave>;
  return waves;
}
// This many of them have not had their turn since the block last stalled.
size_t turns_left;

struct BarrierState {
  const char* file;
  int line;
  int waiting_count;
  int yes_count;
  int last_yes_count;
} barrier;

struct {
  uint64_t waiting_blocks;
  uint64_t finished_blocks;
  // How often all the blocks have met.
  uint64_t rounds;
} grid_barrier;

// Unlike std::shuffle, the same with every standard library.
template <class T>
void Permute(T* items, int count) {
  for (int i = count - 1; i > 0; --i) {
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    std::swap(items[i], items[((random_state >> 32) * (i + 1)) >> 32]);
  }
}

void MakeAllReady() {
  const int wave_count = (thread_count + wave_size - 1) / wave_size;
  int waves[kMaxBlockThreads / 32];
  std::iota(waves, waves + wave_count, 0);
  if (order == Schedule::kShuffled) Permute(waves, wave_count);
  for (int i = 0; i < wave_count; ++i) {
    const int first = waves[i] * wave_size;
    const int lanes = std::min(wave_size, thread_count - first);
    for (int lane = 0; lane < lanes; ++lane) ready[ready_count++] = &threads[first + lane];
    if (order == Schedule::kShuffled) Permute(ready + ready_count - lanes, lanes);
  }
  if (order == Schedule::kForward) std::reverse(ready, ready + ready_count);
}

void FinishWaveOperation() {
  wave.operation(wave.mask);
  NoteWaveOperation();
  while (wave.waiting_count > 0) ready[ready_count++] = wave.waiting[--wave.waiting_count];
  wave.mask = 0;
}

// Returns whether any lane can go on.
bool FinishLaneGroups() {
  const int index = wave.groups.first().wave;
  const LaneStates states = {ExistingLanes(index), returned_lanes.of_wave[index]};
  uint64_t finished = wave.groups.FinishNamed(states);
  // A lane that spins, or waits for the whole wave, may yet come.
  if (finished == 0 && wave.spinning_count == 0) {
    finished = wave.groups.FinishActive(states, wave.waiting_count > 0 ? wave.waiting[0] : nullptr);
    if (finished == 0 && wave.waiting_count == 0) wave.groups.FaultOnMissingLanes(states);
  }
  ready_count += wave.groups.Release(finished, ready + ready_count);
  return finished != 0;
}

void FinishBarrier() {
  if (returned_count > 0) {
    current_thread = nullptr;
    Fault(hipErrorLaunchFailure,
          "divergent barrier: %d of %d threads wait at %s:%d, and the others have returned",
          barrier.waiting_count, thread_count, barrier.file ? barrier.file : "s_barrier",
          barrier.line);
  }
  barrier.file = nullptr;
  barrier.waiting_count = 0;
  barrier.last_yes_count = std::exchange(barrier.yes_count, 0);
  ++counts.barriers;
  NoteBarrier();
  MakeAllReady();
}

void SwitchToNext(Context* from) {
  current_thread = ready[--ready_count];
  thread_index = current_thread->index;
  if (from != &current_thread->context) SwitchContext(from, current_thread->context);
}

[[gnu::cold]] void SetWaveAside() {
  const OutsideKernel outside;
  StalledWaves().push_back({std::exchange(wave, {}), operands});
}

[[gnu::cold]] void ResumeWave() {
  const OutsideKernel outside;
  wave = StalledWaves().front().wave;
  operands = StalledWaves().front().operands;
  StalledWaves().pop_front();
  --turns_left;
  while (wave.spinning_count > 0) ready[ready_count++] = wave.spinning[--wave.spinning_count];
}

// Returns false if no thread of the block can run before another block does, or none is left.
bool FindReadyThreads() {
  if (recorded_visits > 0) CountRequests();
  if (!wave.groups.empty() && FinishLaneGroups()) return true;
  if (wave.spinning_count > 0) SetWaveAside();
  if (wave.waiting_count > 0) {
    FinishWaveOperation();
  } else if (ready_count == 0) {
    if (turns_left > 0) {
      ResumeWave();
    } else if (returned_count == thread_count || !StalledWaves().empty()) {
      return false;
    } else {
      FinishBarrier();
    }
  }
  return true;
}

// Called once the running thread has been recorded as waiting, as spinning or as returned.
void Suspend() {
  Thread& self = *current_thread;
  if (serves_old_values) RestorePresentValues();
  if (unjudged_writes > 0) JudgeWrites();
  if (ready_count == 0 || self.wave != ready[ready_count - 1]->wave) [[unlikely]] {
    if (!FindReadyThreads()) return SwitchContext(&self.context, host_context);
  }
  SwitchToNext(&self.context);
}

// A fiber serves the same thread of every block.
[[noreturn]] void ThreadMain() {
  while (true) {
    current_thread->call = nullptr;
    kernel->run(kernel->closure);
    ++returned_count;
    returned_lanes.of_wave[current_thread->wave] |= uint64_t{1} << current_thread->lane;
    Suspend();
  }
}

void NewFibers() {
  for (int rank = 0; rank < thread_count; ++rank) {
    threads[rank].context = NewContext(rank, ThreadMain);
  }
}

BlockOutcome RunReadyThreads() {
  BeginTurn(block_index);
  ForgetPolls();
  in_kernel = true;
  SwitchToNext(&host_context);
  in_kernel = false;
  if (faulted) return BlockOutcome::kFaulted;
  if (returned_count < thread_count) return BlockOutcome::kStalled;
  ++grid_barrier.finished_blocks;
  return BlockOutcome::kFinished;
}

[[noreturn, gnu::format(printf, 3, 0)]] void Abandon(Caller caller, hipError_t error,
                                                     const char* format, va_list arguments) {
  // What follows may call inline functions whose instrumented copy the linker chose.
  in_kernel = false;
  char cause[3072];
  std::vsnprintf(cause, sizeof(cause), format, arguments);
  char thread[64] = "";
  if (current_thread != nullptr) {
    std::snprintf(thread, sizeof(thread), ", thread (%u,%u,%u)", thread_index.x, thread_index.y,
                  thread_index.z);
  }
  const bool renamed = kernel->name_is_variable && SiteOf(caller) != nullptr;
  char message[4096];
  std::snprintf(message, sizeof(message), "kernel %.512s, block (%u,%u,%u)%s: %s",
                renamed ? FunctionOf(caller).c_str() : kernel->name, block_index.x, block_index.y,
                block_index.z, thread, cause);
  SetPendingFault(error, message);
  faulted = true;
  Context abandoned;
  SwitchContext(&abandoned, host_context);
  __builtin_unreachable();
}

}  // namespace

uint3 IndexOfThread(int rank) { return threads[rank].index; }

uint64_t ExistingLanes(int wave_index) {
  const int count = std::min(wave_size, thread_count - wave_index * wave_size);
  return ~uint64_t{0} >> (kMaxWaveSize - count);
}

void StartThreads(const KernelCall& call) {
  kernel = &call;
  block_size = call.block;
  grid_size = call.grid;
  device = &CurrentDevice();
  wave_size = device->target.wave_size;
  thread_count = 0;
  for (unsigned z = 0; z < call.block.z; ++z) {
    for (unsigned y = 0; y < call.block.y; ++y) {
      for (unsigned x = 0; x < call.block.x; ++x) {
        const int rank = thread_count++;
        threads[rank] = {nullptr, {x, y, z}, rank, rank % wave_size, rank / wave_size};
      }
    }
  }
  NewFibers();
  StalledWaves().clear();
  turns_left = 0;
  faulted = false;
  ready_count = 0;
  random_state = 0;
  wave = {};
  barrier = {};
  grid_barrier = {};
}

BlockOutcome RunBlock(uint3 index) {
  block_index = index;
  returned_count = 0;
  returned_lanes = {};
  DropAsyncCopies();
  NoteBarrier();
  block_clock.begin = block_clock.grid_phase = now;
  MakeAllReady();
  return RunReadyThreads();
}

BlockOutcome ResumeBlock() {
  turns_left = StalledWaves().size();
  ResumeWave();
  return RunReadyThreads();
}

void SetThreadsAside(Snapshot& snapshot) {
  for (int rank = 0; rank < thread_count; ++rank) {
    snapshot.KeepBytes(UsedStack(rank, threads[rank].context));
  }
  snapshot.KeepBytes({AddressOf(threads), thread_count * sizeof(Thread)});
  snapshot.Take(block_index);
  snapshot.Take(returned_count);
  snapshot.Take(returned_lanes);
  snapshot.Take(barrier);
  snapshot.Take(block_clock);
  snapshot.Take(StalledWaves());
  SetLaneClocksAside(snapshot);
  SetAsyncCopiesAside(snapshot);
  NewFibers();
}

void Yield() {
  last_release_or_yield = now++;
  wave.spinning[wave.spinning_count++] = current_thread;
  Suspend();
}

void CheckLaunchBounds(uint64_t max_threads) {
  if (!in_kernel || std::cmp_less_equal(thread_count, max_threads)) return;
  current_thread = nullptr;
  Fault(hipErrorLaunchFailure,
        "it is launched with %d threads a block, and its __launch_bounds__ allow %d", thread_count,
        static_cast<int>(max_threads));
}

void JoinWave(WaveOperation operation, Caller caller) {
  if (wave.waiting_count > 0 && operation != wave.operation) {
    Fault(hipErrorLaunchFailure, "divergent wave: its lanes are at different wave operations");
  }
  wave.operation = operation;
  current_thread->previous_call = std::exchange(current_thread->call, caller);
  wave.mask |= uint64_t{1} << current_thread->lane;
  wave.waiting[wave.waiting_count++] = current_thread;
  Suspend();
}

void JoinLanes(const LaneCall& call) {
  current_thread->previous_call = std::exchange(current_thread->call, call.caller);
  if (call.lanes.kind == Lanes::kActive || (ExistingLanes(current_thread->wave) & ~call.lanes.mask))
    last_masked_call = now++;
  wave.groups.Add(call);
  Suspend();
}

BarrierVotes Barrier(bool vote, const char* file, int line) {
  ++barrier.waiting_count;
  if (barrier.file == nullptr) {
    barrier.file = file;
    barrier.line = line;
  } else if (file != nullptr && (line != barrier.line ||
                                 (file != barrier.file && std::strcmp(file, barrier.file) != 0))) {
    Fault(hipErrorLaunchFailure, "divergent barrier: this thread is at %s:%d, and others at %s:%d",
          file, line, barrier.file, barrier.line);
  }
  barrier.yes_count += vote;
  Suspend();
  return {barrier.last_yes_count, thread_count};
}

// As on a GPU, one thread of each block spins between two of the block's barriers.
void GridBarrier(const char* file, int line) {
  if (!kernel->cooperative) {
    Fault(hipErrorLaunchFailure,
          "the grid's sync at %s:%d needs a launch by hipLaunchCooperativeKernel", file, line);
  }
  Barrier(false, file, line);
  if (current_thread->rank == 0) {
    const uint64_t round = grid_barrier.rounds;
    if (++grid_barrier.waiting_blocks == uint64_t{grid_size.x} * grid_size.y * grid_size.z) {
      grid_barrier.waiting_blocks = 0;
      ++grid_barrier.rounds;
      NoteGridBarrier();
    }
    while (grid_barrier.rounds == round) {
      if (grid_barrier.finished_blocks > 0) {
        Fault(hipErrorLaunchFailure,
              "divergent barrier: this block waits for the grid at %s:%d, and another has returned",
              file, line);
      }
      Yield();
    }
    block_clock.grid_phase = now;
  }
  Barrier(false, file, line);
}

bool IsCooperativeLaunch() { return kernel->cooperative; }

int Lane() { return current_thread->lane; }

void RequireIsa(MatrixIsa isa, const char* instruction) {
  if (isa != device->target.matrix_isa) {
    Fault(hipErrorLaunchFailure, "illegal instruction: %s has no %s", device->name, instruction);
  }
}

void Fault(hipError_t error, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Abandon(nullptr, error, format, arguments);
}

void FaultAt(Caller caller, hipError_t error, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Abandon(caller, error, format, arguments);
}

}  // namespace kernelgate::emu::internal
