// Two producer threads fill a block's pipeline with TMA. One loads A and the epilogue's operands,
// and the other loads B. The consumers can finish a k-tile in 128 cycles, so each operand layout
// has a tight loop of its own.
#ifndef KERNELGATE_KERNELS_GEMM_HOPPER_PRODUCER_H_
#define KERNELGATE_KERNELS_GEMM_HOPPER_PRODUCER_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/hopper/pipeline.h"
#include "kernelgate/kernels/gemm/layouts.h"
#include "kernelgate/runtime/kernel/hopper/tma.h"

namespace kernelgate::kernels::gemm::hopper {

// Loads the k-tiles of A or B for one work tile. A K-major k-tile is one TMA tile, and an MN-major
// one is a TMA tile for each 64 elements of M or N. With multicast, each block of the cluster loads
// half the rows of every TMA tile into both blocks.
template <class Config, Side kSide>
class TmaLoader {
 public:
  KERNELGATE_DEVICE TmaLoader(const Problem& problem, const CUtensorMap& map, const WorkTile& work,
                              int tile_k, bool multicast, Pipeline<Config>& pipeline)
      : problem_(problem),
        map_(map),
        work_(work),
        pipeline_(pipeline),
        tile_k_(tile_k),
        multicast_(multicast),
        batch_(problem.operand(kSide).batch_stride == 0 ? 0 : work.batch),
        first_(kSide == Side::kA ? work.row : work.column) {}

  // Calls after_k_tile(k) after it has issued each k-tile's loads.
  template <class AfterKTile>
  KERNELGATE_DEVICE void Run(AfterKTile after_k_tile) {
    const GemmOperand& operand = problem_.operand(kSide);
    const int rank = multicast_ ? blockIdx.x % 2 : 0;
    // The cluster's other block loads the rows that this one skips.
    const int skipped = rank * (operand.k_major ? kSize : kTmaTileSize) / 2;
    const auto for_each_k_tile = [&](auto load) {
#pragma unroll 1
      for (int k = work_.k_begin; k < work_.k_end; k += tile_k_, pipeline_.Advance()) {
        const uint32_t mbarrier = pipeline_.ProducerAcquire(kSize * kSwizzledRowBytes);
        load(k, device::TmaDestination{pipeline_.data() + kOffset + skipped * kSwizzledRowBytes,
                                       mbarrier, multicast_});
        after_k_tile(k);
      }
    };
    if (problem_.im2col(kSide).used) {
      operand.k_major ? LoadIm2colKMajor(skipped, for_each_k_tile)
                      : LoadIm2colMnMajor(skipped, for_each_k_tile);
    } else if (operand.k_major) {
      const bool panels = operand.packing == GemmPacking::kPanels;
      for_each_k_tile([&](int k, const device::TmaDestination& to) {
        device::TmaLoad(&map_, panels ? 0 : k, first_ + skipped,
                        panels ? static_cast<unsigned>(k) / kGemmPanelBytes : batch_, to);
      });
    } else {
      for_each_k_tile([&](int k, device::TmaDestination to) {
#pragma unroll
        for (int tma_tile = 0; tma_tile < kTmaTiles; ++tma_tile, to.shared += kTmaTileBytes) {
          device::TmaLoad(&map_, first_ + tma_tile * kTmaTileSize, k + skipped, batch_, to);
        }
      });
    }
  }

 private:
  static constexpr int kSize = kSide == Side::kA ? Config::kM : Config::kN;
  static constexpr int kOffset = kSide == Side::kA ? 0 : Config::kABytes;
  static constexpr int kTmaTileSize = 64;
  static constexpr int kTmaTiles = kSize / kTmaTileSize;
  static constexpr int kTmaTileBytes = kTmaTileSize * kSwizzledRowBytes;

  // A column of an im2col view is a channel and a filter tap, which TMA takes as offsets.
  struct Tap {
    int channel;
    int offsets[kSpatialAxes];
  };

  KERNELGATE_DEVICE IndexDecoder::Indices PixelOf(int row) const {
    const Im2col& im2col = problem_.im2col(kSide);
    IndexDecoder::Indices pixel = im2col.rows.Decode(row);
#pragma unroll
    for (int axis = 0; axis < kSpatialAxes; ++axis) {
      pixel.inner[axis] = static_cast<int>(CornersOf(im2col, axis).lower) +
                          pixel.inner[axis] * im2col.traversal_strides[axis];
    }
    return pixel;
  }

  KERNELGATE_DEVICE Tap TapOf(int column) const {
    const Im2col& im2col = problem_.im2col(kSide);
    const IndexDecoder::Indices indices = im2col.columns.Decode(column);
    Tap tap = {batch_ * im2col.channels() + indices.inner[2],
               {indices.outer, indices.inner[0], indices.inner[1]}};
#pragma unroll
    for (int axis = 0; axis < kSpatialAxes; ++axis) {
      tap.offsets[axis] =
          CornersOf(im2col, axis).first_offset + tap.offsets[axis] * im2col.dilation[axis];
    }
    return tap;
  }

  // Here K runs over the filter's taps and channels. Each iteration finds the next tap after it has
  // issued its load, when it would be waiting anyway.
  template <class ForEachKTile>
  KERNELGATE_DEVICE void LoadIm2colKMajor(int skipped, ForEachKTile for_each_k_tile) const {
    const IndexDecoder::Indices pixel = PixelOf(first_ + skipped);
    Tap tap = TapOf(work_.k_begin);
    for_each_k_tile([&](int k, const device::TmaDestination& to) {
      device::TmaLoadIm2col(&map_, tap.channel, pixel.inner, pixel.outer, tap.offsets, to);
      tap = TapOf(k + tile_k_);
    });
  }

