// Follows the device memory that ops allocate for themselves. A GPU back end reports to it from
// work_hooks.cc, and the emulator from its own hipMalloc. It is all in this header, so that the
// emulator needs no other library.

#ifndef KERNELGATE_RUNTIME_ALLOCATION_LOG_H_
#define KERNELGATE_RUNTIME_ALLOCATION_LOG_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>

namespace kernelgate::runtime {

class AllocationLog {
 public:
  // While one exists, what this thread allocates is the harness's own, and is left out.
  struct Pause {
    Pause() { paused_ = true; }
    ~Pause() { paused_ = false; }
  };

  // It is never destroyed, as static objects may free their memory late.
  static AllocationLog& Get() {
    static auto& log = *new AllocationLog;
    return log;
  }

  void NoteAllocation(const void* pointer, size_t bytes) {
    const std::lock_guard lock(mutex_);
    if (paused_ || !sizes_.emplace(pointer, bytes).second) return;
    live_ += static_cast<int64_t>(bytes);
    peak_ = std::max(peak_, live_);
  }

  void NoteFree(const void* pointer) {
    const std::lock_guard lock(mutex_);
    if (const auto entry = sizes_.extract(pointer)) live_ -= static_cast<int64_t>(entry.mapped());
  }

  int64_t LiveBytes() {
    const std::lock_guard lock(mutex_);
    return live_;
  }

  // The most that was live at once since the last call of this.
  int64_t TakePeakBytes() {
    const std::lock_guard lock(mutex_);
    const int64_t peak = peak_;
    peak_ = live_;
    return peak;
  }

 private:
  static inline thread_local bool paused_ = false;
  std::mutex mutex_;
  std::map<const void*, size_t> sizes_;
  int64_t live_ = 0;
  int64_t peak_ = 0;
};

}  // namespace kernelgate::runtime

#endif  // KERNELGATE_RUNTIME_ALLOCATION_LOG_H_
