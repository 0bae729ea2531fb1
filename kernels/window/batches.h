// Launches a kernel with one thread for each item of each image.
#ifndef KERNELGATE_KERNELS_WINDOW_BATCHES_H_
#define KERNELGATE_KERNELS_WINDOW_BATCHES_H_

#include <algorithm>
#include <cstdint>

#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/divisor.h"
#include "kernelgate/runtime/kernel/grid.h"

namespace kernelgate::kernels::window {

inline constexpr int kThreads = 256;

// The images of one launch. Its items are few enough for a Divisor.
struct Batch {
  int64_t first_image;
  uint32_t items;
};

KERNELGATE_DEVICE uint32_t ThisItem() { return blockIdx.x * kThreads + threadIdx.x; }

inline LaunchStatus TooManyThreads() {
  return LaunchStatus::Unsupported("window: one image needs 2^31 threads or more");
}

template <class... Parameters>
LaunchStatus LaunchBatches(void (*kernel)(Batch, Parameters...), int64_t images,
                           int64_t items_per_image, Stream stream, const Parameters&... arguments) {
  const int64_t most_images = device::Divisor::kMax / items_per_image;
  if (most_images == 0) return TooManyThreads();
  for (int64_t first = 0; first < images; first += most_images) {
    const int64_t items = std::min(most_images, images - first) * items_per_image;
    const LaunchStatus status =
        device::Launch(kernel, {CeilDiv(items, kThreads), kThreads}, stream,
                       Batch{first, static_cast<uint32_t>(items)}, arguments...);
    if (!status.ok()) return status;
  }
  return LaunchStatus::Ok();
}

}  // namespace kernelgate::kernels::window

#endif  // KERNELGATE_KERNELS_WINDOW_BATCHES_H_
