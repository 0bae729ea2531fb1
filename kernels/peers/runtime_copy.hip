#include <hip/hip_runtime.h>

#include "kernelgate/kernels/peers/runtime_copy.h"

namespace kernelgate::kernels {

LaunchStatus RuntimeCopy(void* to, const void* from, int64_t bytes, Stream stream) {
  // A failure is also kept as the runtime's last error.
  static_cast<void>(hipMemcpyAsync(to, from, bytes, hipMemcpyDeviceToDevice, stream));
  return LastLaunchStatus();
}

}  // namespace kernelgate::kernels