  // Here K runs over the pixels, as in a weight gradient, and each TMA tile keeps one tap.
  template <class ForEachKTile>
  KERNELGATE_DEVICE void LoadIm2colMnMajor(int skipped, ForEachKTile for_each_k_tile) const {
    Tap taps[kTmaTiles];
#pragma unroll
    for (int tma_tile = 0; tma_tile < kTmaTiles; ++tma_tile) {
      // No tap exists past the last column, so this repeats one. The epilogue drops those results.
      const int column = first_ + tma_tile * kTmaTileSize;
      taps[tma_tile] = TapOf(column < problem_.extent(kSide) ? column : 0);
    }
    IndexDecoder::Indices pixel = PixelOf(work_.k_begin + skipped);
    for_each_k_tile([&](int k, device::TmaDestination to) {
#pragma unroll
      for (const Tap& tap : taps) {
        device::TmaLoadIm2col(&map_, tap.channel, pixel.inner, pixel.outer, tap.offsets, to);
        to.shared += kTmaTileBytes;
      }
      pixel = PixelOf(k + tile_k_ + skipped);
    });
  }

  const Problem& problem_;
  const CUtensorMap& map_;
  const WorkTile& work_;
  Pipeline<Config>& pipeline_;
  int tile_k_;
  bool multicast_;
  int batch_;
  int first_;
};

// Loads the operand of one epilogue op through the pipeline, as one TMA tile for each subtile.
template <class Config>
class EpilogueOperandLoader {
 public:
  KERNELGATE_DEVICE EpilogueOperandLoader(const Problem& problem, const TensorMaps& maps,
                                          const WorkTile& work, int op)
      : map_(maps.epilogue[op]),
        one_row_(problem.epilogue[op].operand.row_stride == 0),
        corner_{problem.epilogue[op].operand.batch_stride == 0 ? 0 : work.batch,
                one_row_ ? 0 : work.row, work.column} {}

  KERNELGATE_DEVICE void Prefetch(int subtile) const {
    device::TmaPrefetch(&map_, corner_.column + subtile * kSubtileColumns, corner_.row,
                        corner_.batch);
  }

  // The full barrier counts both producers, so the one that loads nothing still arrives at each
  // stage.
  KERNELGATE_DEVICE void Load(Pipeline<Config>& pipeline, bool loads) const {
#pragma unroll 1
    for (int begin = 0; begin < Config::kSubtiles;
         begin += Config::kSubtilesPerStage, pipeline.Advance()) {
      const int count = loads ? min(Config::kSubtiles - begin, Config::kSubtilesPerStage) : 0;
      const uint32_t mbarrier =
          pipeline.ProducerAcquire(count * (one_row_ ? kSwizzledRowBytes : Config::kABytes));
#pragma unroll 1
      for (int i = 0; i < count; ++i) {
        device::TmaLoad(&map_, corner_.column + (begin + i) * kSubtileColumns, corner_.row,
                        corner_.batch, {pipeline.data() + i * Config::kABytes, mbarrier});
      }
    }
  }

 private:
  const CUtensorMap& map_;
  bool one_row_;
  Coord corner_;
};

// Runs one producer for one work tile. Bit i of `tma_operands` is set if epilogue op i has an
// operand to load.
template <class Config>
KERNELGATE_DEVICE void Produce(Side side, const Problem& problem, const TensorMaps& maps,
                               const WorkTile& work, int tile_k, Multicast multicast,
                               int tma_operands, Pipeline<Config>& pipeline) {
  if (side == Side::kA) {
    // All blocks reach their epilogues at about the same time, and DRAM could not serve them all at
    // once. So every other one of the last k-tiles prefetches a subtile of the epilogue's operands
    // into the L2 cache. They start three k-tiles early for each subtile, so the last has time to
    // arrive.
    int subtile = tma_operands % 2 == 1 ? 0 : Config::kSubtiles;
    const int end = tma_operands >= 2 ? 2 * Config::kSubtiles : Config::kSubtiles;
    int prefetch_k = subtile == end
                         ? INT32_MAX
                         : max(work.k_begin + tile_k,
                               work.k_end - (3 * (end - subtile) + Config::kStages) * tile_k);
    TmaLoader<Config, Side::kA>(problem, maps.a, work, tile_k, multicast == Multicast::kA, pipeline)
        .Run([&](int k) {
          if (k < prefetch_k) return;
          EpilogueOperandLoader<Config>(problem, maps, work, subtile / Config::kSubtiles)
              .Prefetch(subtile % Config::kSubtiles);
          prefetch_k = ++subtile == end ? INT32_MAX : k + 2 * tile_k;
        });
  } else {
    TmaLoader<Config, Side::kB>(problem, maps.b, work, tile_k, multicast == Multicast::kB, pipeline)
        .Run([](int) {});
  }
#pragma unroll 1
  for (int op = 0; tma_operands >> op != 0; ++op) {
    if ((tma_operands >> op) % 2 == 1)
      EpilogueOperandLoader<Config>(problem, maps, work, op).Load(pipeline, side == Side::kA);
  }
}

}  // namespace kernelgate::kernels::gemm::hopper

#endif  // KERNELGATE_KERNELS_GEMM_HOPPER_PRODUCER_H_
