// This loader copies the k-tiles of an operand to shared memory with cp.async, without transposing
// them, and reads mma.sync fragments from there.

#ifndef KERNELGATE_KERNELS_GEMM_CP_ASYNC_LOADER_H_
#define KERNELGATE_KERNELS_GEMM_CP_ASYNC_LOADER_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/params.h"
#include "kernelgate/kernels/gemm/tiled_mma.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/mma_sync.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::kernels::gemm {

inline constexpr int kMultistageKBytes = 128;

// This lays out a k-tile in shared memory for ldmatrix. The operand's rows must be aligned to whole
// vectors. hopper/dmma.hip has the layout for f64.
template <class T, int kExtent, bool kKMajor>
struct SharedTile {
  using Atom = device::MmaSyncAtom<T>;
  // One copy moves this many elements.
  static constexpr int kWidth = kVectorWidth<T>;
  static constexpr int kRowBytes = kKMajor ? kMultistageKBytes : kExtent * sizeof(T);
  static constexpr int kSwizzleRows = 8;
  static_assert(kRowBytes / kVectorBytes % kSwizzleRows == 0);

  // The layout is swizzled, so that the same vector of 8 neighbouring rows falls in different
  // banks.
  static KERNELGATE_DEVICE int OffsetOf(int row, int vector) {
    return row * kRowBytes + (vector ^ (row & 7)) * kVectorBytes;
  }

  static KERNELGATE_DEVICE void CopyAsync(char* to, const T* from, bool present) {
    device::CopyAsync(to, from, present);
  }

  // Reads the fragment of the 16 rows of A or columns of B that start at `position`. A k-block is
  // the part of a k-tile that one MMA takes.
  static KERNELGATE_DEVICE typename Atom::Fragment Read(const char* tile, Side side, int lane,
                                                        int position, int k_block) {
    const typename Atom::Quadrant quadrant =
        side == Side::kA ? Atom::QuadrantOfA(lane) : Atom::QuadrantOfB(lane);
    const int lane_row = threadIdx.x % 8;
    const int eighth = position / 8 + quadrant.extent_half;
    // In this form, most of the offset is a constant, or an exclusive or with one.
    const int offset =
        kKMajor ? (OffsetOf(lane_row, quadrant.depth_half) ^ k_block * 2 * kVectorBytes) +
                      eighth * 8 * kRowBytes
                : OffsetOf(lane_row, eighth) + (k_block * 2 + quadrant.depth_half) * 8 * kRowBytes;
    return Atom::template LoadQuadrants<!kKMajor>(tile + offset);
  }
};

template <class T, int kExtent, bool kKMajor, int kThreads>
class CpAsyncLoader {
 public:
  using Tile = SharedTile<T, kExtent, kKMajor>;
  static constexpr int kTileK = kMultistageKBytes / sizeof(T);
  static constexpr int kRows = kKMajor ? kExtent : kTileK;
  static constexpr int kTileBytes = kRows * Tile::kRowBytes;

  KERNELGATE_DEVICE CpAsyncLoader(const Problem& problem, Side side, const WorkTile& work)
      : pass_stride_(problem.operand(side).leading_dimension * kRowsPerPass * int{sizeof(T)}),
        wrap_stride_(kKMajor ? kMultistageKBytes - (kPasses - 1) * pass_stride_ : pass_stride_) {
    const GemmOperand& operand = problem.operand(side);
    const int first = side == Side::kA ? work.row : work.column;
    const int row = threadIdx.x / kRowVectors;
    const int vector = threadIdx.x % kRowVectors;
    const int64_t position = first + (kKMajor ? row : vector * Tile::kWidth);
    const int64_t k = work.k_begin + (kKMajor ? vector * Tile::kWidth : row);
    const int64_t offset =
        work.batch * operand.batch_stride + (kKMajor ? position * operand.leading_dimension + k
                                                     : k * operand.leading_dimension + position);
    source_ = static_cast<const char*>(operand.data) + offset * sizeof(T);
    k_left_ = work.k_end - k;
    extent_left_ = ClampCount(problem.extent(side) - position, kExtent);
    offset_ = Tile::OffsetOf(row, vector);
  }

  // Starts to copy one of `parts` parts of the next k-tile. With kGuarded, elements outside the
  // operand become zero. Without it, the whole k-tile must lie inside the operand.
  template <bool kGuarded>
  KERNELGATE_DEVICE void Start(char* tile, int part, int parts) {
    const int k_count = ClampCount(k_left_, kTileK);
    const int rows = kKMajor ? extent_left_ : k_count;
    const int elements = kKMajor ? k_count : extent_left_;
    const int begin = kPasses * part / parts;
    const int end = kPasses * (part + 1) / parts;
    if (kGuarded && elements > 0 && elements < Tile::kWidth) {
      // The edge of the operand cuts this thread's vectors.
      if constexpr (sizeof(T) < 8) {
#pragma unroll 1
        for (int pass = begin; pass < end; ++pass) {
          const int count = pass * kRowsPerPass < rows ? elements : 0;
          Vector<T>::LoadFirst(Next(pass), count).Store(tile + offset_ + pass * kPassBytes);
        }
      }
    } else {
#pragma unroll
      for (int pass = begin; pass < end; ++pass) {
        const bool present = !kGuarded || (elements > 0 && pass * kRowsPerPass < rows);
        Tile::CopyAsync(tile + offset_ + pass * kPassBytes, Next(pass), present);
      }
    }
    if (part == parts - 1) k_left_ -= kTileK;
  }

 private:
  static constexpr int kRowVectors = (kKMajor ? kTileK : kExtent) / Tile::kWidth;
  static constexpr int kRowsPerPass = kThreads / kRowVectors;
  static constexpr int kPasses = kRows / kRowsPerPass;
  static constexpr int kPassBytes = kRowsPerPass * Tile::kRowBytes;
  static_assert(kRowsPerPass % Tile::kSwizzleRows == 0, "each pass has the same swizzle");

  // Returns the source of this pass, and moves on.
  KERNELGATE_DEVICE const T* Next(int pass) {
    const char* source = source_;
    source_ += pass < kPasses - 1 ? pass_stride_ : wrap_stride_;
    return reinterpret_cast<const T*>(source);
  }

  const char* source_;
  // These count the bytes from one pass to the next, and from a k-tile's last pass to the first of
  // the next k-tile.
  int64_t pass_stride_;
  int64_t wrap_stride_;
  int64_t k_left_;
  int extent_left_;
  int offset_;
};

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_CP_ASYNC_LOADER_H_
