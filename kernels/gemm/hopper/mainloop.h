// The consumers' mainloop multiplies the k-tiles in the pipeline with wgmma. Each warpgroup has 64
// rows of the block's tile, and all of its columns.
#ifndef KERNELGATE_KERNELS_GEMM_HOPPER_MAINLOOP_H_
#define KERNELGATE_KERNELS_GEMM_HOPPER_MAINLOOP_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/hopper/pipeline.h"
#include "kernelgate/kernels/gemm/scales.h"
#include "kernelgate/runtime/kernel/element.h"

namespace kernelgate::kernels::gemm::hopper {

using device::WgmmaTypes;

KERNELGATE_DEVICE bool MultipliesBF16(const Problem& first) {
  return first.a.type == kBF16 || first.b.type == kBF16;
}

// Issues the four wgmma instructions of one k-tile as one group. `a` and `b` are shared-memory
// addresses in units of 16 bytes.
template <WgmmaTypes kTypes, bool kAMnMajor, bool kBMnMajor, int kCount>
KERNELGATE_DEVICE void IssueWgmmas(uint32_t (&sums)[kCount], uint32_t a, uint32_t b,
                                   bool accumulate) {
  // The next wgmma's operand lies 32 bytes to the right if it is K-major, and 16 rows down if it is
  // MN-major. Both steps are in units of 16 bytes.
  constexpr int kKMajorStep = device::kWgmmaKBytes / 16;
  constexpr int kMnMajorStep = kSwizzledRowBytes;
  device::WgmmaFence();
#pragma unroll
  for (int i = 0; i < kSwizzledRowBytes / device::kWgmmaKBytes; ++i) {
    device::Wgmma<kTypes, kAMnMajor, kBMnMajor>(
        sums, device::WgmmaDescriptor(a + i * (kAMnMajor ? kMnMajorStep : kKMajorStep)),
        device::WgmmaDescriptor(b + i * (kBMnMajor ? kMnMajorStep : kKMajorStep)),
        accumulate || i > 0);
  }
  device::WgmmaCommit();
}

template <class Config>
class Mainloop {
 public:
  using Accumulators = typename Config::Accumulators;

  KERNELGATE_DEVICE Mainloop(Pipeline<Config>& pipeline, int warp)
      : pipeline_(pipeline), warp_(warp), a_offset_(warp / 4 * device::kWgmmaRows * kRowVectors) {}

  // `first` is the first group, whose types and layouts are those of all groups.
  template <bool kGrouped>
  KERNELGATE_DEVICE void Run(const Problem& first, const Problem& problem, const WorkTile& work,
                             Accumulators& accumulators) {
    const int k = work.k_end - work.k_begin;
    if constexpr (Config::kRegisterProducer) {
      MultipliesBF16(first) ? DispatchLayout<WgmmaTypes::kBF16>(first, (k + 63) / 64, accumulators)
                            : DispatchLayout<WgmmaTypes::kF16>(first, (k + 63) / 64, accumulators);
    } else if (first.a.type == kF16) {
      DispatchLayout<WgmmaTypes::kF16>(first, (k + 63) / 64, accumulators);
    } else if (first.a.type == kBF16) {
      DispatchLayout<WgmmaTypes::kBF16>(first, (k + 63) / 64, accumulators);
    } else if (first.a.type == kI8) {
      RunPipelined<WgmmaTypes::kI8, false, false>((k + 127) / 128, accumulators);
    } else if constexpr (Config::kN % kPartColumns == 0) {
      // Wide tiles and grouped GEMMs lack the registers for this.
      if constexpr (Config::kN == kPartColumns && !kGrouped) {
        if (first.a.type == kF8 && first.b.type == kF8 && first.a.scales.block_mn == 0)
          return RunFloat8Pipelined((k + 127) / 128, accumulators);
      }
      RunFloat8(first, problem, work, accumulators);
    }
  }

  // The wgmmas of one k-tile are still running while those of the next are issued, so the tensor
  // cores never idle. A stage is therefore released one iteration late.
  template <WgmmaTypes kTypes, bool kAMnMajor, bool kBMnMajor>
  KERNELGATE_DEVICE void RunPipelined(int k_tiles, Accumulators& accumulators) {
    int previous = 0;
    int k_tile = 0;
    device::FenceAccumulators(accumulators);
#pragma unroll 1
    do {
      const uint32_t stage = device::DescriptorAddress(pipeline_.data());
      pipeline_.ConsumerWait();
      IssueWgmmas<kTypes, kAMnMajor, kBMnMajor>(accumulators, stage + a_offset_, stage + kBOffset,
                                                k_tile > 0);
      device::WgmmaWait<1>();
      if (k_tile > 0) pipeline_.ConsumerRelease(previous);
      previous = pipeline_.stage();
      pipeline_.Advance();
    } while (++k_tile < k_tiles);
    device::WgmmaWait<0>();
    device::FenceAccumulators(accumulators);
    pipeline_.ConsumerRelease(previous);
  }

 private:
  static constexpr int kRowVectors = kSwizzledRowBytes / 16;
  static constexpr int kBOffset = Config::kM * kRowVectors;
  static constexpr int kPartColumns = Config::kN < 128 ? Config::kN : 128;

  template <WgmmaTypes kTypes>
  KERNELGATE_DEVICE void DispatchLayout(const Problem& first, int k_tiles,
                                        Accumulators& accumulators) {
    if (first.a.k_major) {
      first.b.k_major ? RunPipelined<kTypes, false, false>(k_tiles, accumulators)
                      : RunPipelined<kTypes, false, true>(k_tiles, accumulators);
    } else {
      first.b.k_major ? RunPipelined<kTypes, true, false>(k_tiles, accumulators)
                      : RunPipelined<kTypes, true, true>(k_tiles, accumulators);
    }
  }

