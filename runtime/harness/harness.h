// The kernels that the test harness and the timer run around an op. All are queued on `stream`.

#ifndef KERNELGATE_RUNTIME_HARNESS_HARNESS_H_
#define KERNELGATE_RUNTIME_HARNESS_HARNESS_H_

#include <cstdint>

#include "kernelgate/runtime/dtype.h"
#include "kernelgate/runtime/harness/values.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::harness {

struct View {
  void* data = nullptr;
  DTypeInfo type = {};
  Layout layout;
};

LaunchStatus Fill(const View& view, const Generator& generator, Stream stream);

// Element i of the view gets element i of `packed`, which has the same type.
LaunchStatus Scatter(const View& view, void* packed, Stream stream);

// Replaces each of `count` element numbers with that element's bits.
LaunchStatus Gather(const View& view, uint64_t* numbers, int64_t count, Stream stream);

struct ScanResult {
  static constexpr uint64_t kNone = ~uint64_t{0};

  // Of the elements' bits and numbers.
  uint64_t hash = 0;
  // Elements in which some byte is not the poison.
  uint64_t written = 0;
  uint64_t first_written = kNone;
  // The first element that is poison, infinite or NaN.
  uint64_t first_suspect = kNone;
};

// Adds to *result, which must start out as ScanResult{}.
LaunchStatus Scan(const View& view, uint8_t poison, ScanResult* result, Stream stream);

// Adds to *count how many of the first `bytes` bytes outside [begin, end) are not the poison.
LaunchStatus CountWrittenOutside(const void* data, int64_t bytes, int64_t begin, int64_t end,
                                 uint8_t poison, uint64_t* count, Stream stream);

// Adds a hash of the memory to *sum, at the speed of a read. Both must be multiples of 16 bytes.
LaunchStatus Fingerprint(const void* data, int64_t bytes, uint64_t* sum, Stream stream);

// In memory that the host can write while the kernel runs.
struct HoldFlags {
  int released = 0;
  int expired = 0;
};

// Blocks the stream until the host sets `released`. It gives up after some tens of milliseconds
// and sets `expired`, or an op that synchronises would wait for ever.
LaunchStatus Hold(HoldFlags* flags, Stream stream);

}  // namespace kernelgate::harness

#endif  // KERNELGATE_RUNTIME_HARNESS_HARNESS_H_
