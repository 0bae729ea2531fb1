// Keeps the history of each byte of shared memory, which shows races and reads of unwritten bytes.

#ifndef KERNELGATE_RUNTIME_EMU_SHARED_RACES_H_
#define KERNELGATE_RUNTIME_EMU_SHARED_RACES_H_

#include <cstddef>
#include <cstdint>

#include "kernelgate/runtime/emu/memory.h"
#include "kernelgate/runtime/emu/site.h"
#include "kernelgate/runtime/emu/snapshot.h"

namespace kernelgate::emu::internal {

// A block's shared bytes are numbered below this, and each variable begins at a multiple of 4.
inline constexpr size_t kSharedNumbers = 256 << 10;

// Call it before the access is made. `number` is that of the byte at `address`.
template <Access kAccess>
void CheckSharedAccess(uintptr_t address, size_t number, size_t bytes, Caller caller);

// These two take the first `bytes` numbers.
void KeepSharedHistories(size_t bytes, Snapshot& snapshot);
void ClearSharedHistories(size_t bytes);

}  // namespace kernelgate::emu::internal

#endif  // KERNELGATE_RUNTIME_EMU_SHARED_RACES_H_
