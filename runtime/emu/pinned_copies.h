// A copy to or from pinned memory is under way until the host waits for it. In a watched call, the
// host therefore still sees the old bytes of its target, and must leave its source alone.

#ifndef KERNELGATE_RUNTIME_EMU_PINNED_COPIES_H_
#define KERNELGATE_RUNTIME_EMU_PINNED_COPIES_H_

#include <cstdint>
#include <functional>

#include "kernelgate/runtime/emu/streams.h"

namespace kernelgate::emu::internal {

// Call it before the copy, which has begun, moves its bytes.
void NotePinnedCopy(const Work& copy);

// Later work on the device sees what the copies wrote, and may itself change a source.
void ShowDeviceView();
void ShowHostView();

// Forgets the copies that began at times for which `is_pending` is false.
void RetirePinnedCopies(const std::function<bool(uint64_t)>& is_pending);

}  // namespace kernelgate::emu::internal

#endif  // KERNELGATE_RUNTIME_EMU_PINNED_COPIES_H_
