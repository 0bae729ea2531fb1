// An atomic or volatile write may race with a read, and that is how flags work. But unless a fence
// orders the two, the read may still return the old value. In a watched call it does so, once: a
// kernel that polls reads again, and one that lacks a fence computes a wrong result.

#ifndef KERNELGATE_RUNTIME_EMU_STALE_READS_H_
#define KERNELGATE_RUNTIME_EMU_STALE_READS_H_

#include "kernelgate/runtime/analysis/releases.h"
#include "kernelgate/runtime/emu/clock.h"

namespace kernelgate::emu::internal {

// What some bytes hold now, and what a read of them acquires.
struct Value {
  Span span;
  char bytes[16] = {};
  analysis::Releases releases;

  explicit Value(Span from);
  void Store() const;
};
// Puts it in memory for the read that is about to be made.
void Serve(const Value& old);

void ForgetOldValues();
// Call it before an atomic or volatile write is made.
void KeepOldValue(Span span, const Stamp& write, Semantics semantics);

// `write` is the last at `address`. Returns whether the old value is now there for `read`.
bool ServeOldValue(uintptr_t address, const Stamp& write, const Stamp& read);

// Puts the present values back. Call it once the read has been made, and before another access.
inline bool serves_old_values = false;
void RestorePresentValues();

}  // namespace kernelgate::emu::internal

#endif  // KERNELGATE_RUNTIME_EMU_STALE_READS_H_
