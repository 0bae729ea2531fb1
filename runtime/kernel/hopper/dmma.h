// This is Hopper's MMA atom for f64, whose machine instruction is called DMMA. It is two mma.sync
// instructions side by side.
#ifndef KERNELGATE_RUNTIME_KERNEL_HOPPER_DMMA_H_
#define KERNELGATE_RUNTIME_KERNEL_HOPPER_DMMA_H_

#include "kernelgate/runtime/kernel/mma_sync.h"
#include "kernelgate/runtime/kernel/shared_memory.h"
#include "kernelgate/runtime/kernel/target.h"

namespace kernelgate::device {

struct DmmaAtom {
  using Element = double;
  using Accumulator = double;
  static constexpr int kLanes = 32;
  static constexpr int kDepth = 8;
  static constexpr int kDepthBytes = kDepth * sizeof(double);
  static constexpr int kResults = 8;
  static constexpr bool kCompiled = kArchitectureHas<MatrixIsa::kMmaSync>;

  // A lane holds these values of 16 rows of A, or of 16 columns of B.
  static constexpr int kValues = kDepth / 2;
  struct Fragment {
    double values[kValues];
  };
  static KERNELGATE_DEVICE int PositionOf(int lane, int value) { return value % 2 * 8 + lane / 4; }
  static KERNELGATE_DEVICE int KOf(int lane, int value) { return value / 2 * 4 + lane % 4; }

  static KERNELGATE_DEVICE int ResultRow(int lane, int slot) {
    return MmaSyncAtom<Half>::ResultRow(lane, slot);
  }
  static KERNELGATE_DEVICE int ResultColumn(int lane, int slot) {
    return MmaSyncAtom<Half>::ResultColumn(lane, slot);
  }

  static KERNELGATE_DEVICE void Multiply([[maybe_unused]] double (&results)[kResults],
                                         [[maybe_unused]] const Fragment& a,
                                         [[maybe_unused]] const Fragment& b) {
#if KERNELGATE_SM >= 90
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      double* d = results + 4 * half;
      asm volatile(
          "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64"
          " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
          : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3])
          : "d"(a.values[0]), "d"(a.values[1]), "d"(a.values[2]), "d"(a.values[3]),
            "d"(b.values[half]), "d"(b.values[2 + half]));
    }
#else
    __trap();
#endif
  }
};

// This is CopyAsync() for one f64, which needs no further alignment.
KERNELGATE_DEVICE void CopyDoubleAsync(void* shared, const double* global, bool present) {
  asm volatile(
      "{ .reg .pred absent; setp.eq.s32 absent, %2, 0;"
      "  cp.async.ca.shared.global [%0], [%1], 8, absent; }" ::"r"(SharedAddress(shared)),
      "l"(global), "r"(int{present})
      : "memory");
}

}  // namespace kernelgate::device

#endif  // KERNELGATE_RUNTIME_KERNEL_HOPPER_DMMA_H_
