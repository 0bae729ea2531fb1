// Which tiles, and which steps of K, each block computes. Plain C++.
#ifndef KERNELGATE_KERNELS_GEMM_SCHEDULER_H_
#define KERNELGATE_KERNELS_GEMM_SCHEDULER_H_

#include <algorithm>
#include <cstdint>

#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/divisor.h"

namespace kernelgate::kernels::gemm {

// The steps of the first `shared_tiles` are laid end to end and cut into equal shares. A task is
// one share, or one of the other tiles, and blocks take tasks in turn. Split-K is the case in which
// no share crosses from one tile to the next.
struct Schedule {
  int tile_m = 0;
  int tile_n = 0;
  // How much of K one step takes.
  int depth = 0;
  // Of all groups and batches.
  uint32_t tiles = 0;
  uint32_t shared_tiles = 0;
  // Of a shared tile. The last few may lie past the end of K.
  uint32_t steps = 0;
  uint32_t share_steps = 0;
  uint32_t shares = 0;

  KERNELGATE_HOST_DEVICE constexpr uint32_t tasks() const { return shares + tiles - shared_tiles; }

  // A share leaves its part of a tile in slot share + tile, so a tile's slots are neighbours.
  constexpr int64_t slots() const { return int64_t{shares} + shared_tiles; }
  KERNELGATE_HOST_DEVICE constexpr uint32_t FirstSlot(uint32_t tile) const {
    return tile * steps / share_steps + tile;
  }
  KERNELGATE_HOST_DEVICE constexpr uint32_t LastSlot(uint32_t tile) const {
    return ((tile + 1) * steps - 1) / share_steps + tile;
  }

  // These two return false, and change nothing, if there are too many steps to count.
  constexpr bool Split(int64_t count, int64_t k, int64_t parts) {
    const int64_t needed = CeilDiv(k, depth);
    if (parts <= 1 || needed <= 1) return true;
    const int64_t each = CeilDiv(needed, std::min(parts, needed));
    return Share(count, CeilDiv(needed, each) * each, each);
  }
  constexpr bool Stream(int64_t k, int64_t blocks, int whole_waves) {
    const int64_t needed = CeilDiv(k, depth);
    if (tiles % blocks == 0 || needed <= 1) return true;
    const int64_t count = std::min<int64_t>(tiles, tiles % blocks + whole_waves * blocks);
    return Share(count, needed, CeilDiv(count * needed, blocks));
  }

 private:
  constexpr bool Share(int64_t count, int64_t tile_steps, int64_t each) {
    if (count * tile_steps > INT32_MAX / 2) return false;
    shared_tiles = static_cast<uint32_t>(count);
    steps = static_cast<uint32_t>(tile_steps);
    share_steps = static_cast<uint32_t>(each);
    shares = static_cast<uint32_t>(CeilDiv(count * tile_steps, each));
    return true;
  }
};

// Some or all of one tile's steps.
struct Piece {
  static constexpr int kWhole = -1;

  uint32_t tile;
  int slot;
  // Unless the piece is whole.
  uint32_t step_begin;
  uint32_t step_end;
};

// The pieces of one block.
class PieceList {
 public:
  KERNELGATE_HOST_DEVICE constexpr PieceList(uint32_t block, uint32_t blocks)
      : task_(block), blocks_(blocks) {}

  KERNELGATE_HOST_DEVICE constexpr bool Next(const Schedule& schedule, Piece& piece) {
    if (task_ >= schedule.tasks()) return false;
    if (task_ >= schedule.shares) {
      piece = {task_ - schedule.shares + schedule.shared_tiles, Piece::kWhole, 0, 0};
      task_ += blocks_;
      return true;
    }
    const uint32_t position = task_ * schedule.share_steps + done_;
    const uint32_t tile = position / schedule.steps;
    const uint32_t begin = position % schedule.steps;
    const uint32_t count = ClampCount(schedule.steps - begin, schedule.share_steps - done_);
    const int slot = count == schedule.steps ? Piece::kWhole : static_cast<int>(task_ + tile);
    piece = {tile, slot, begin, begin + count};
    done_ += count;
    if (done_ == schedule.share_steps ||
        position + count == schedule.shared_tiles * schedule.steps) {
      task_ += blocks_;
      done_ = 0;
    }
    return true;
  }

 private:
  uint32_t task_;
  uint32_t blocks_;
  // Steps of the present share.
  uint32_t done_ = 0;
};

// A tile, by its first element.
struct Place {
  int batch;
  int row;
  int column;
};

// The order of one problem's tiles. They go down a band of rows before they move right, so those
// that run together form a near square and find each other's operands in the L2 cache.
class TileOrder {
 public:
  constexpr TileOrder() = default;
  constexpr TileOrder(const Schedule& schedule, int64_t m, int64_t n) {
    constexpr int kBandRows = 2048;
    const int64_t down = CeilDiv(m, schedule.tile_m);
    const int64_t across = CeilDiv(n, schedule.tile_n);
    const int64_t height = std::min<int64_t>(down, kBandRows / schedule.tile_m);
    batch_tiles_ = device::Divisor(down * across);
    band_tiles_ = device::Divisor(height * across);
    height_ = device::Divisor(height);
    whole_bands_ = static_cast<uint32_t>(down / height);
    last_height_ = device::Divisor(std::max<int64_t>(down % height, 1));
  }

  KERNELGATE_HOST_DEVICE constexpr Place PlaceOf(const Schedule& schedule, uint32_t tile) const {
    uint32_t batch = tile;
    uint32_t band = batch_tiles_.DivMod(batch);
    uint32_t column = band_tiles_.DivMod(band);
    const uint32_t row =
        band * height_.value() +
        (band < whole_bands_ ? height_.DivMod(column) : last_height_.DivMod(column));
    return {static_cast<int>(batch), static_cast<int>(row) * schedule.tile_m,
            static_cast<int>(column) * schedule.tile_n};
  }

 private:
  device::Divisor batch_tiles_;
  device::Divisor band_tiles_;
  device::Divisor height_;
  device::Divisor last_height_;
  uint32_t whole_bands_ = 0;
};

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_SCHEDULER_H_
