// Cuts a permutation into tiles that have long contiguous segments in both x and y.
//
// A tile's extents are powers of two, so each bit of an element's index within the tile is a step
// along one axis. x and y only order those bits differently. The plan lists what each bit adds to
// an address, so the kernel needs to know nothing else about rank or strides.
#ifndef KERNELGATE_KERNELS_PERMUTE_PLAN_H_
#define KERNELGATE_KERNELS_PERMUTE_PLAN_H_

#include <cstdint>

#include "kernelgate/kernels/rows/geometry.h"
#include "kernelgate/runtime/host_device.h"
#include "kernelgate/runtime/kernel/divisor.h"

namespace kernelgate::kernels::permute {

inline constexpr int kTileByteBits = 14;
inline constexpr int kVectorByteBits = 4;

// Locates an element relative to the start of its tile.
struct Position {
  // This is the offset into x or y, in bytes.
  int64_t offset = 0;
  // Each axis has a bit field here, with a guard bit above it for Tile::Contains().
  uint32_t coordinates = 0;
  // This is the swizzled offset into shared memory, in bytes.
  uint32_t shared_offset = 0;

  // The two indices must have no bit in common.
  KERNELGATE_HOST_DEVICE Position operator+(const Position& other) const {
    return {offset + other.offset, coordinates + other.coordinates,
            shared_offset ^ other.shared_offset};
  }
};

// Maps each bit of an element's index to its position, in the order that x is read or y is written.
struct Mapping {
  Position bits[kTileByteBits];
  // This is set if the low bits form an aligned vector that is wholly inside or outside the tensor.
  bool vectors = false;
};

struct TiledAxis {
  int64_t extent = 1;
  // These are the distances from one tile to the next, in bytes.
  int64_t x_step = 0;
  int64_t y_step = 0;
  device::Divisor tiles;
  int tile_bits = 0;
  // The axis's field starts at this bit of Position::coordinates.
  int field = 0;
};

struct Plan {
  int rank = 0;
  TiledAxis axes[rows::kMaxRank];
  Mapping x;
  Mapping y;
  // This masks the guard bits of Position::coordinates.
  uint32_t guard_bits = 0;
  // This is set if x and y have the same vectors, which then need no shared memory.
  bool direct = false;
  // If this is above Divisor::kMax, the plan cannot be used.
  int64_t tiles = 1;
};

struct Request {
  rows::Axes axes;
  int element_bytes = 0;
  // These say whether each tensor is aligned to a vector.
  bool x_aligned = false;
  bool y_aligned = false;
};

Plan MakePlan(const Request& request);

}  // namespace kernelgate::kernels::permute

#endif  // KERNELGATE_KERNELS_PERMUTE_PLAN_H_
