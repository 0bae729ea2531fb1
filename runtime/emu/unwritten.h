// Tracks which bytes have been written. In a watched call, a read of another byte is noted and gets
// the watch's garbage, so that the test can tell whether the result depends on it.

#ifndef KERNELGATE_RUNTIME_EMU_UNWRITTEN_H_
#define KERNELGATE_RUNTIME_EMU_UNWRITTEN_H_

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "kernelgate/runtime/emu/memory.h"
#include "kernelgate/runtime/emu/site.h"

namespace kernelgate::emu::internal {

enum class ByteState : uint8_t { kFresh, kWritten, kGarbage };

// The states of an allocation's bytes, which take no memory while all are alike.
class WrittenBytes {
 public:
  explicit WrittenBytes(size_t bytes) : bytes_(bytes) {}

  void Clear();
  void MarkAll();
  void Mark(size_t offset, size_t bytes);
  // Null if all have been written.
  ByteState* States();

 private:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };

  size_t bytes_;
  bool all_written_ = false;
  std::unique_ptr<ByteState[], Free> states_;
};

void ReadUnwrittenShared(Span span, Caller caller);
// `states` are those of `span`. With no caller, the read is a copy's.
void ReadUnwrittenGlobal(Span span, ByteState* states, Caller caller);

// Call it before the access is made.
template <Access kAccess>
[[gnu::always_inline]] inline void TrackWritten(Span span, ByteState* states, Caller caller) {
  if (kAccess != Access::kWrite) {
    bool written = true;
    for (size_t i = 0; i < span.bytes; ++i) written &= states[i] == ByteState::kWritten;
    if (!written) ReadUnwrittenGlobal(span, states, caller);
  }
  if (kAccess != Access::kRead) {
    std::memset(states, static_cast<int>(ByteState::kWritten), span.bytes);
  }
}

}  // namespace kernelgate::emu::internal

#endif  // KERNELGATE_RUNTIME_EMU_UNWRITTEN_H_
