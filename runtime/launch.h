// Public. What a kernel's launcher needs. Plain C++, safe in device files and host files alike.

#ifndef KERNELGATE_RUNTIME_LAUNCH_H_
#define KERNELGATE_RUNTIME_LAUNCH_H_

#include <cstdint>

namespace kernelgate {

// A stream of any back end. It converts to hipStream_t, so code that only passes it on needs no
// HIP header and is not rebuilt when the back end changes.
struct Stream {
  void* handle = nullptr;

  template <class T>
  operator T*() const {  // NOLINT(google-explicit-constructor)
    return static_cast<T*>(handle);
  }
};

// Whether a launcher queued its work. Messages are string literals.
struct [[nodiscard]] LaunchStatus {
  enum Code { kOk, kInvalidArgument, kUnsupported, kRuntimeError };

  Code code = kOk;
  const char* message = "";

  static LaunchStatus Ok() { return {}; }
  static LaunchStatus InvalidArgument(const char* why) { return {kInvalidArgument, why}; }
  // The arguments make sense, but this device or kernel cannot take them.
  static LaunchStatus Unsupported(const char* why) { return {kUnsupported, why}; }
  bool ok() const { return code == kOk; }
};

// Reads and clears the runtime's last error. A launcher returns this after its launches.
LaunchStatus LastLaunchStatus();

enum class MatrixIsa { kNone, kMmaSync, kMfma, kWmma };

// What a launcher chooses its kernel by. One binary can hold code for several architectures, so
// none of this is known when the host code is compiled.
struct LaunchTarget {
  int wave_size = 0;
  int compute_units = 0;
  // The most that one block can have, after hipFuncSetAttribute where the back end needs it.
  int64_t max_shared_bytes = 0;
  MatrixIsa matrix_isa = MatrixIsa::kNone;
  // 90 for sm_90, 0x942 for gfx942. An emulated device gives that of the chip it imitates.
  int architecture = 0;
  // Blocks per thread-block cluster; 1 where there are no clusters.
  int max_cluster_size = 1;
};

// Of the current device. Cached, so it is cheap enough for every launch.
const LaunchTarget& CurrentLaunchTarget();

}  // namespace kernelgate

#endif  // KERNELGATE_RUNTIME_LAUNCH_H_
