// These producers fill the pipeline through registers, with one warpgroup for each operand. A
// grouped GEMM uses them where TMA cannot load a group, because its rows are unaligned or its
// elements must be widened to 16 bits.
#ifndef KERNELGATE_KERNELS_GEMM_HOPPER_REGISTER_PRODUCER_H_
#define KERNELGATE_KERNELS_GEMM_HOPPER_REGISTER_PRODUCER_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/global_loader.h"
#include "kernelgate/kernels/gemm/hopper/pipeline.h"
#include "kernelgate/runtime/kernel/hopper/tma.h"

namespace kernelgate::kernels::gemm::hopper {

// Writes a k-tile in the swizzled layout that TMA would give it.
template <class T, int kSize>
class SwizzledLoader
    : public GlobalLoader<T, MatrixIterator, kSize, device::kWarpgroupThreads, kSize / 16> {
  static constexpr int kVectors = kSize / 16;
  using Base = GlobalLoader<T, MatrixIterator, kSize, device::kWarpgroupThreads, kVectors>;
  static_assert(Base::kTileK * sizeof(T) == kSwizzledRowBytes && Base::kPositionStep % 8 == 0);

 public:
  using Base::Base;

  using Vectors = typename RawVector<T>::Words[kVectors];

  KERNELGATE_DEVICE void StoreShared(const Vectors& vectors, char* tile) const {
    constexpr int kTmaTileSize = Base::kTileK;
    const bool k_major = this->k_major();
    const int row = k_major ? this->position()
                            : this->position() / kTmaTileSize * kTmaTileSize + this->k_offset();
    const int vector =
        (k_major ? this->k_offset() : this->position() % kTmaTileSize) / Base::kLength;
#pragma unroll
    for (int i = 0; i < kVectors; ++i) {
      vectors[i].Store(
          tile + device::SwizzledOffset(row + i * (k_major ? Base::kPositionStep : 1), vector));
    }
  }
};

template <class T, class Config>
KERNELGATE_DEVICE void ProduceFromRegisters(Side side, const Problem& problem, const WorkTile& work,
                                            char* shared, Pipeline<Config>& pipeline) {
  static_assert(Config::kM == Config::kN);
  SwizzledLoader<T, Config::kM> loader(problem, side, work);
  loader.PrefetchFirstTiles();
#pragma unroll 1
  for (int k = work.k_begin; k < work.k_end; k += loader.kTileK, pipeline.Advance()) {
    loader.Load();
    typename SwizzledLoader<T, Config::kM>::Vectors vectors;
    loader.Read(vectors);
    pipeline.WaitUntilEmpty();
    loader.StoreShared(vectors, shared + pipeline.stage() * Config::kStageBytes +
                                    (side == Side::kA ? 0 : Config::kABytes));
    device::FenceProxyAsync();
    __syncwarp();
    if (threadIdx.x % kWarpSize == 0) pipeline.ProducerCommit(0);
  }
}

}  // namespace kernelgate::kernels::gemm::hopper

#endif  // KERNELGATE_KERNELS_GEMM_HOPPER_REGISTER_PRODUCER_H_
