// Where one thread's runs of an operand come from. They start at one column of kRuns rows, as those
// lie in memory. Advance() moves them along K: to the right if the rows run that way, else down.
#ifndef KERNELGATE_KERNELS_GEMM_SOURCES_H_
#define KERNELGATE_KERNELS_GEMM_SOURCES_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/job.h"
#include "kernelgate/kernels/gemm/raw_run.h"
#include "kernelgate/runtime/kernel/cache_hints.h"

namespace kernelgate::kernels::gemm {

// A pointer that was read from memory could be to any kind, which makes its loads slower.
KERNELGATE_DEVICE const char* InGlobalMemory(const char* pointer) {
#if KERNELGATE_SM > 0
  __builtin_assume(__isGlobal(pointer));
#endif
  return pointer;
}

struct SourceStart {
  int batch;
  int row;
  int row_step;
  int column;
};

template <class T, int kRuns>
class MatrixSource {
 public:
  KERNELGATE_DEVICE MatrixSource(const Problem& problem, Side side, const SourceStart& start,
                                 int bits, int depth) {
    const GemmOperand& operand = problem.operand(side);
    const char* data =
        static_cast<const char*>(operand.data) + start.batch * operand.batch_stride * bits / 8;
    int64_t row_bytes = operand.leading_dimension * bits / 8;
    int64_t column_bytes = int64_t{start.column} * bits / 8;
    aligned_ =
        (reinterpret_cast<uintptr_t>(data) | row_bytes) % (RawRun<T>::kLength * bits / 8) == 0;
    step_ = operand.along_k ? depth * bits / 8 : depth * row_bytes;
    if (sizeof(T) <= 2 && operand.packing == GemmPacking::kPanels) {
      panel_gap_ = row_bytes - kGemmPanelBytes;
      in_panel_ = static_cast<int>(column_bytes % kGemmPanelBytes);
      column_bytes = column_bytes / kGemmPanelBytes * row_bytes + in_panel_;
      row_bytes = kGemmPanelBytes;
    }
    first_ = data + start.row * row_bytes + column_bytes;
    run_stride_ = start.row_step * row_bytes;
  }

  static constexpr bool kHasAddresses = true;
  KERNELGATE_DEVICE const char* Address(int run) const {
    return InGlobalMemory(first_ + run * run_stride_);
  }

  KERNELGATE_DEVICE bool HasWholeRuns() const { return aligned_; }
  KERNELGATE_DEVICE RawRun<T> LoadWhole(int run, int bits) const {
    return RawRun<T>::LoadWhole(Address(run), bits);
  }
  KERNELGATE_DEVICE RawRun<T> LoadFirst(int run, int bits, int count) const {
    return RawRun<T>::LoadFirst(Address(run), bits, count);
  }
  KERNELGATE_DEVICE void Prefetch(int run, int steps_ahead) const {
    if (panel_gap_ == 0) device::Prefetch(first_ + run * run_stride_ + steps_ahead * step_);
  }

  KERNELGATE_DEVICE void Advance(bool /*along_k*/, int /*depth*/) {
    first_ += step_;
    if (sizeof(T) <= 2 && panel_gap_ != 0) {
      in_panel_ += static_cast<int>(step_);
      if (in_panel_ >= kGemmPanelBytes) first_ += panel_gap_;
      in_panel_ %= kGemmPanelBytes;
    }
  }

 private:
  const char* first_;
  int64_t run_stride_;
  int64_t step_;
  int64_t panel_gap_ = 0;
  int in_panel_ = 0;
  bool aligned_;
};

template <class T, int kRuns>
class WindowSource {
 public:
  KERNELGATE_DEVICE WindowSource(const Problem& problem, Side side, const SourceStart& start,
                                 int bits, int /*depth*/)
      : window_(problem.window(side)), start_(start) {
    const GemmOperand& operand = problem.operand(side);
    data_ = static_cast<const char*>(operand.data) + start.batch * operand.batch_stride * bits / 8;
    const int64_t strides = window_.image_stride | window_.axis_strides[0] |
                            window_.axis_strides[1] | window_.axis_strides[2] | window_.channels();
    whole_ = window_.channel_stride == 1 && strides % kLength == 0 &&
             reinterpret_cast<uintptr_t>(data_) % (kLength * bits / 8) == 0;
    FindRows();
    tap_ = TapOf(start.column);
  }

  static constexpr bool kHasAddresses = false;

  KERNELGATE_DEVICE bool HasWholeRuns() const { return whole_; }
  KERNELGATE_DEVICE RawRun<T> LoadWhole(int run, int bits) const {
    if (!Inside(rows_[run], tap_)) return {};
    return RawRun<T>::LoadWhole(
        InGlobalMemory(data_ + (rows_[run].offset + tap_.offset) * (bits / 8)), bits);
  }
  KERNELGATE_DEVICE RawRun<T> LoadFirst(int run, int bits, int count) const {
    RawRun<T> loaded = {};
#pragma unroll
    for (int i = 0; i < kLength; ++i) {
      const Shift tap = TapOf(start_.column + i);
      if (i < count && Inside(rows_[run], tap)) {
        loaded.LoadOne(i, InGlobalMemory(data_ + (rows_[run].offset + tap.offset) * (bits / 8)),
                       bits);
      }
    }
    return loaded;
  }

  KERNELGATE_DEVICE void Prefetch(int /*run*/, int /*steps_ahead*/) const {}

  KERNELGATE_DEVICE void Advance(bool along_k, int depth) {
    if (along_k) {
      start_.column += depth;
      tap_ = TapOf(start_.column);
    } else {
      start_.row += depth;
      FindRows();
    }
  }

 private:
  static constexpr int kLength = RawRun<T>::kLength;

  // What a row or a column adds to an element's position and address.
  struct Shift {
    int position[kWindowAxes];
    int64_t offset;
  };

  KERNELGATE_DEVICE void FindRows() {
#pragma unroll
    for (int run = 0; run < kRuns; ++run) {
      const Counter::Digits pixel = window_.rows.Split(start_.row + run * start_.row_step);
      Shift& row = rows_[run];
#pragma unroll
      for (int axis = 0; axis < kWindowAxes; ++axis) {
        row.position[axis] = window_.origin[axis] + pixel.inner[axis] * window_.step[axis];
      }
      row.offset = window_.Offset(pixel.outer, row.position);
    }
  }

  KERNELGATE_DEVICE Shift TapOf(int column) const {
    const Counter::Digits digits = window_.columns.Split(column);
    Shift tap = {{digits.outer * window_.dilation[0], digits.inner[0] * window_.dilation[1],
                  digits.inner[1] * window_.dilation[2]},
                 0};
    tap.offset = window_.Offset(0, tap.position) + digits.inner[2] * window_.channel_stride;
    return tap;
  }

  KERNELGATE_DEVICE bool Inside(const Shift& row, const Shift& tap) const {
    bool inside = true;
#pragma unroll
    for (int axis = 0; axis < kWindowAxes; ++axis) {
      inside &= static_cast<unsigned>(row.position[axis] + tap.position[axis]) <
                static_cast<unsigned>(window_.extents[axis]);
    }
    return inside;
  }

  const Window& window_;
  SourceStart start_;
  const char* data_;
  Shift rows_[kRuns];
  Shift tap_;
  bool whole_;
};

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_SOURCES_H_
