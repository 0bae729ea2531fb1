// An iterator finds one thread's vectors of an operand in global memory. The vectors start at the
// same column of kVectors rows. Advance() moves them to the next k-tile: to the right in a K-major
// operand, and down in an MN-major one.
#ifndef KERNELGATE_KERNELS_GEMM_ITERATORS_H_
#define KERNELGATE_KERNELS_GEMM_ITERATORS_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/params.h"
#include "kernelgate/kernels/gemm/raw_vector.h"
#include "kernelgate/runtime/kernel/cache_hints.h"

namespace kernelgate::kernels::gemm {

// The compiler cannot tell the address space of a pointer that was read from memory, and generic
// loads are slower than global ones.
KERNELGATE_DEVICE const char* InGlobalMemory(const char* pointer) {
#if KERNELGATE_SM > 0
  __builtin_assume(__isGlobal(pointer));
#endif
  return pointer;
}

struct IteratorStart {
  int batch;
  int row;
  int row_step;
  int column;
};

template <class T, int kVectors>
class MatrixIterator {
 public:
  KERNELGATE_DEVICE MatrixIterator(const Problem& problem, Side side, const IteratorStart& start,
                                   int bits, int tile_k) {
    const GemmOperand& operand = problem.operand(side);
    const char* data =
        static_cast<const char*>(operand.data) + start.batch * operand.batch_stride * bits / 8;
    int64_t row_bytes = operand.leading_dimension * bits / 8;
    int64_t column_bytes = int64_t{start.column} * bits / 8;
    aligned_ =
        (reinterpret_cast<uintptr_t>(data) | row_bytes) % (RawVector<T>::kLength * bits / 8) == 0;
    step_ = operand.k_major ? tile_k * bits / 8 : tile_k * row_bytes;
    if (sizeof(T) <= 2 && operand.packing == GemmPacking::kPanels) {
      panel_gap_ = row_bytes - kGemmPanelBytes;
      in_panel_ = static_cast<int>(column_bytes % kGemmPanelBytes);
      column_bytes = column_bytes / kGemmPanelBytes * row_bytes + in_panel_;
      row_bytes = kGemmPanelBytes;
    }
    first_ = data + start.row * row_bytes + column_bytes;
    vector_stride_ = start.row_step * row_bytes;
  }

  static constexpr bool kHasAddresses = true;
  KERNELGATE_DEVICE const char* Address(int vector) const {
    return InGlobalMemory(first_ + vector * vector_stride_);
  }

  KERNELGATE_DEVICE bool IsAligned() const { return aligned_; }
  KERNELGATE_DEVICE RawVector<T> LoadAligned(int vector, int bits) const {
    return RawVector<T>::LoadAligned(Address(vector), bits);
  }
  KERNELGATE_DEVICE RawVector<T> LoadFirst(int vector, int bits, int count) const {
    return RawVector<T>::LoadFirst(Address(vector), bits, count);
  }
  KERNELGATE_DEVICE void Prefetch(int vector, int tiles_ahead) const {
    if (panel_gap_ == 0) device::Prefetch(first_ + vector * vector_stride_ + tiles_ahead * step_);
  }

  KERNELGATE_DEVICE void Advance(bool /*k_major*/, int /*tile_k*/) {
    first_ += step_;
    if (sizeof(T) <= 2 && panel_gap_ != 0) {
      in_panel_ += static_cast<int>(step_);
      if (in_panel_ >= kGemmPanelBytes) first_ += panel_gap_;
      in_panel_ %= kGemmPanelBytes;
    }
  }

