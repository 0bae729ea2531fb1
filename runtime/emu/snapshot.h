// The state of a block that waits for another. Blocks share their stacks and their shared memory,
// so a waiting one is copied out and later copied back to the same addresses.

#ifndef KERNELGATE_RUNTIME_EMU_SNAPSHOT_H_
#define KERNELGATE_RUNTIME_EMU_SNAPSHOT_H_

#include <cstring>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "kernelgate/runtime/emu/memory.h"

namespace kernelgate::emu::internal {

class Snapshot {
 public:
  void KeepBytes(Span span) {
    spans_.push_back(span);
    bytes_.append(span.data(), span.bytes);
  }

  // Leaves a default value in its place.
  template <class T>
  void Take(T& object) {
    restorers_.emplace_back(
        [&object, kept = std::exchange(object, {})]() mutable { object = std::move(kept); });
  }

  void Restore() && {
    const char* from = bytes_.data();
    for (const Span span : spans_) {
      std::memcpy(span.data(), from, span.bytes);
      from += span.bytes;
    }
    for (const auto& restore : restorers_) restore();
  }

 private:
  std::vector<Span> spans_;
  std::string bytes_;
  std::vector<std::function<void()>> restorers_;
};

}  // namespace kernelgate::emu::internal

#endif  // KERNELGATE_RUNTIME_EMU_SNAPSHOT_H_