  // The 8-bit float instructions keep only about 14 bits of a sum. So each k-tile is summed on its
  // own and then promoted: it is scaled and added to the accumulators in f32. Meanwhile the other
  // warpgroup uses the tensor cores.
  KERNELGATE_DEVICE void RunFloat8(const Problem& first, const Problem& problem,
                                   const WorkTile& work, Accumulators& accumulators) {
    constexpr int kParts = Config::kN / kPartColumns;
    // The widest tile has no registers to spare, so the plan gives it only unscaled E4M3.
    const bool scaled = kParts == 1 && first.a.scales.block_mn != 0;
    const int types =
        kParts > 1 ? 0 : (first.a.type == kBF8 ? 2 : 0) + (first.b.type == kBF8 ? 1 : 0);
    const int row = work.row + warp_ * kWarpRows + threadIdx.x % kWarpSize / 4;
    // These point to the scales of the lane's two rows, and to that of the tile's columns.
    const float* a[2] = {};
    const float* b = nullptr;
    if (scaled) {
      a[0] = FindScale(problem, Side::kA, work.batch, row, work.k_begin);
      a[1] = FindScale(problem, Side::kA, work.batch, row + 8, work.k_begin);
      b = FindScale(problem, Side::kB, work.batch, work.column, work.k_begin);
    }
#pragma unroll
    for (uint32_t& result : accumulators) result = 0;

    uint32_t sums[kPartColumns / 2] = {};
#pragma unroll 1
    for (int left = work.k_end - work.k_begin; left > 0;
         left -= kFloat8ScaleK, pipeline_.Advance()) {
      float row_scales[2] = {1, 1};
      float column_scale = 1;
      if (scaled) {
#pragma unroll
        for (int i = 0; i < 2; ++i) {
          row_scales[i] = __ldg(a[i]);
          a[i] += problem.a.scales.k_stride;
        }
        column_scale = __ldg(b);
        b += problem.b.scales.k_stride;
      }
      const uint32_t stage = device::DescriptorAddress(pipeline_.data());
      pipeline_.ConsumerWait();
#pragma unroll
      for (int part = 0; part < kParts; ++part) {
        MultiplyFloat8(types, sums, stage + a_offset_,
                       stage + kBOffset + part * kPartColumns * kRowVectors);
        if (part == kParts - 1) pipeline_.ConsumerRelease(pipeline_.stage());
#pragma unroll
        for (int i = 0; i < kPartColumns / 2; ++i) {
          uint32_t& result = accumulators[part * kPartColumns / 2 + i];
          result = __float_as_uint(fmaf(row_scales[i / 2 % 2] * column_scale,
                                        __uint_as_float(sums[i]), __uint_as_float(result)));
        }
      }
    }
  }

  // This is for unscaled E4M3. With two sets of sums, it promotes one k-tile while the next is
  // multiplied.
  KERNELGATE_DEVICE void RunFloat8Pipelined(int k_tiles, Accumulators& accumulators) {
    int oldest = pipeline_.stage();
    const auto issue = [&](Accumulators& sums) {
      const uint32_t stage = device::DescriptorAddress(pipeline_.data());
      pipeline_.ConsumerWait();
      device::FenceAccumulators(sums);
      IssueWgmmas<WgmmaTypes::kF8F8, false, false>(sums, stage + a_offset_, stage + kBOffset,
                                                   false);
      pipeline_.Advance();
    };
    const auto promote = [&]<int kPending>(Accumulators& sums) {
      device::WgmmaWait<kPending>();
      device::FenceAccumulators(sums);
      pipeline_.ConsumerRelease(oldest);
      oldest = oldest + 1 == Config::kStages ? 0 : oldest + 1;
#pragma unroll
      for (int i = 0; i < Config::kN / 2; ++i) {
        accumulators[i] =
            __float_as_uint(__uint_as_float(accumulators[i]) + __uint_as_float(sums[i]));
      }
    };
#pragma unroll
    for (uint32_t& result : accumulators) result = 0;
    Accumulators even = {}, odd = {};
    // An iteration takes four k-tiles, and leaves no wgmma in flight.
#pragma unroll 1
    for (; k_tiles >= 4; k_tiles -= 4) {
      issue(even);
      issue(odd);
      promote.template operator()<1>(even);
      issue(even);
      promote.template operator()<1>(odd);
      issue(odd);
      promote.template operator()<1>(even);
      promote.template operator()<0>(odd);
    }
#pragma unroll 1
    for (; k_tiles > 0; --k_tiles) {
      issue(even);
      promote.template operator()<0>(even);
    }
  }

  static KERNELGATE_DEVICE void MultiplyFloat8(int types, uint32_t (&sums)[kPartColumns / 2],
                                               uint32_t a, uint32_t b) {
    const auto multiply = [&]<WgmmaTypes kTypes>() {
      device::FenceAccumulators(sums);
      IssueWgmmas<kTypes, false, false>(sums, a, b, false);
      device::WgmmaWait<0>();
      device::FenceAccumulators(sums);
    };
    if (types == 0) return multiply.template operator()<WgmmaTypes::kF8F8>();
    if (types == 1) return multiply.template operator()<WgmmaTypes::kF8BF8>();
    if (types == 2) return multiply.template operator()<WgmmaTypes::kBF8F8>();
    multiply.template operator()<WgmmaTypes::kBF8BF8>();
  }

  Pipeline<Config>& pipeline_;
  int warp_;
  uint32_t a_offset_;
};

}  // namespace kernelgate::kernels::gemm::hopper

#endif  // KERNELGATE_KERNELS_GEMM_HOPPER_MAINLOOP_H_
