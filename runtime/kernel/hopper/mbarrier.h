// An mbarrier is a barrier in shared memory that counts both arrivals and the bytes of asynchronous
// copies. These functions take addresses in the shared state space.
#ifndef KERNELGATE_RUNTIME_KERNEL_HOPPER_MBARRIER_H_
#define KERNELGATE_RUNTIME_KERNEL_HOPPER_MBARRIER_H_

#include <cstdint>

#include "kernelgate/runtime/kernel/target.h"

namespace kernelgate::device {

inline constexpr int kMbarrierBytes = 8;

KERNELGATE_DEVICE void MbarrierInit(uint32_t mbarrier, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(mbarrier), "r"(arrivals) : "memory");
}

// Call this between the last MbarrierInit() and the next barrier of the block or cluster.
KERNELGATE_DEVICE void FenceMbarrierInit() {
  asm volatile("fence.mbarrier_init.release.cluster; fence.proxy.async.shared::cta;" ::: "memory");
}

// Returns once the phase with this parity is complete. On a new mbarrier, parity 1 counts as
// complete.
KERNELGATE_DEVICE void MbarrierWait(uint32_t mbarrier, uint32_t parity) {
  asm volatile(
      "{ .reg .pred done;\n"
      "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
      "  @!done bra again; }" ::"r"(mbarrier),
      "r"(parity)
      : "memory");
}

KERNELGATE_DEVICE void MbarrierArrive(uint32_t mbarrier) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(mbarrier) : "memory");
}

// Arrives, and makes the phase also wait for `bytes` of copies.
KERNELGATE_DEVICE void MbarrierArriveExpectTx(uint32_t mbarrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(mbarrier), "r"(bytes)
               : "memory");
}

// Arrives once the copies that this thread has started with cp.async are complete. It does not
// wait.
KERNELGATE_DEVICE void MbarrierArriveAfterCopies(uint32_t mbarrier) {
  asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(mbarrier) : "memory");
}

// Arrives at the corresponding mbarrier in block `rank` of the cluster.
KERNELGATE_DEVICE void MbarrierArriveCluster(uint32_t mbarrier, int rank) {
  asm volatile(
      "{ .reg .b32 there; mapa.shared::cluster.u32 there, %0, %1;\n"
      "  mbarrier.arrive.shared::cluster.b64 _, [there]; }" ::"r"(mbarrier),
      "r"(rank)
      : "memory");
}

}  // namespace kernelgate::device

#endif  // KERNELGATE_RUNTIME_KERNEL_HOPPER_MBARRIER_H_
