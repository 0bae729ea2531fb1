#include "kernelgate/runtime/emu/unwritten.h"

#include <algorithm>

#include "kernelgate/runtime/emu/allocations.h"
#include "kernelgate/runtime/emu/block.h"
#include "kernelgate/runtime/emu/call_watch.h"
#include "kernelgate/runtime/emu/machine.h"

namespace kernelgate::emu::internal {
namespace {

// To mark more than this would use the memory that a lazy fill saves.
constexpr size_t kMaxMarkedBytes = 64 << 20;

// A function of the C library, such as sincosf, writes with no hook. What it wrote is no poison.
bool IsPoison(char byte) {
  return static_cast<uint8_t>(byte) == kPoison || static_cast<uint8_t>(byte) == call_watch->garbage;
}

// A garbage of 1 stands for the integer 1 in a scalar of any width, as in a flag that is set.
char GarbageAt(size_t offset, size_t bytes) {
  const bool is_upper_byte = call_watch->garbage == 1 && bytes <= sizeof(uint64_t) && offset > 0;
  return static_cast<char>(is_upper_byte ? 0 : call_watch->garbage);
}

}  // namespace

void WrittenBytes::Clear() {
  all_written_ = false;
  states_ = nullptr;
}

void WrittenBytes::MarkAll() {
  all_written_ = true;
  states_ = nullptr;
}

void WrittenBytes::Mark(size_t offset, size_t bytes) {
  if (bytes == bytes_ || bytes > kMaxMarkedBytes) return MarkAll();
  if (ByteState* states = States()) std::fill_n(states + offset, bytes, ByteState::kWritten);
}

ByteState* WrittenBytes::States() {
  if (!all_written_ && states_ == nullptr) {
    // A large block from calloc costs memory only where it is written.
    states_.reset(static_cast<ByteState*>(std::calloc(bytes_, 1)));
    all_written_ = states_ == nullptr;
  }
  return states_.get();
}

void ReadUnwrittenShared(Span span, Caller caller) {
  if (call_watch == nullptr) return;
  const OutsideKernel outside;
  if (!std::all_of(span.data(), span.data() + span.bytes, IsPoison)) return;
  for (size_t i = 0; i < span.bytes; ++i) span.data()[i] = GarbageAt(i, span.bytes);
  NoteFinding(call_watch->unwritten_reads, caller,
              [] { return "is of shared memory that the block has not written"; });
}

void ReadUnwrittenGlobal(Span span, ByteState* states, Caller caller) {
  if (call_watch == nullptr) return;
  const OutsideKernel outside;
  char* const bytes = span.data();
  for (size_t i = 0; i < span.bytes; ++i) {
    if (states[i] != ByteState::kFresh || IsPoison(bytes[i])) continue;
    std::fill_n(states, span.bytes, ByteState::kWritten);
    return;
  }
  for (size_t i = 0; i < span.bytes; ++i) {
    if (states[i] == ByteState::kWritten) continue;
    states[i] = ByteState::kGarbage;
    bytes[i] = GarbageAt(i, span.bytes);
  }
  NoteFinding(call_watch->unwritten_reads, caller, [&] {
    return "is of a part of " + NameOfMemory(span.begin) + " that nothing wrote";
  });
}

}  // namespace kernelgate::emu::internal
