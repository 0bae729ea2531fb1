#include <hip/hip_runtime.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>

#include "kernelgate/kernels/sizes.h"
#include "kernelgate/kernels/transfer/transfer.h"

namespace kernelgate::kernels {
namespace {

LaunchStatus Read(int descriptor, char* to, int64_t offset, int64_t bytes) {
  for (int64_t done = 0; done < bytes;) {
    const ssize_t got = pread(descriptor, to + done, bytes - done, offset + done);
    if (got == 0) return LaunchStatus::InvalidArgument("transfer: the file ends too soon");
    if (got > 0) done += got;
    if (got < 0 && errno != EINTR)
      return {LaunchStatus::kRuntimeError, "transfer: the file cannot be read"};
  }
  return LaunchStatus::Ok();
}

// A failure of a call is also kept as the runtime's last error.
LaunchStatus Wait(Stream stream) {
  static_cast<void>(hipStreamSynchronize(stream));
  return LastLaunchStatus();
}

}  // namespace

LaunchStatus Transfer(void* to, const void* from, int64_t bytes, Stream stream) {
  if (bytes < 0 || bytes > kMaxElements) {
    return LaunchStatus::InvalidArgument("transfer: bytes must be from 0 to 2^48");
  }
  if (bytes == 0) return LaunchStatus::Ok();
  if (!AreElementPointers({to, from}, 1)) {
    return LaunchStatus::InvalidArgument("transfer: a pointer is null");
  }
  static_cast<void>(hipMemcpyAsync(to, from, bytes, hipMemcpyDefault, stream));
  return LastLaunchStatus();
}

LaunchStatus LoadFile(const FileArgs& args, Stream stream) {
  if (args.bytes < 0) return LaunchStatus::InvalidArgument("transfer: bytes must not be negative");
  if (args.bytes == 0) return LaunchStatus::Ok();
  if (!AreElementPointers({args.to, args.staging}, 1) || args.staging_bytes < 2) {
    return LaunchStatus::InvalidArgument("transfer: a pointer is null, or staging has no room");
  }
  const int64_t piece = args.staging_bytes >= args.bytes ? args.bytes : args.staging_bytes / 2;
  // Earlier work may still be using the staging memory.
  LaunchStatus status = Wait(stream);
  for (int64_t offset = 0; status.ok() && offset < args.bytes; offset += piece) {
    char* half = static_cast<char*>(args.staging) + offset / piece % 2 * piece;
    const int64_t bytes = std::min(piece, args.bytes - offset);
    status = Read(args.descriptor, half, offset, bytes);
    // The next read refills the other half of the buffer, so that half's upload must have finished.
    if (status.ok()) status = Wait(stream);
    if (status.ok()) status = Transfer(static_cast<char*>(args.to) + offset, half, bytes, stream);
  }
  const LaunchStatus finished = Wait(stream);
  return status.ok() ? finished : status;
}

}  // namespace kernelgate::kernels
