// Checks a launch against the device's limits, and runs its blocks one after another.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <numeric>
#include <utility>
#include <vector>

#include "hip/emu/kernel_call.h"
#include "hip/hip_runtime_api.h"
#include "kernelgate/runtime/emu/access.h"
#include "kernelgate/runtime/emu/async_copy.h"
#include "kernelgate/runtime/emu/block.h"
#include "kernelgate/runtime/emu/call_watch.h"
#include "kernelgate/runtime/emu/fiber.h"
#include "kernelgate/runtime/emu/shared_memory.h"
#include "kernelgate/runtime/emu/signals.h"
#include "kernelgate/runtime/emu/state.h"
#include "kernelgate/runtime/emu/streams.h"

namespace kernelgate::emu::internal {
namespace {

// The dynamic shared memory that hipFuncSetAttribute has allowed kernels on the current device.
std::map<const void*, size_t>& AllowedSharedBytes() {
  static auto& allowed = *new std::map<const DeviceModel*, std::map<const void*, size_t>>;
  return allowed[&CurrentDevice()];
}

bool IsAmd() { return CurrentDevice().target.matrix_isa != MatrixIsa::kMmaSync; }

struct SharedLimits {
  size_t max_dynamic_bytes;
  // NVIDIA sets aside all that was asked for, whatever a launch takes of it.
  size_t reserved_dynamic_bytes;
  size_t max_bytes;
};

SharedLimits SharedLimitsOf(const KernelCall& call) {
  const auto on_request = static_cast<size_t>(CurrentDevice().target.max_shared_bytes);
  const auto by_default = static_cast<size_t>(CurrentDevice().default_shared_bytes);
  const std::map<const void*, size_t>& allowed = AllowedSharedBytes();
  if (const auto own = allowed.find(call.address); !IsAmd() && own != allowed.end()) {
    return {own->second, call.shared_bytes > by_default ? own->second : call.shared_bytes,
            on_request};
  }
  // A kernel whose address is not known may be any of those that have asked.
  const auto suffices = [&](const auto& each) { return each.second >= call.shared_bytes; };
  const bool may_have_asked = call.address == nullptr && std::ranges::any_of(allowed, suffices);
  const size_t limit = may_have_asked ? on_request : by_default;
  return {limit, call.shared_bytes, limit};
}

uint64_t Volume(dim3 size) { return uint64_t{size.x} * size.y * size.z; }

bool Fits(dim3 size, const int (&limit)[3]) {
  return size.x > 0 && size.y > 0 && size.z > 0 && std::cmp_less_equal(size.x, limit[0]) &&
         std::cmp_less_equal(size.y, limit[1]) && std::cmp_less_equal(size.z, limit[2]);
}

hipError_t CheckLimits(const KernelCall& call) {
  if (!Fits(call.grid, kMaxGridSize) || !Fits(call.block, kMaxBlockSize) ||
      Volume(call.block) > kMaxBlockThreads) {
    return hipErrorInvalidConfiguration;
  }
  // AMD's dispatch packet holds a grid's size in threads, in 32 bits.
  if (IsAmd() && uint64_t{call.grid.x} * call.block.x > UINT32_MAX) {
    return hipErrorInvalidConfiguration;
  }
  if (call.shared_bytes > SharedLimitsOf(call).max_dynamic_bytes)
    return hipErrorLaunchOutOfResources;
  return ReserveStacks(static_cast<int>(Volume(call.block))) ? hipSuccess : hipErrorOutOfMemory;
}

// Adding this over and over, modulo `blocks`, visits each block once.
uint64_t BlockStride(uint64_t blocks) {
  if (order == Schedule::kForward) return 1;
  if (order == Schedule::kReverse) return blocks - 1;
  uint64_t stride = blocks / 8 * 5 + 2;
  while (std::gcd(stride, blocks) != 1) ++stride;
  return stride;
}

// A GPU starts blocks in forward order while they fit, so a grid whose blocks all wait for each
// other hangs if it is larger. The MI300X holds the most: 304 compute units of 32 waves each.
size_t MaxResidentBlocks(dim3 block) {
  if (order != Schedule::kForward) return SIZE_MAX;
  return 304 * (32 / ((Volume(block) + 63) / 64));
}

// A block that spins is set aside until no other can start. The latest goes on first, which suits a
// chain in which each waits for the next.
void RunBlocks(dim3 grid, size_t max_resident_blocks) {
  const uint64_t blocks = Volume(grid);
  const uint64_t stride = BlockStride(blocks);
  uint64_t block = order == Schedule::kForward ? 0 : stride % blocks;
  std::deque<Snapshot> stalled;
  for (uint64_t started = 0; started < blocks || !stalled.empty();) {
    const bool is_new = started < blocks && stalled.size() < max_resident_blocks;
    BlockOutcome outcome;
    if (is_new) {
      // On a GPU, a block often finds what the one before it left, such as a flag that is set.
      if (order != Schedule::kReverse) PoisonSharedMemory();
      outcome =
          RunBlock(make_uint3(block % grid.x, block / grid.x % grid.y, block / grid.x / grid.y));
      ++started;
      block = (block + stride) % blocks;
    } else {
      ClearSharedMemory();
      DropAsyncCopies();
      std::move(stalled.back()).Restore();
      stalled.pop_back();
      outcome = ResumeBlock();
    }
    while (outcome == BlockOutcome::kStalled && started == blocks && stalled.empty()) {
      outcome = ResumeBlock();
    }
    if (outcome == BlockOutcome::kFaulted) return;
    if (outcome == BlockOutcome::kFinished) continue;
    Snapshot& snapshot = is_new ? stalled.emplace_back() : stalled.emplace_front();
    KeepSharedMemory(snapshot);
    SetThreadsAside(snapshot);
  }
}

hipError_t Run(const KernelCall& call) {
  const std::lock_guard lock(device_mutex);
  if (const hipError_t error = CheckLimits(call)) return error;
  if (HasPendingFault()) return hipSuccess;
  if (!BeginWork(call.stream, {Work::Kind::kKernel, call.name})) return hipErrorInvalidValue;
  ++counts.launches;
  const CrashCatcher catcher;
  StartThreads(call);
  const SharedLimits limits = SharedLimitsOf(call);
  BeginSharedMemory(call.shared_bytes, limits.reserved_dynamic_bytes, limits.max_bytes);
  BeginAccesses(call);
  RunBlocks(call.grid, MaxResidentBlocks(call.block));
  EndAccesses();
  EndWork();
  return hipSuccess;
}

// A kernel's arguments are plain bytes, as they are on a GPU.
void PutOff(const KernelCall& call) {
  struct alignas(128) Line {
    char bytes[128];
  };
  std::vector<Line> arguments(call.closure_bytes / sizeof(Line) + 1);
  std::memcpy(arguments.data(), call.closure, call.closure_bytes);
  capture->calls.emplace_back(
      [later = call, arguments = std::move(arguments)](hipStream_t stream) mutable {
        later.closure = arguments.data();
        later.stream = stream;
        Launch(later);
      });
}

}  // namespace

void Launch(const KernelCall& call) {
  if (capture != nullptr) return PutOff(call);
  const hipError_t error = Record(Run(call));
  if (error != hipSuccess && call_watch != nullptr && call_watch->failed_launch.empty()) {
    call_watch->failed_launch =
        std::string("kernel ") + call.name + ": " + hipGetErrorString(error);
  }
}

}  // namespace kernelgate::emu::internal

hipError_t hipFuncSetAttribute(const void* kernel, hipFuncAttribute attribute, int value) {
  namespace emu = kernelgate::emu;
  if (attribute != hipFuncAttributeMaxDynamicSharedMemorySize) return hipSuccess;
  if (value < 0 || value > emu::CurrentDevice().target.max_shared_bytes) {
    return emu::internal::Record(hipErrorInvalidValue);
  }
  const std::lock_guard lock(emu::internal::device_mutex);
  emu::internal::AllowedSharedBytes()[kernel] = value;
  return hipSuccess;
}
