// The emulator's side of runtime/call_watch.h.

#ifndef KERNELGATE_RUNTIME_EMU_CALL_WATCH_H_
#define KERNELGATE_RUNTIME_EMU_CALL_WATCH_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "kernelgate/runtime/call_watch.h"
#include "kernelgate/runtime/emu/site.h"

namespace kernelgate::emu::internal {

// Null outside a watched call.
inline runtime::CallWatch* call_watch = nullptr;

// Adds "the read in KERNEL at LINE" and what `describe` returns, once for each of a few places.
// With no caller, the read is a copy's.
void NoteFinding(std::vector<std::string>& findings, Caller caller,
                 const std::function<std::string()>& describe);

// The work that has begun uses the memory at `address`. If that is one of the op's tensors, the
// work must come after whatever the op's caller has queued.
void CheckFork(uintptr_t address, Caller caller);

}  // namespace kernelgate::emu::internal

#endif  // KERNELGATE_RUNTIME_EMU_CALL_WATCH_H_
