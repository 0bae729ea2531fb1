// The scheduler's side of cp.async.

#ifndef KERNELGATE_RUNTIME_EMU_ASYNC_COPY_H_
#define KERNELGATE_RUNTIME_EMU_ASYNC_COPY_H_

#include "kernelgate/runtime/emu/snapshot.h"

namespace kernelgate::emu::internal {

// Forgets the copies that the last block never waited for.
void DropAsyncCopies();
void SetAsyncCopiesAside(Snapshot& snapshot);

}  // namespace kernelgate::emu::internal

#endif  // KERNELGATE_RUNTIME_EMU_ASYNC_COPY_H_
