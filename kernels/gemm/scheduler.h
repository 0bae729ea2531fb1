// Which part of a GEMM each block computes. Plain C++.

#ifndef KERNELGATE_KERNELS_GEMM_SCHEDULER_H_
#define KERNELGATE_KERNELS_GEMM_SCHEDULER_H_

#include <cstdint>

#include "kernelgate/kernels/sizes.h"

namespace kernelgate::kernels::gemm {

// A tile of C, by its first element, and the range of K to sum over.
struct Work {
  int64_t row;
  int64_t column;
  int64_t k_begin;
  int64_t k_end;
};

// One block to a tile. Blocks go down a band of tile rows before they move right, so those that run
// together form a near square and find each other's operands in the L2 cache.
class TileScheduler {
 public:
  static constexpr uint32_t kBandHeight = 16;

  constexpr TileScheduler(int64_t m, int64_t n, int64_t k, int tile_m, int tile_n)
      : tiles_m_(CeilDiv(m, tile_m)),
        tiles_n_(CeilDiv(n, tile_n)),
        k_(k),
        tile_m_(tile_m),
        tile_n_(tile_n) {}

  constexpr int64_t blocks() const { return tiles_m_ * tiles_n_; }

  // In 32 bits, where division is cheaper: no grid has 2^28 blocks.
  KERNELGATE_HOST_DEVICE constexpr Work WorkOf(uint32_t block) const {
    const uint32_t band_tiles = kBandHeight * static_cast<uint32_t>(tiles_n_);
    const uint32_t top = block / band_tiles * kBandHeight;
    const uint32_t height = Filled(tiles_m_ - top, kBandHeight);
    const uint32_t in_band = block % band_tiles;
    return {int64_t{top + in_band % height} * tile_m_, int64_t{in_band / height} * tile_n_, 0, k_};
  }

 private:
  int64_t tiles_m_;
  int64_t tiles_n_;
  int64_t k_;
  int tile_m_;
  int tile_n_;
};

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_SCHEDULER_H_
