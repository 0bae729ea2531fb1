// Lets the emulator tell what memory kernels used, and what was written out of its sight.

#ifndef KERNELGATE_RUNTIME_ACCESS_LOG_H_
#define KERNELGATE_RUNTIME_ACCESS_LOG_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace kernelgate::runtime {

struct AccessLog {
  bool Used(const void* pointer) const {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    auto next = used_memory.upper_bound(address);
    if (next == used_memory.begin()) return false;
    const auto [begin, bytes] = *--next;
    return address - begin < bytes;
  }

  // Whether watched memory differs from when this was last called. `launches` is the number so
  // far, with copies and memsets on the device. A change with no launch is the host's.
  bool NoteChanges(uint64_t launches) {
    size_t now = 0;
    for (const std::string_view bytes : watched)
      now = 31 * now + std::hash<std::string_view>()(bytes);
    const bool changed = std::exchange(last_hash, now) != now;
    const bool launched = std::exchange(last_launches, launches) != launches;
    host_wrote |= changed && !launched;
    return changed;
  }

  // The caller gives the memory that kernels may write.
  std::vector<std::string_view> watched;
  size_t last_hash = 0;
  std::optional<uint64_t> last_launches;
  bool host_wrote = false;

  uint64_t instrumented_launches = 0;
  // These changed watched memory unseen. A kernel that has nothing to do is in neither count.
  uint64_t uninstrumented_launches = 0;
  // Unlike WorkCounts, these two leave out copies and memsets.
  uint64_t bytes_read = 0;
  uint64_t bytes_written = 0;
  // The address and size of each allocation that a kernel used, as ConfineKernels narrowed it.
  std::map<uintptr_t, size_t> used_memory;
};

// The emulator adds to this log while it is set. A real GPU adds nothing.
inline AccessLog* access_log = nullptr;

}  // namespace kernelgate::runtime

#endif  // KERNELGATE_RUNTIME_ACCESS_LOG_H_
