// Barriers in shared memory that count arrivals and bytes. Addresses are in the shared window.
#ifndef KERNELGATE_RUNTIME_KERNEL_HOPPER_BARRIER_H_
#define KERNELGATE_RUNTIME_KERNEL_HOPPER_BARRIER_H_

#include <cstdint>

#include "kernelgate/runtime/kernel/target.h"

namespace kernelgate::device {

inline constexpr int kBarrierBytes = 8;

KERNELGATE_DEVICE void InitBarrier(uint32_t barrier, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

// Between the last InitBarrier and the block's or cluster's next barrier.
KERNELGATE_DEVICE void PublishBarriers() {
  asm volatile("fence.mbarrier_init.release.cluster; fence.proxy.async.shared::cta;" ::: "memory");
}

// Returns once the phase with this parity is complete. On a new barrier, parity 1 is.
KERNELGATE_DEVICE void AwaitBarrier(uint32_t barrier, uint32_t parity) {
  asm volatile(
      "{ .reg .pred done;\n"
      "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
      "  @!done bra again; }" ::"r"(barrier),
      "r"(parity)
      : "memory");
}

// Arrives, and makes the phase also wait for `bytes` of copies.
KERNELGATE_DEVICE void ArriveExpecting(uint32_t barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
               : "memory");
}

// Arrives at the same barrier of the cluster's block `rank`.
KERNELGATE_DEVICE void ArriveInBlock(uint32_t barrier, int rank) {
  asm volatile(
      "{ .reg .b32 there; mapa.shared::cluster.u32 there, %0, %1;\n"
      "  mbarrier.arrive.shared::cluster.b64 _, [there]; }" ::"r"(barrier),
      "r"(rank)
      : "memory");
}

}  // namespace kernelgate::device

#endif  // KERNELGATE_RUNTIME_KERNEL_HOPPER_BARRIER_H_
