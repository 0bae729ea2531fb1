// The two threads of a block that fill its ring: one loads A and the epilogue's operands, and the
// other B. A step can be as short as 128 cycles, so each kind of operand has its own tight loop.
#ifndef KERNELGATE_KERNELS_GEMM_HOPPER_PRODUCER_H_
#define KERNELGATE_KERNELS_GEMM_HOPPER_PRODUCER_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/forms.h"
#include "kernelgate/kernels/gemm/hopper/ring.h"
#include "kernelgate/runtime/kernel/hopper/tensor_copy.h"

namespace kernelgate::kernels::gemm::hopper {

// Loads the slices of one operand for one tile. A slice is one box if the operand runs along K, and
// otherwise a box for each 64 of its extent. If the blocks of a pair share the operand, each loads
// half the rows of every box for both.
template <class Shape, Side kSide>
class SliceLoader {
 public:
  KERNELGATE_DEVICE SliceLoader(const Problem& problem, const CUtensorMap& map, const Work& work,
                                int depth, bool shared, Ring<Shape>& ring)
      : problem_(problem),
        map_(map),
        work_(work),
        ring_(ring),
        depth_(depth),
        shared_(shared),
        batch_(problem.operand(kSide).batch_stride == 0 ? 0 : work.batch),
        first_(kSide == Side::kA ? work.row : work.column) {}

  // Calls after_step(k) as it goes.
  template <class AfterStep>
  KERNELGATE_DEVICE void Run(AfterStep after_step) {
    const GemmOperand& operand = problem_.operand(kSide);
    const int second_half = shared_ ? blockIdx.x % 2 : 0;
    const int skipped = second_half * (operand.along_k ? kSize : kBoxSize) / 2;
    const auto each_step = [&](auto load) {
#pragma unroll 1
      for (int k = work_.k_begin; k < work_.k_end; k += depth_, ring_.Advance()) {
        const uint32_t barrier = ring_.Claim(kSize * kSwizzledRowBytes);
        load(k, device::Landing{ring_.data() + kOffset + skipped * kSwizzledRowBytes, barrier,
                                shared_});
        after_step(k);
      }
    };
    if (problem_.window(kSide).used) {
      operand.along_k ? TapsAlongK(skipped, each_step) : PixelsAlongK(skipped, each_step);
    } else if (operand.along_k) {
      const bool panels = operand.packing == GemmPacking::kPanels;
      each_step([&](int k, const device::Landing& to) {
        device::LoadBox(&map_, panels ? 0 : k, first_ + skipped,
                        panels ? static_cast<unsigned>(k) / kGemmPanelBytes : batch_, to);
      });
    } else {
      each_step([&](int k, device::Landing to) {
#pragma unroll
        for (int box = 0; box < kBoxes; ++box, to.shared += kBoxBytes) {
          device::LoadBox(&map_, first_ + box * kBoxSize, k + skipped, batch_, to);
        }
      });
    }
  }

 private:
  static constexpr int kSize = kSide == Side::kA ? Shape::kM : Shape::kN;
  static constexpr int kOffset = kSide == Side::kA ? 0 : Shape::kABytes;
  static constexpr int kBoxSize = 64;
  static constexpr int kBoxes = kSize / kBoxSize;
  static constexpr int kBoxBytes = kBoxSize * kSwizzledRowBytes;

  struct Tap {
    int channel;
    int offsets[kWindowAxes];
  };

  KERNELGATE_DEVICE Counter::Digits PixelOf(int row) const {
    const Window& window = problem_.window(kSide);
    Counter::Digits pixel = window.rows.Split(row);
#pragma unroll
    for (int axis = 0; axis < kWindowAxes; ++axis) {
      pixel.inner[axis] =
          static_cast<int>(CornersOf(window, axis).lower) + pixel.inner[axis] * window.step[axis];
    }
    return pixel;
  }

  KERNELGATE_DEVICE Tap TapOf(int column) const {
    const Window& window = problem_.window(kSide);
    const Counter::Digits digits = window.columns.Split(column);
    Tap tap = {batch_ * window.channels() + digits.inner[2],
               {digits.outer, digits.inner[0], digits.inner[1]}};
#pragma unroll
    for (int axis = 0; axis < kWindowAxes; ++axis) {
      tap.offsets[axis] =
          CornersOf(window, axis).first_offset + tap.offsets[axis] * window.dilation[axis];
    }
    return tap;
  }

  // Each step finds the next one's place after its load, while it would be waiting anyway.
  template <class EachStep>
  KERNELGATE_DEVICE void TapsAlongK(int skipped, EachStep each_step) const {
    const Counter::Digits pixel = PixelOf(first_ + skipped);
    Tap tap = TapOf(work_.k_begin);
    each_step([&](int k, const device::Landing& to) {
      device::LoadPixels(&map_, tap.channel, pixel.inner, pixel.outer, tap.offsets, to);
      tap = TapOf(k + depth_);
    });
  }

