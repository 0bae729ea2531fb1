// The wgmma main loop. Each group of four waves has 64 rows of the tile, and all its columns.
#ifndef KERNELGATE_KERNELS_GEMM_HOPPER_MAIN_LOOP_H_
#define KERNELGATE_KERNELS_GEMM_HOPPER_MAIN_LOOP_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/hopper/ring.h"
#include "kernelgate/kernels/gemm/scales.h"
#include "kernelgate/runtime/kernel/element.h"

namespace kernelgate::kernels::gemm::hopper {

using device::WgmmaTypes;

KERNELGATE_DEVICE bool MultipliesBF16(const Problem& form) {
  return form.a.type == kBF16 || form.b.type == kBF16;
}

// Starts the products of one stage. `a` and `b` count vectors.
template <WgmmaTypes kTypes, bool kAAcrossK, bool kBAcrossK, int kCount>
KERNELGATE_DEVICE void StartStep(uint32_t (&sums)[kCount], uint32_t a, uint32_t b, bool add) {
  // In units of 16 bytes: to the right along a row, or down 16 rows.
  constexpr int kAlong = device::kWgmmaDepthBytes / 16;
  constexpr int kAcross = kSwizzledRowBytes;
  device::BeginWgmmas();
#pragma unroll
  for (int i = 0; i < kSwizzledRowBytes / device::kWgmmaDepthBytes; ++i) {
    device::Wgmma<kTypes, kAAcrossK, kBAcrossK>(
        sums, device::WgmmaOperand(a + i * (kAAcrossK ? kAcross : kAlong)),
        device::WgmmaOperand(b + i * (kBAcrossK ? kAcross : kAlong)), add || i > 0);
  }
  device::CommitWgmmas();
}

template <class Shape>
class MainLoop {
 public:
  using Results = typename Shape::Results;

  KERNELGATE_DEVICE MainLoop(Ring<Shape>& ring, int wave)
      : ring_(ring), wave_(wave), a_offset_(wave / 4 * device::kWgmmaRows * kRowVectors) {}

  // `form` is the first group, whose types and layouts are those of all.
  KERNELGATE_DEVICE void Run(const Problem& form, const Problem& problem, const Work& work,
                             Results& results) {
    const int k = work.k_end - work.k_begin;
    if constexpr (Shape::kThroughRegisters) {
      MultipliesBF16(form) ? InLayout<WgmmaTypes::kBF16>(form, (k + 63) / 64, results)
                           : InLayout<WgmmaTypes::kF16>(form, (k + 63) / 64, results);
    } else if (form.a.type == kF16) {
      InLayout<WgmmaTypes::kF16>(form, (k + 63) / 64, results);
    } else if (form.a.type == kBF16) {
      InLayout<WgmmaTypes::kBF16>(form, (k + 63) / 64, results);
    } else if (form.a.type == kI8) {
      Plain<WgmmaTypes::kI8, false, false>((k + 127) / 128, results);
    } else if constexpr (Shape::kN % kPartColumns == 0) {
      Float8(form, problem, work, results);
    }
  }

 private:
  static constexpr int kRowVectors = kSwizzledRowBytes / 16;
  static constexpr int kBOffset = Shape::kM * kRowVectors;
  static constexpr int kPartColumns = Shape::kN < 128 ? Shape::kN : 128;

  template <WgmmaTypes kTypes>
  KERNELGATE_DEVICE void InLayout(const Problem& form, int steps, Results& results) {
    if (form.a.along_k) {
      form.b.along_k ? Plain<kTypes, false, false>(steps, results)
                     : Plain<kTypes, false, true>(steps, results);
    } else {
      form.b.along_k ? Plain<kTypes, true, false>(steps, results)
                     : Plain<kTypes, true, true>(steps, results);
    }
  }

