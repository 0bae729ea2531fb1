// The tensor memory accelerator: one thread has a box of a tensor copied to or from shared memory.
// `map` points to a CUtensorMap, and coordinates start with the innermost.
#ifndef KERNELGATE_RUNTIME_KERNEL_HOPPER_TENSOR_COPY_H_
#define KERNELGATE_RUNTIME_KERNEL_HOPPER_TENSOR_COPY_H_

#include <cstdint>

#include "kernelgate/runtime/kernel/target.h"

namespace kernelgate::device {

// True in one lane of a whole wave. Unlike a test of the lane's index, it tells the compiler that
// what follows has one thread, so the copies' arguments can stay in the wave's own registers.
KERNELGATE_DEVICE bool IsChosenLane() {
  int chosen;
  asm volatile("{ .reg .pred chosen; elect.sync _|chosen, -1; selp.b32 %0, 1, 0, chosen; }"
               : "=r"(chosen));
  return chosen != 0;
}

KERNELGATE_DEVICE void PrefetchMap(const void* map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(map) : "memory");
}

// Before a block first uses a map that the host wrote to global memory.
KERNELGATE_DEVICE void AcquireMap(const void* map) {
  asm volatile("fence.proxy.tensormap::generic.acquire.sys [%0], 128;" ::"l"(map) : "memory");
}

// Where a box lands, and the barrier that counts its bytes: in this block, or in both of a pair.
struct Landing {
  uint32_t shared;
  uint32_t barrier;
  bool both = false;
};
inline constexpr uint16_t kBothBlocks = 3;

KERNELGATE_DEVICE void LoadBox(const void* map, int x, int y, int z, const Landing& to) {
#define KERNELGATE_LOAD_BOX(multicast, mask)                                                  \
  asm volatile(                                                                               \
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes" multicast \
      " [%0], [%1, {%3, %4, %5}], [%2]" mask ";" ::"r"(to.shared),                            \
      "l"(map), "r"(to.barrier), "r"(x), "r"(y), "r"(z), "h"(kBothBlocks)                     \
      : "memory")
  if (to.both) {
    KERNELGATE_LOAD_BOX(".multicast::cluster", ", %6");
  } else {
    KERNELGATE_LOAD_BOX("", "");
  }
#undef KERNELGATE_LOAD_BOX
}

// The im2col form: a row of channels from each of a run of pixels, all moved by `offsets`. The two
// arrays start with the outermost axis.
KERNELGATE_DEVICE void LoadPixels(const void* map, int channel, const int (&position)[3], int image,
                                  const int (&offsets)[3], const Landing& to) {
#define KERNELGATE_LOAD_PIXELS(multicast, mask)                                       \
  asm volatile(                                                                       \
      "cp.async.bulk.tensor.5d.shared::cluster.global.im2col.mbarrier::complete_tx::" \
      "bytes" multicast " [%0], [%1, {%3, %4, %5, %6, %7}], [%2], {%8, %9, %10}" mask \
      ";" ::"r"(to.shared),                                                           \
      "l"(map), "r"(to.barrier), "r"(channel), "r"(position[2]), "r"(position[1]),    \
      "r"(position[0]), "r"(image), "h"(static_cast<uint16_t>(offsets[2])),           \
      "h"(static_cast<uint16_t>(offsets[1])), "h"(static_cast<uint16_t>(offsets[0])), \
      "h"(kBothBlocks)                                                                \
      : "memory")
  if (to.both) {
    KERNELGATE_LOAD_PIXELS(".multicast::cluster", ", %11");
  } else {
    KERNELGATE_LOAD_PIXELS("", "");
  }
#undef KERNELGATE_LOAD_PIXELS
}

// Into the L2 cache.
KERNELGATE_DEVICE void PrefetchBox(const void* map, int x, int y, int z) {
  asm volatile("cp.async.bulk.prefetch.tensor.3d.L2.global [%0, {%1, %2, %3}];" ::"l"(map), "r"(x),
               "r"(y), "r"(z)
               : "memory");
}

// The address and the size are multiples of 16.
KERNELGATE_DEVICE void PrefetchBytes(const void* global, int bytes) {
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(global), "r"(bytes) : "memory");
}

// Each thread that wrote a box calls this, before the barrier that comes before StoreBox.
KERNELGATE_DEVICE void PublishToCopies() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// What lies outside the tensor is dropped.
KERNELGATE_DEVICE void StoreBox(const void* map, int x, int y, int z, uint32_t shared) {
  asm volatile(
      "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];\n"
      "cp.async.bulk.commit_group;" ::"l"(map),
      "r"(x), "r"(y), "r"(z), "r"(shared)
      : "memory");
}

// Waits until all but this thread's newest kPending stores are done with their shared memory.
template <int kPending>
KERNELGATE_DEVICE void AwaitStores() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(kPending) : "memory");
}

}  // namespace kernelgate::device

#endif  // KERNELGATE_RUNTIME_KERNEL_HOPPER_TENSOR_COPY_H_
