// Thread-block clusters, whose blocks run together and can read each other's shared memory.
// Elsewhere than on sm_90 and later, a block is a cluster of one.

#ifndef KERNELGATE_RUNTIME_KERNEL_CLUSTER_H_
#define KERNELGATE_RUNTIME_KERNEL_CLUSTER_H_

#include "kernelgate/runtime/kernel/target.h"

namespace kernelgate::device {

// A barrier for the whole cluster, which makes earlier writes visible to all of it.
KERNELGATE_DEVICE void ClusterSync() {
#if KERNELGATE_SM >= 90
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
#else
  __syncthreads();
#endif
}

// Where the cluster's block `rank` keeps what this block keeps at `shared`.
template <class T>
KERNELGATE_DEVICE const T* MapSharedRank(const T* shared, [[maybe_unused]] int rank) {
#if KERNELGATE_SM >= 90
  asm("mapa.u64 %0, %0, %1;" : "+l"(shared) : "r"(rank));
#endif
  return shared;
}

// A block's shared memory ends with it. So every thread calls ClusterArriveRelaxed() once it has
// used what it read from other blocks, and ClusterWait() before it returns.
KERNELGATE_DEVICE void ClusterArriveRelaxed() {
#if KERNELGATE_SM >= 90
  asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
#endif
}

KERNELGATE_DEVICE void ClusterWait() {
#if KERNELGATE_SM >= 90
  asm volatile("barrier.cluster.wait;" ::: "memory");
#endif
}

}  // namespace kernelgate::device

#endif  // KERNELGATE_RUNTIME_KERNEL_CLUSTER_H_
