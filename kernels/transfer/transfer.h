// Moves bytes between the host, or a file, and the device. There is no kernel: transfer.hip calls
// hipMemcpyAsync, and double-buffers a file through host memory.
#ifndef KERNELGATE_KERNELS_TRANSFER_TRANSFER_H_
#define KERNELGATE_KERNELS_TRANSFER_TRANSFER_H_

#include <cstdint>

#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels {

// Copies in either direction. Unless the host memory is pinned, the call may wait for the stream.
LaunchStatus Transfer(void* to, const void* from, int64_t bytes, Stream stream);

struct FileArgs {
  int descriptor = -1;
  // This many bytes are read from the start of the file.
  int64_t bytes = 0;
  void* to = nullptr;
  // The file passes through this host buffer, of 2 bytes or more. If it is pinned, one half is
  // filled while the other is sent.
  void* staging = nullptr;
  int64_t staging_bytes = 0;
};

// Returns when the bytes are on the device.
LaunchStatus LoadFile(const FileArgs& args, Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_TRANSFER_TRANSFER_H_
