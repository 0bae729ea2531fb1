#include "kernelgate/runtime/emu/async_copy.h"

#include <cstring>
#include <vector>

#include "kernelgate/runtime/emu/access.h"
#include "kernelgate/runtime/emu/block.h"
#include "kernelgate/runtime/emu/intrinsics.h"

namespace kernelgate::emu {
namespace {

using internal::Access;
using internal::Space;

constexpr int kCopyBytes = 16;

struct Copy {
  void* to;
  int group;
  internal::Caller caller;
  char data[kCopyBytes];
};

struct Queue {
  std::vector<Copy> copies;
  int committed_groups = 0;
};

Queue queues[kMaxBlockThreads];
bool queues_used = false;

Queue& ThreadQueue() {
  internal::RequireIsa(MatrixIsa::kMmaSync, "cp.async");
  queues_used = true;
  return queues[internal::current_thread->rank];
}

}  // namespace

void CpAsync16(void* shared, const void* global, int source_bytes) {
  Queue& queue = ThreadQueue();
  if (source_bytes < 0 || source_bytes > kCopyBytes) {
    internal::Fault(hipErrorLaunchFailure, "cp.async reads 0 to 16 bytes, not %d", source_bytes);
  }
  const internal::Caller caller = KERNELGATE_EMU_RETURN_ADDRESS;
  Copy copy = {shared, queue.committed_groups, caller, {}};
  internal::TouchOperand<Access::kWrite>("cp.async", shared, kCopyBytes, Space::kShared, caller);
  if (source_bytes > 0) {
    internal::TouchOperand<Access::kRead>("cp.async", global, source_bytes, Space::kGlobal, caller);
    std::memcpy(copy.data, global, source_bytes);
  } else if (internal::counts_requests) {
    internal::RecordVisit(caller, Space::kGlobal, Access::kRead, internal::Form::kWhole, 0, 0);
  }
  // Hardware may write at any time from now, so the old contents are as unreliable as the new.
  // If they are the same, as when two threads make one copy, nothing can go wrong.
  if (std::memcmp(shared, copy.data, kCopyBytes) != 0) std::memset(shared, kPoison, kCopyBytes);
  queue.copies.push_back(copy);
}

void CpAsyncCommit() { ++ThreadQueue().committed_groups; }

void CpAsyncWait(int pending_groups) {
  Queue& queue = ThreadQueue();
  auto copy = queue.copies.begin();
  for (; copy != queue.copies.end() && copy->group < queue.committed_groups - pending_groups;
       ++copy) {
    // The write lasts until now, so other threads need a barrier after the wait.
    const uintptr_t to = internal::AddressOf(copy->to);
    internal::WatchShared<Access::kWrite>(
        internal::RegionOf(to, kCopyBytes, Access::kWrite, copy->caller), to, kCopyBytes,
        copy->caller);
    std::memcpy(copy->to, copy->data, kCopyBytes);
  }
  queue.copies.erase(queue.copies.begin(), copy);
}

void internal::SetAsyncCopiesAside(Snapshot& snapshot) {
  if (!queues_used) return;
  snapshot.Take(queues_used);
  for (Queue& queue : queues) {
    if (!queue.copies.empty() || queue.committed_groups > 0) snapshot.Take(queue);
  }
}

void internal::DropAsyncCopies() {
  if (!queues_used) return;
  queues_used = false;
  for (Queue& queue : queues) {
    queue.copies.clear();
    queue.committed_groups = 0;
  }
}

}  // namespace kernelgate::emu
