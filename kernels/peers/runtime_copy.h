// This calls the GPU runtime's own copy, to compare kernels::Copy with.

#ifndef KERNELGATE_KERNELS_PEERS_RUNTIME_COPY_H_
#define KERNELGATE_KERNELS_PEERS_RUNTIME_COPY_H_

#include <cstdint>

#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels {

LaunchStatus RuntimeCopy(void* to, const void* from, int64_t bytes, Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_PEERS_RUNTIME_COPY_H_