  template <class EachStep>
  KERNELGATE_DEVICE void PixelsAlongK(int skipped, EachStep each_step) const {
    Tap taps[kBoxes];
#pragma unroll
    for (int box = 0; box < kBoxes; ++box) {
      // There is no tap past the last; those results are dropped.
      taps[box] = TapOf(min(first_ + box * kBoxSize, problem_.extent(kSide) - kBoxSize));
    }
    Counter::Digits pixel = PixelOf(work_.k_begin + skipped);
    each_step([&](int k, device::Landing to) {
#pragma unroll
      for (const Tap& tap : taps) {
        device::LoadPixels(&map_, tap.channel, pixel.inner, pixel.outer, tap.offsets, to);
        to.shared += kBoxBytes;
      }
      pixel = PixelOf(k + depth_ + skipped);
    });
  }

  const Problem& problem_;
  const CUtensorMap& map_;
  const Work& work_;
  Ring<Shape>& ring_;
  int depth_;
  bool shared_;
  int batch_;
  int first_;
};

// The boxes of one of the epilogue's operands: one for each chunk of a tile.
template <class Shape>
class OperandBoxes {
 public:
  KERNELGATE_DEVICE OperandBoxes(const Problem& problem, const Maps& maps, const Work& work,
                                 int stage)
      : map_(maps.stages[stage]),
        one_row_(problem.stages[stage].operand.row_stride == 0),
        corner_{problem.stages[stage].operand.batch_stride == 0 ? 0 : work.batch,
                one_row_ ? 0 : work.row, work.column} {}

  KERNELGATE_DEVICE void Prefetch(int chunk) const {
    device::PrefetchBox(&map_, corner_.column + chunk * kChunkColumns, corner_.row, corner_.batch);
  }

  // The thread that does not load them still takes its turn at each stage.
  KERNELGATE_DEVICE void Load(Ring<Shape>& ring, bool loads) const {
#pragma unroll 1
    for (int begin = 0; begin < Shape::kChunks; begin += Shape::kChunksPerStage, ring.Advance()) {
      const int count = loads ? min(Shape::kChunks - begin, Shape::kChunksPerStage) : 0;
      const uint32_t barrier = ring.Claim(count * (one_row_ ? kSwizzledRowBytes : Shape::kABytes));
#pragma unroll 1
      for (int i = 0; i < count; ++i) {
        device::LoadBox(&map_, corner_.column + (begin + i) * kChunkColumns, corner_.row,
                        corner_.batch, {ring.data() + i * Shape::kABytes, barrier});
      }
    }
  }

 private:
  const CUtensorMap& map_;
  bool one_row_;
  Place corner_;
};

// `operands` has a bit for each stage whose operand comes through the ring.
template <class Shape>
KERNELGATE_DEVICE void Produce(Side side, const Problem& problem, const Maps& maps,
                               const Work& work, int depth, Pairing pairing, int operands,
                               Ring<Shape>& ring) {
  if (side == Side::kA) {
    // Every block reaches its epilogue at about the same time, and memory could not serve them all
    // at once. So the boxes come as far as the L2 cache during the last steps, in every other one.
    int next = operands % 2 == 1 ? 0 : Shape::kChunks;
    const int end = operands >= 2 ? 2 * Shape::kChunks : Shape::kChunks;
    int next_at = next == end ? INT32_MAX
                              : max(work.k_begin + depth,
                                    work.k_end - (3 * (end - next) + Shape::kStages) * depth);
    SliceLoader<Shape, Side::kA>(problem, maps.a, work, depth, pairing == Pairing::kShareA, ring)
        .Run([&](int k) {
          if (k < next_at) return;
          OperandBoxes<Shape>(problem, maps, work, next / Shape::kChunks)
              .Prefetch(next % Shape::kChunks);
          next_at = ++next == end ? INT32_MAX : k + 2 * depth;
        });
  } else {
    SliceLoader<Shape, Side::kB>(problem, maps.b, work, depth, pairing == Pairing::kShareB, ring)
        .Run([](int) {});
  }
#pragma unroll 1
  for (int stage = 0; operands >> stage != 0; ++stage) {
    if ((operands >> stage) % 2 == 1)
      OperandBoxes<Shape>(problem, maps, work, stage).Load(ring, side == Side::kA);
  }
}

}  // namespace kernelgate::kernels::gemm::hopper

#endif  // KERNELGATE_KERNELS_GEMM_HOPPER_PRODUCER_H_
