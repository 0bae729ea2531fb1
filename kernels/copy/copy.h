// Copies bytes on the device. This is the yardstick for kernels that are bound by memory.
//
// In copy.hip, a block copies 16 KiB, and each thread loads two vectors before it stores either.
// Misaligned ranges are copied byte by byte.

#ifndef KERNELGATE_KERNELS_COPY_COPY_H_
#define KERNELGATE_KERNELS_COPY_COPY_H_

#include <cstdint>

#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels {

// The two ranges must not overlap. The copy is fastest when both are aligned to 16 bytes.
LaunchStatus Copy(void* to, const void* from, int64_t bytes, Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_COPY_COPY_H_
