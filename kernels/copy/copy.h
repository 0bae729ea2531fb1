// A plain copy: the yardstick for kernels that are bound by memory.

#ifndef KERNELGATE_KERNELS_COPY_COPY_H_
#define KERNELGATE_KERNELS_COPY_COPY_H_

#include <cstdint>

#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels {

// The two ranges must not overlap. Fastest when both start on a multiple of 16 bytes.
LaunchStatus Copy(void* to, const void* from, int64_t bytes, Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_COPY_COPY_H_
