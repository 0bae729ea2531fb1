#include "kernelgate/kernels/transfer/transfer.h"

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include "kernelgate/runtime/device.h"
#include "kernelgate/testing/op.h"

namespace kernelgate {
namespace {

constexpr int64_t kMaxStagingBytes = 4 << 20;

// A host copy's speed depends on how its buffer is aligned.
struct alignas(4096) Page {
  char bytes[4096];
};

size_t PagesFor(int64_t bytes) { return bytes / sizeof(Page) + 1; }

// Holds a case's host resources, which last as long as its launch function.
struct Host {
  std::vector<Page> pageable;
  // The file has no name, so it disappears however the process ends.
  std::shared_ptr<std::FILE> file;
  runtime::Memory staging;

  LaunchStatus Hold(const Tensor& x, int64_t bytes, Stream stream) {
    pageable.resize(PagesFor(bytes));
    const bool copied = runtime::CopyToHost(pageable.data(), x.device(), bytes, stream).ok();
    return copied ? LaunchStatus::Ok() : Failure("x cannot be copied to the host");
  }

  LaunchStatus WriteFile(int64_t bytes) {
    std::FILE* opened = std::tmpfile();
    if (opened == nullptr) return Failure("no temporary file can be made");
    file.reset(opened, [](std::FILE* done) { std::fclose(done); });
    const bool written = bytes == 0 || std::fwrite(pageable.data(), bytes, 1, opened) == 1;
    return written && std::fflush(opened) == 0 ? LaunchStatus::Ok()
                                               : Failure("the temporary file cannot be written");
  }

  static LaunchStatus Failure(const char* why) { return {LaunchStatus::kRuntimeError, why}; }
};

// The file was just written, so it comes from the page cache.
void LaunchFromFile(Problem& q, const Tensor& x, const Tensor& y, bool lazy) {
  const int64_t bytes = x.shape()[0];
  const int64_t staging_bytes =
      std::max<int64_t>(lazy ? std::min(bytes / 2, kMaxStagingBytes) : bytes, 2);
  const auto host = std::make_shared<Host>();
  q.Setup([=](Stream stream) {
    LaunchStatus status = host->Hold(x, bytes, stream);
    if (status.ok()) status = host->WriteFile(bytes);
    // The buffer is cleared, or else a launch that read nothing would find the right bytes there.
    host->pageable.assign(lazy ? 0 : PagesFor(staging_bytes), {});
    if (!lazy || !status.ok()) return status;
    const auto pinned = runtime::AllocateMapped(staging_bytes);
    if (!pinned.ok()) return Host::Failure("no pinned memory can be had");
    host->staging = pinned->host;
    return status;
  });
  q.Launch([=](Stream stream) {
    void* staging = lazy ? host->staging.get() : host->pageable.data();
    return kernels::LoadFile({fileno(host->file.get()), bytes, y.device(), staging, staging_bytes},
                             stream);
  });
}

void DefineTransfer(const Params& p, Problem& q) {
  const std::string& route = p.Choice("route");
  const int64_t bytes = p["n"];
  const Tensor x = q.In("x", kU8, {bytes}, {.on_host = route == "from_pinned"});
  const Tensor y = q.Out("y", kU8, {bytes}, {.on_host = route == "to_host"});
  q.Expect(y, [=](const Index& i) { return x(i); });
  q.Bytes(static_cast<double>(bytes));
  if (route.starts_with("from_file")) return LaunchFromFile(q, x, y, route == "from_file_lazy");
  const bool pageable = route == "from_pageable";
  const auto host = std::make_shared<Host>();
  if (pageable) q.Setup([=](Stream stream) { return host->Hold(x, bytes, stream); });
  q.Launch([=](Stream stream) {
    const void* from = pageable ? host->pageable.data() : x.device();
    return kernels::Transfer(y.device(), from, bytes, stream);
  });
}

KERNELGATE_OP(transfer) {
  op.Doc(
      "Moves bytes between the device and the host or a file. The host's side of to_host is "
      "pinned. A lazy load streams through pinned memory, and an eager one first reads the file.");
  op.Choice("route",
            {"to_host", "from_pinned", "from_pageable", "from_file_lazy", "from_file_eager"});
  op.Size("n", "bytes");

  op.Test("n=0,1,7001").GpuTest("n=9000001");
  // The sizes are those of 32 x 512 x 2048 values in f16, and in 4 bits with an f16 scale for each
  // 32.
  op.Suite("burn", "n=67108864").Suite("burn", "n=18874368 route=from_file_lazy,from_file_eager");
  op.Counted("n=65536 route=to_host,from_pinned,from_file_lazy");
  op.Define(DefineTransfer);
}

}  // namespace
}  // namespace kernelgate
