// The blocks of a thread block cluster run together and can read each other's shared memory. Before
// sm_90 and on AMD, a block is a cluster of one.

#ifndef KERNELGATE_RUNTIME_KERNEL_CLUSTER_H_
#define KERNELGATE_RUNTIME_KERNEL_CLUSTER_H_

#include "kernelgate/runtime/kernel/target.h"

namespace kernelgate::device {

// Synchronises the whole cluster, and makes earlier writes visible to all of it.
KERNELGATE_DEVICE void ClusterSync() {
#if KERNELGATE_SM >= 90
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
#else
  __syncthreads();
#endif
}

// Maps an address in this block's shared memory to the same place in block `rank` of the cluster.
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
