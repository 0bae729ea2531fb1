// The tile scheduler decides which tiles of C, and which k-tiles of them, each block computes.
#ifndef KERNELGATE_KERNELS_GEMM_SCHEDULER_H_
#define KERNELGATE_KERNELS_GEMM_SCHEDULER_H_

#include <algorithm>
#include <cstdint>

#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/divisor.h"

namespace kernelgate::kernels::gemm {

// The k-tiles of the first `split_tiles` tiles are laid end to end and cut into `split_units` equal
// work units, as in stream-K. Every other tile is one work unit, and the blocks take work units in
// turn. Split-K is the case in which no work unit crosses from one tile into the next.
struct Schedule {
  int tile_m = 0;
  int tile_n = 0;
  // A k-tile is this much of K, and one iteration of the mainloop consumes it.
  int tile_k = 0;
  // This counts the tiles of all groups and batches.
  uint32_t tiles = 0;
  uint32_t split_tiles = 0;
  // A split tile has this many k-tiles, of which the last few may lie past the end of K.
  uint32_t k_tiles = 0;
  uint32_t k_tiles_per_unit = 0;
  uint32_t split_units = 0;

  KERNELGATE_HOST_DEVICE constexpr uint32_t work_units() const {
    return split_units + tiles - split_tiles;
  }

  // A work unit writes its partial sums of a tile to workspace slot `unit + tile`, so the slots of
  // one tile are neighbours.
  constexpr int64_t slots() const { return int64_t{split_units} + split_tiles; }
  KERNELGATE_HOST_DEVICE constexpr uint32_t FirstSlot(uint32_t tile) const {
    return tile * k_tiles / k_tiles_per_unit + tile;
  }
  KERNELGATE_HOST_DEVICE constexpr uint32_t LastSlot(uint32_t tile) const {
    return ((tile + 1) * k_tiles - 1) / k_tiles_per_unit + tile;
  }

  // SplitK() and StreamK() return false, and change nothing, if the count of k-tiles would
  // overflow.
  constexpr bool SplitK(int64_t count, int64_t k, int64_t parts) {
    const int64_t needed = CeilDiv(k, tile_k);
    if (parts <= 1 || needed <= 1) return true;
    const int64_t each = CeilDiv(needed, std::min(parts, needed));
    return Partition(count, CeilDiv(needed, each) * each, each);
  }
  constexpr bool StreamK(int64_t k, int64_t blocks, int full_waves) {
    const int64_t needed = CeilDiv(k, tile_k);
    if (tiles % blocks == 0 || needed <= 1) return true;
    const int64_t count = std::min<int64_t>(tiles, tiles % blocks + full_waves * blocks);
    return Partition(count, needed, CeilDiv(count * needed, blocks));
  }

 private:
  constexpr bool Partition(int64_t count, int64_t k_tiles_per_tile, int64_t each) {
    if (count * k_tiles_per_tile > INT32_MAX / 2) return false;
    split_tiles = static_cast<uint32_t>(count);
    k_tiles = static_cast<uint32_t>(k_tiles_per_tile);
    k_tiles_per_unit = static_cast<uint32_t>(each);
    split_units = static_cast<uint32_t>(CeilDiv(count * k_tiles_per_tile, each));
    return true;
  }
};

// A segment is the part of one tile's K that one block computes.
struct Segment {
  static constexpr int kFullTile = -1;

  uint32_t tile;
  int slot;
  // The range has no meaning if the slot is kFullTile.
  uint32_t k_tile_begin;
  uint32_t k_tile_end;
};

// Yields the segments of one block.
class TileScheduler {
 public:
  KERNELGATE_HOST_DEVICE constexpr TileScheduler(uint32_t block, uint32_t blocks)
      : unit_(block), blocks_(blocks) {}

  KERNELGATE_HOST_DEVICE constexpr bool Next(const Schedule& schedule, Segment& segment) {
    if (unit_ >= schedule.work_units()) return false;
    if (unit_ >= schedule.split_units) {
      segment = {unit_ - schedule.split_units + schedule.split_tiles, Segment::kFullTile, 0, 0};
      unit_ += blocks_;
      return true;
    }
    const uint32_t position = unit_ * schedule.k_tiles_per_unit + done_;
    const uint32_t tile = position / schedule.k_tiles;
    const uint32_t begin = position % schedule.k_tiles;
    const uint32_t count = ClampCount(schedule.k_tiles - begin, schedule.k_tiles_per_unit - done_);
    const int slot =
        count == schedule.k_tiles ? Segment::kFullTile : static_cast<int>(unit_ + tile);
    segment = {tile, slot, begin, begin + count};
    done_ += count;
    if (done_ == schedule.k_tiles_per_unit ||
        position + count == schedule.split_tiles * schedule.k_tiles) {
      unit_ += blocks_;
      done_ = 0;
    }
    return true;
  }

 private:
  uint32_t unit_;
  uint32_t blocks_;
  // This many k-tiles of the current work unit are done.
  uint32_t done_ = 0;
};

// This locates an element of C, or the tile that starts there.
struct Coord {
  int batch;
  int row;
  int column;
};

// Rasterises the tiles of one problem in a swizzled order. They go down a group of rows before they
// move right, so the tiles that run together form a near square and find each other's operands in
// the L2 cache.
class TileRaster {
 public:
  constexpr TileRaster() = default;
  constexpr TileRaster(const Schedule& schedule, int64_t m, int64_t n) {
    constexpr int kGroupRows = 2048;
    const int64_t tiles_m = CeilDiv(m, schedule.tile_m);
    const int64_t tiles_n = CeilDiv(n, schedule.tile_n);
    const int64_t height = std::min<int64_t>(tiles_m, kGroupRows / schedule.tile_m);
    batch_tiles_ = device::Divisor(tiles_m * tiles_n);
    group_tiles_ = device::Divisor(height * tiles_n);
    height_ = device::Divisor(height);
    full_groups_ = static_cast<uint32_t>(tiles_m / height);
    last_height_ = device::Divisor(std::max<int64_t>(tiles_m % height, 1));
  }

  KERNELGATE_HOST_DEVICE constexpr Coord CoordOf(const Schedule& schedule, uint32_t tile) const {
    uint32_t batch = tile;
    uint32_t group = batch_tiles_.DivMod(batch);
    uint32_t column = group_tiles_.DivMod(group);
    const uint32_t row =
        group * height_.value() +
        (group < full_groups_ ? height_.DivMod(column) : last_height_.DivMod(column));
    return {static_cast<int>(batch), static_cast<int>(row) * schedule.tile_m,
            static_cast<int>(column) * schedule.tile_n};
  }

 private:
  device::Divisor batch_tiles_;
  device::Divisor group_tiles_;
  device::Divisor height_;
  device::Divisor last_height_;
  uint32_t full_groups_ = 0;
};

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_SCHEDULER_H_
