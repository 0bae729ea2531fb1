// Cuts a permutation into tiles that are long in both x's and y's memory. Plain C++.
//
// A tile's extents are powers of two, so each bit of an element's number within the tile is a step
// along one axis. x and y only order those bits differently. The plan lists what each bit adds to
// an address, and the kernel needs to know nothing else about rank or strides.
#ifndef KERNELGATE_KERNELS_PERMUTE_PLAN_H_
#define KERNELGATE_KERNELS_PERMUTE_PLAN_H_

#include <cstdint>

#include "kernelgate/kernels/rows/geometry.h"
#include "kernelgate/runtime/host_device.h"
#include "kernelgate/runtime/kernel/divisor.h"

namespace kernelgate::kernels::permute {

inline constexpr int kTileByteBits = 14;
inline constexpr int kVectorByteBits = 4;

// Where an element is, from the start of its tile.
struct Place {
  // Bytes in x or y.
  int64_t offset = 0;
  // A field for each axis, with a spare bit above it.
  uint32_t coordinates = 0;
  // Bytes in shared memory.
  uint32_t slot = 0;

  // For places that have no bit in common.
  KERNELGATE_HOST_DEVICE Place operator+(const Place& other) const {
    return {offset + other.offset, coordinates + other.coordinates, slot ^ other.slot};
  }
};

// How x is read, or y written.
struct Side {
  Place bits[kTileByteBits];
  // Whether the first bits make an aligned vector that is all inside the tensor or all outside.
  bool vectors = false;
};

struct TiledAxis {
  int64_t extent = 1;
  // In bytes, from tile to tile.
  int64_t x_step = 0;
  int64_t y_step = 0;
  device::Divisor tiles;
  int tile_bits = 0;
  // Where its field starts in Place::coordinates.
  int field = 0;
};

struct Plan {
  int rank = 0;
  TiledAxis axes[rows::kMaxRank];
  Side x;
  Side y;
  // The spare bits of Place::coordinates.
  uint32_t spare_bits = 0;
  // Whether x and y have the same vectors, which then need no shared memory.
  bool direct = false;
  // If this is above Divisor::kMax, the plan cannot be used.
  int64_t tiles = 1;
};

struct Request {
  rows::Axes axes;
  int element_bytes = 0;
  // Whether each tensor starts at a multiple of a vector's size.
  bool x_aligned = false;
  bool y_aligned = false;
};

Plan MakePlan(const Request& request);

}  // namespace kernelgate::kernels::permute

#endif  // KERNELGATE_KERNELS_PERMUTE_PLAN_H_