 private:
  const char* first_;
  int64_t vector_stride_;
  int64_t step_;
  int64_t panel_gap_ = 0;
  int in_panel_ = 0;
  bool aligned_;
};

template <class T, int kVectors>
class Im2colIterator {
 public:
  KERNELGATE_DEVICE Im2colIterator(const Problem& problem, Side side, const IteratorStart& start,
                                   int bits, int /*tile_k*/)
      : im2col_(problem.im2col(side)), start_(start) {
    const GemmOperand& operand = problem.operand(side);
    data_ = static_cast<const char*>(operand.data) + start.batch * operand.batch_stride * bits / 8;
    const int64_t strides = im2col_.image_stride | im2col_.axis_strides[0] |
                            im2col_.axis_strides[1] | im2col_.axis_strides[2] | im2col_.channels();
    aligned_ = im2col_.channel_stride == 1 && strides % kLength == 0 &&
               reinterpret_cast<uintptr_t>(data_) % (kLength * bits / 8) == 0;
    FindRows();
    tap_ = TapOf(start.column);
  }

  static constexpr bool kHasAddresses = false;

  KERNELGATE_DEVICE bool IsAligned() const { return aligned_; }
  KERNELGATE_DEVICE RawVector<T> LoadAligned(int vector, int bits) const {
    if (!Inside(rows_[vector], tap_)) return {};
    return RawVector<T>::LoadAligned(
        InGlobalMemory(data_ + (rows_[vector].offset + tap_.offset) * (bits / 8)), bits);
  }
  KERNELGATE_DEVICE RawVector<T> LoadFirst(int vector, int bits, int count) const {
    RawVector<T> loaded = {};
#pragma unroll
    for (int i = 0; i < kLength; ++i) {
      const Displacement tap = TapOf(start_.column + i);
      if (i < count && Inside(rows_[vector], tap)) {
        loaded.LoadOne(i, InGlobalMemory(data_ + (rows_[vector].offset + tap.offset) * (bits / 8)),
                       bits);
      }
    }
    return loaded;
  }

  KERNELGATE_DEVICE void Prefetch(int /*vector*/, int /*tiles_ahead*/) const {}

  KERNELGATE_DEVICE void Advance(bool k_major, int tile_k) {
    if (k_major) {
      start_.column += tile_k;
      tap_ = TapOf(start_.column);
    } else {
      start_.row += tile_k;
      FindRows();
    }
  }

 private:
  static constexpr int kLength = RawVector<T>::kLength;

  // A row or a column of the view adds this to an element's position and address.
  struct Displacement {
    int position[kSpatialAxes];
    int64_t offset;
  };

  KERNELGATE_DEVICE void FindRows() {
#pragma unroll
    for (int vector = 0; vector < kVectors; ++vector) {
      const IndexDecoder::Indices pixel =
          im2col_.rows.Decode(start_.row + vector * start_.row_step);
      Displacement& row = rows_[vector];
#pragma unroll
      for (int axis = 0; axis < kSpatialAxes; ++axis) {
        row.position[axis] =
            im2col_.origin[axis] + pixel.inner[axis] * im2col_.traversal_strides[axis];
      }
      row.offset = im2col_.Offset(pixel.outer, row.position);
    }
  }

  KERNELGATE_DEVICE Displacement TapOf(int column) const {
    const IndexDecoder::Indices indices = im2col_.columns.Decode(column);
    Displacement tap = {
        {indices.outer * im2col_.dilation[0], indices.inner[0] * im2col_.dilation[1],
         indices.inner[1] * im2col_.dilation[2]},
        0};
    tap.offset = im2col_.Offset(0, tap.position) + indices.inner[2] * im2col_.channel_stride;
    return tap;
  }

  KERNELGATE_DEVICE bool Inside(const Displacement& row, const Displacement& tap) const {
    bool inside = true;
#pragma unroll
    for (int axis = 0; axis < kSpatialAxes; ++axis) {
      inside &= static_cast<unsigned>(row.position[axis] + tap.position[axis]) <
                static_cast<unsigned>(im2col_.extents[axis]);
    }
    return inside;
  }

  const Im2col& im2col_;
  IteratorStart start_;
  const char* data_;
  Displacement rows_[kVectors];
  Displacement tap_;
  bool aligned_;
};

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_ITERATORS_H_