  // One step is always under way while the next is started.
  template <WgmmaTypes kTypes, bool kAAcrossK, bool kBAcrossK>
  KERNELGATE_DEVICE void Plain(int steps, Results& results) {
    int previous = 0;
    int step = 0;
    device::Pin(results);
#pragma unroll 1
    do {
      const uint32_t stage = device::VectorAt(ring_.data());
      ring_.AwaitData();
      StartStep<kTypes, kAAcrossK, kBAcrossK>(results, stage + a_offset_, stage + kBOffset,
                                              step > 0);
      device::AwaitWgmmas<1>();
      if (step > 0) ring_.GiveBack(previous);
      previous = ring_.stage();
      ring_.Advance();
    } while (++step < steps);
    device::AwaitWgmmas<0>();
    device::Pin(results);
    ring_.GiveBack(previous);
  }

  // The 8-bit float instructions keep only about 14 bits of a sum. So each step is summed apart,
  // and then added in f32, which is also the place for block scales. Meanwhile the other group of
  // waves has the tensor cores.
  KERNELGATE_DEVICE void Float8(const Problem& form, const Problem& problem, const Work& work,
                                Results& results) {
    constexpr int kParts = Shape::kN / kPartColumns;
    // The widest tile has no registers to spare, so the plan gives it only unscaled E4M3.
    const bool scaled = kParts == 1 && form.a.scales.block_extent != 0;
    const int types =
        kParts > 1 ? 0 : (form.a.type == kBF8 ? 2 : 0) + (form.b.type == kBF8 ? 1 : 0);
    const int row = work.row + wave_ * kWaveRows + threadIdx.x % kLanes / 4;
    // Of the lane's two rows, and of the tile's columns.
    const float* a[2] = {};
    const float* b = nullptr;
    if (scaled) {
      a[0] = FindScale(problem, Side::kA, work.batch, row, work.k_begin);
      a[1] = FindScale(problem, Side::kA, work.batch, row + 8, work.k_begin);
      b = FindScale(problem, Side::kB, work.batch, work.column, work.k_begin);
    }
#pragma unroll
    for (uint32_t& result : results) result = 0;

    uint32_t sums[kPartColumns / 2] = {};
#pragma unroll 1
    for (int left = work.k_end - work.k_begin; left > 0;
         left -= kFloat8ScaleDepth, ring_.Advance()) {
      float of_rows[2] = {1, 1};
      float of_columns = 1;
      if (scaled) {
#pragma unroll
        for (int i = 0; i < 2; ++i) {
          of_rows[i] = __ldg(a[i]);
          a[i] += problem.a.scales.depth_stride;
        }
        of_columns = __ldg(b);
        b += problem.b.scales.depth_stride;
      }
      const uint32_t stage = device::VectorAt(ring_.data());
      ring_.AwaitData();
#pragma unroll
      for (int part = 0; part < kParts; ++part) {
        SumStep(types, sums, stage + a_offset_,
                stage + kBOffset + part * kPartColumns * kRowVectors);
        if (part == kParts - 1) ring_.GiveBack(ring_.stage());
#pragma unroll
        for (int i = 0; i < kPartColumns / 2; ++i) {
          uint32_t& result = results[part * kPartColumns / 2 + i];
          result = __float_as_uint(fmaf(of_rows[i / 2 % 2] * of_columns, __uint_as_float(sums[i]),
                                        __uint_as_float(result)));
        }
      }
    }
  }

  static KERNELGATE_DEVICE void SumStep(int types, uint32_t (&sums)[kPartColumns / 2], uint32_t a,
                                        uint32_t b) {
    const auto run = [&]<WgmmaTypes kTypes>() {
      device::Pin(sums);
      StartStep<kTypes, false, false>(sums, a, b, false);
      device::AwaitWgmmas<0>();
      device::Pin(sums);
    };
    if (types == 0) return run.template operator()<WgmmaTypes::kF8F8>();
    if (types == 1) return run.template operator()<WgmmaTypes::kF8BF8>();
    if (types == 2) return run.template operator()<WgmmaTypes::kBF8F8>();
    run.template operator()<WgmmaTypes::kBF8BF8>();
  }

  Ring<Shape>& ring_;
  int wave_;
  uint32_t a_offset_;
};

}  // namespace kernelgate::kernels::gemm::hopper

#endif  // KERNELGATE_KERNELS_GEMM_HOPPER_MAIN_LOOP_H_
