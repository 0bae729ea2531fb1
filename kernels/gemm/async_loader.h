// Brings slices of an aligned operand into shared memory with cp.async, in the layout that they
// have in global memory, and reads mma.sync fragments from them.

#ifndef KERNELGATE_KERNELS_GEMM_ASYNC_LOADER_H_
#define KERNELGATE_KERNELS_GEMM_ASYNC_LOADER_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/job.h"
#include "kernelgate/kernels/gemm/tile.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/mma_sync.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::kernels::gemm {

inline constexpr int kAsyncDepthBytes = 128;

template <class T, int kExtent, bool kAlongK, int kThreads>
class AsyncLoader {
 public:
  using Atom = device::MmaSyncAtom<T>;
  static constexpr int kDepth = kAsyncDepthBytes / sizeof(T);
  static constexpr int kSliceBytes = kExtent * kAsyncDepthBytes;

  KERNELGATE_DEVICE AsyncLoader(const Problem& problem, Side side, const Work& work)
      : pass_stride_(problem.operand(side).leading_dimension * kRowsPerPass * int{sizeof(T)}),
        wrap_stride_(kAlongK ? kAsyncDepthBytes - (kPasses - 1) * pass_stride_ : pass_stride_) {
    const GemmOperand& operand = problem.operand(side);
    const int first = side == Side::kA ? work.row : work.column;
    const int row = threadIdx.x / kRowVectors;
    const int vector = threadIdx.x % kRowVectors;
    const int64_t position = first + (kAlongK ? row : vector * kVectorWidth<T>);
    const int64_t k = work.k_begin + (kAlongK ? vector * kVectorWidth<T> : row);
    const int64_t offset =
        work.batch * operand.batch_stride + (kAlongK ? position * operand.leading_dimension + k
                                                     : k * operand.leading_dimension + position);
    source_ = static_cast<const char*>(operand.data) + offset * sizeof(T);
    depth_left_ = work.k_end - k;
    extent_left_ = ClampCount(problem.extent(side) - position, kExtent);
    offset_ = OffsetOf(row, vector);
  }

  // Starts share `part` of `parts` of the next slice. With kGuarded, what lies outside the operand
  // becomes zero; without, all of the slice must be inside it.
  template <bool kGuarded>
  KERNELGATE_DEVICE void Start(char* slice, int part, int parts) {
    const int depth = ClampCount(depth_left_, kDepth);
    const int rows = kAlongK ? extent_left_ : depth;
    const int elements = kAlongK ? depth : extent_left_;
    const int begin = kPasses * part / parts;
    const int end = kPasses * (part + 1) / parts;
    if (kGuarded && elements > 0 && elements < kVectorWidth<T>) {
      // The edge of the operand cuts this thread's vectors.
#pragma unroll 1
      for (int pass = begin; pass < end; ++pass) {
        const int count = pass * kRowsPerPass < rows ? elements : 0;
        Vector<T>::LoadFirst(Next(pass), count).Store(slice + offset_ + pass * kPassBytes);
      }
    } else {
#pragma unroll
      for (int pass = begin; pass < end; ++pass) {
        const bool present = !kGuarded || (elements > 0 && pass * kRowsPerPass < rows);
        device::CopyAsync(slice + offset_ + pass * kPassBytes, Next(pass), present);
      }
    }
    if (part == parts - 1) depth_left_ -= kDepth;
  }

  // The fragment of the 16 rows of A, or columns of B, from `position`, at the slice's `step`.
  static KERNELGATE_DEVICE typename Atom::Fragment Read(const char* slice, int position, int step,
                                                        typename Atom::Quadrant quadrant) {
    const int lane_row = threadIdx.x % 8;
    const int eighth = position / 8 + quadrant.extent_half;
    // Written so that most of the offset is a constant, or an exclusive or with one.
    const int offset =
        kAlongK ? (OffsetOf(lane_row, quadrant.depth_half) ^ step * 2 * kVectorBytes) +
                      eighth * 8 * kRowBytes
                : OffsetOf(lane_row, eighth) + (step * 2 + quadrant.depth_half) * 8 * kRowBytes;
    return Atom::template LoadQuadrants<!kAlongK>(slice + offset);
  }

 private:
  static constexpr int kRowBytes = kAlongK ? kAsyncDepthBytes : kExtent * sizeof(T);
  static constexpr int kRowVectors = kRowBytes / kVectorBytes;
  static constexpr int kRowsPerPass = kThreads / kRowVectors;
  static constexpr int kPasses = kSliceBytes / kVectorBytes / kThreads;
  static constexpr int kPassBytes = kRowsPerPass * kRowBytes;
  static_assert(kRowVectors % 8 == 0 && kRowsPerPass % 8 == 0, "the swizzle repeats every 8");

  // Swizzled, so that the same vector of 8 neighbouring rows falls in different banks.
  static KERNELGATE_DEVICE int OffsetOf(int row, int vector) {
    return row * kRowBytes + (vector ^ (row & 7)) * kVectorBytes;
  }

  // Returns the source of this pass, and moves on.
  KERNELGATE_DEVICE const T* Next(int pass) {
    const char* source = source_;
    source_ += pass < kPasses - 1 ? pass_stride_ : wrap_stride_;
    return reinterpret_cast<const T*>(source);
  }

  const char* source_;
  // In bytes: from one pass to the next, and from a slice's last pass to the next slice's first.
  int64_t pass_stride_;
  int64_t wrap_stride_;
  int64_t depth_left_;
  int extent_left_;
  int offset_;
};

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_ASYNC_LOADER_H_
