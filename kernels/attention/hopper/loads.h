// Describes tensors of heads to TMA, and loads their tiles into shared memory.
#ifndef KERNELGATE_KERNELS_ATTENTION_HOPPER_LOADS_H_
#define KERNELGATE_KERNELS_ATTENTION_HOPPER_LOADS_H_

#include <cstdint>

#include "kernelgate/kernels/attention/schedule.h"
#include "kernelgate/kernels/gemm/hopper/pipeline.h"
#include "kernelgate/kernels/gemm/launchers.h"
#include "kernelgate/runtime/kernel/hopper/tma.h"

namespace kernelgate::kernels::attention::hopper {

using device::kSwizzledRowBytes;
using gemm::hopper::kWarpRows;
using gemm::hopper::kWarpSize;
using gemm::hopper::Pipeline;

// A tile in shared memory is cut into slabs of this many channels, each with swizzled rows.
inline constexpr int kSlabChannels = kSwizzledRowBytes / 2;

inline bool UsesWgmma(const ForwardArgs& args) {
  return args.heads.instructions == Instructions::kBest && args.heads.type != kF32 &&
         args.queries > 0 && args.keys > 0 && gemm::HasWgmma();
}

// The map's axes are channel, token, head and sequence. Returns false if TMA cannot load the
// tensor.
//
// TMA gives zeros before the start of an axis, which keeps a NaN in one ragged sequence out of the
// others. So for those the last axis steps by one token, and selects where a sequence starts.
inline bool Encode(CUtensorMap& map, const ForwardArgs& args, const HeadTensor<const void>& tensor,
                   int64_t tokens, int64_t heads, int tile_rows) {
  using gemm::hopper::Axis;
  const Axis sequences = args.query_offsets != nullptr
                             ? Axis{tokens + 1, tensor.token_stride}
                             : Axis{args.sequences, tensor.sequence_stride};
  // TMA cannot repeat an element.
  if (tensor.token_stride == 0 || (heads > 1 && tensor.head_stride == 0) ||
      (sequences.extent > 1 && sequences.stride == 0)) {
    return false;
  }
  return gemm::hopper::EncodeTiled(
      map, args.heads.type, tensor.data, args.heads.size,
      {{tokens, tensor.token_stride}, {heads, tensor.head_stride}, sequences}, tile_rows);
}

// Returns the last coordinate with which tokens count from the start of their sequence. The tile
// must then not pass the sequence's end. Ragged tiles are all of sequence 0, and the others all
// start at token 0.
KERNELGATE_DEVICE int SequenceCoordinate(int sequence, Interval tokens) {
  return sequence + tokens.begin;
}

// Loads the map's rows of each slab, into a tile that has kRows rows and kBytes in all.
template <int kRows, int kBytes>
KERNELGATE_DEVICE void LoadSlabs(const CUtensorMap& map, int token, int head, int sequence,
                                 uint32_t tile, uint32_t mbarrier) {
  constexpr int kSlabBytes = kRows * kSwizzledRowBytes;
#pragma unroll
  for (int slab = 0; slab < kBytes / kSlabBytes; ++slab) {
    device::TmaLoad4d(&map, slab * kSlabChannels, token, head, sequence, tile + slab * kSlabBytes,
                      mbarrier);
  }
}

}  // namespace kernelgate::kernels::attention::hopper

#endif  // KERNELGATE_KERNELS_ATTENTION_HOPPER_LOADS_H_
