// Whether an earlier access to global memory is ordered before the running thread's: by a barrier,
// by release and acquire between blocks, or by the order of launches.
//
// A release is a fence and then an atomic or volatile write. An acquire is an atomic or volatile
// read of what that wrote. It needs no fence of its own, as CUDA's own samples have none there.

#ifndef KERNELGATE_RUNTIME_EMU_HAPPENS_BEFORE_H_
#define KERNELGATE_RUNTIME_EMU_HAPPENS_BEFORE_H_

#include <cstdint>
#include <optional>

#include "kernelgate/runtime/analysis/releases.h"
#include "kernelgate/runtime/emu/clock.h"

namespace kernelgate::emu::internal {

void BeginLaunchOrder();
// Call it when the host has waited for everything.
void ForgetLaunchOrder();
// Call it when a block starts, and when it goes on after others have run.
void BeginTurn(uint3 block);

bool HappensBefore(const Stamp& earlier, const Stamp& later);
// Empty for an access of an earlier launch.
std::optional<uint3> BlockOf(const Stamp& stamp);
bool IsOfRunningBlock(const Stamp& stamp);
// Whether its block has had a fence that publishes the access to other blocks.
bool IsFenced(const Stamp& stamp);
// Whether its block has had a device-wide fence before it.
bool FollowsAFence(const Stamp& stamp);

using analysis::Releases;
// Those that a flag's present value stands for.
Releases ReleasedAt(uintptr_t address);
Releases Union(Releases a, Releases b);
void Acquire(Releases node, const Stamp& stamp);
void Release(uintptr_t address, const Stamp& stamp);
// Passes what each of these lanes has acquired on to the others.
void ShareAcquired(int wave, uint64_t lanes);

// By thread, the time of its last device-wide fence, if it has made no plain write since.
inline uint64_t unused_fences[kMaxBlockThreads];

}  // namespace kernelgate::emu::internal

#endif  // KERNELGATE_RUNTIME_EMU_HAPPENS_BEFORE_H_
