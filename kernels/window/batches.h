// Launches a kernel over a batch of images, in several launches if it needs 2^31 threads or more.
#ifndef KERNELGATE_KERNELS_WINDOW_BATCHES_H_
#define KERNELGATE_KERNELS_WINDOW_BATCHES_H_

#include <algorithm>
#include <cstdint>

#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/divisor.h"
#include "kernelgate/runtime/kernel/grid.h"

namespace kernelgate::kernels::window {

inline constexpr int kThreads = 256;

// Describes the images of one launch, whose threads are few enough to index with a Divisor.
struct Batch {
  int64_t first_image;
  uint32_t threads;
};

KERNELGATE_DEVICE uint32_t GlobalThreadIndex() { return blockIdx.x * kThreads + threadIdx.x; }

inline LaunchStatus TooManyThreads() {
  return LaunchStatus::Unsupported("window: one image needs 2^31 threads or more");
}

template <class... Parameters>
LaunchStatus LaunchBatches(void (*kernel)(Batch, Parameters...), int64_t images,
                           int64_t threads_per_image, Stream stream,
                           const Parameters&... arguments) {
  const int64_t max_images = device::Divisor::kMax / threads_per_image;
  if (max_images == 0) return TooManyThreads();
  for (int64_t first = 0; first < images; first += max_images) {
    const int64_t threads = std::min(max_images, images - first) * threads_per_image;
    const LaunchStatus status =
        device::Launch(kernel, {CeilDiv(threads, kThreads), kThreads}, stream,
                       Batch{first, static_cast<uint32_t>(threads)}, arguments...);
    if (!status.ok()) return status;
  }
  return LaunchStatus::Ok();
}

}  // namespace kernelgate::kernels::window

#endif  // KERNELGATE_KERNELS_WINDOW_BATCHES_H_
