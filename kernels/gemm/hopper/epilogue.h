// Each consumer warp runs the epilogue on its own 16 rows of the tile, one subtile of 64 columns at
// a time. The warps do not wait for each other.
#ifndef KERNELGATE_KERNELS_GEMM_HOPPER_EPILOGUE_H_
#define KERNELGATE_KERNELS_GEMM_HOPPER_EPILOGUE_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/epilogue.h"
#include "kernelgate/kernels/gemm/hopper/pipeline.h"
#include "kernelgate/kernels/gemm/layouts.h"
#include "kernelgate/runtime/kernel/hopper/tma.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::kernels::gemm::hopper {

template <class Config>
class Epilogue {
 public:
  using Accumulators = typename Config::Accumulators;

  // `first` is the first group, whose types and epilogue ops are those of all groups.
  KERNELGATE_DEVICE Epilogue(const Problem& first, char* shared, int warp)
      : first_(first),
        staging_(shared + Config::kStagingOffset + warp * kWarpStagingBytes),
        warp_row_(warp * kWarpRows) {}

  // Call this after each mainloop. Otherwise the compiler would keep values that derive from the
  // lane's index in registers throughout the mainloop, which has none to spare.
  KERNELGATE_DEVICE void ReadLaneId() { asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane_)); }

  // Stores the raw accumulators for the split-K reduction. `tile` is this block's part of a slot.
  KERNELGATE_DEVICE void StorePartialSums(const Accumulators& accumulators, const WorkTile& work,
                                          uint32_t* tile, int pitch) const {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int row = warp_row_ + 8 * half + Lane() / 4;
      if (work.row + row >= first_.m) continue;
      auto* to = reinterpret_cast<uint2*>(tile + row * pitch) + Lane() % 4;
#pragma unroll
      for (int j = 0; j < Config::kN / 8; ++j)
        to[4 * j] = {accumulators[4 * j + 2 * half], accumulators[4 * j + 2 * half + 1]};
    }
  }

  // This is the fast path, which needs CanUseRegisterEpilogue(). The accumulators stay in their
  // registers, the operands arrive through the pipeline, and the TMA stores overlap the next tile's
  // mainloop. Each branch is taken once for the whole tile, because two warps on a scheduler cannot
  // hide the cost of branches.
  KERNELGATE_DEVICE void RunInRegisters(Accumulators& accumulators, const Problem& problem,
                                        const TensorMaps& maps, const WorkTile& work,
                                        Pipeline<Config>& pipeline) {
    if (SumsAreIntegers()) {
#pragma unroll
      for (uint32_t& result : accumulators)
        result = __float_as_uint(static_cast<float>(static_cast<int32_t>(result)));
    }
    GemmActivation last = GemmActivation::kNone;
    if (!first_.identity_epilogue) {
      if (first_.alpha != 1) {
        const auto alpha = static_cast<float>(first_.alpha);
        ForEachSubtile(accumulators, [&](int, Subtile& values) {
#pragma unroll
          for (float& value : values) value *= alpha;
        });
      }
#pragma unroll 1
      for (int i = 0; i < kGemmEpilogueOps; ++i) {
        const GemmEpilogueOp& op = first_.epilogue[i];
        if (IsNoOp(op)) continue;
        if (last != GemmActivation::kNone) {
          ForEachSubtile(accumulators,
                         [](int, Subtile& values) { Activate(GemmActivation::kRelu, values); });
        }
        last = op.activation;
        if (Config::kRegisterProducer || op.combine == GemmCombine::kNone) continue;
        if (!HasTmaOperand(op)) {
          CombineWithFloats(op, problem, problem.epilogue[i].operand, work, accumulators);
        } else {
          const bool one_row = problem.epilogue[i].operand.row_stride == 0;
          first_.c.type == kF16
              ? CombineWithTmaOperand<device::Half>(op, one_row, pipeline, accumulators)
              : CombineWithTmaOperand<device::BFloat16>(op, one_row, pipeline, accumulators);
        }
      }
    }
    // The last activation works on one subtile while the one before is stored.
    const bool only_store = last == GemmActivation::kNone && !first_.row_sums.wanted;
    if (only_store) {
      return ForEachSubtile(accumulators, [&](int subtile, Subtile& values) {
        Store(values, problem, maps, work, subtile);
      });
    }
    ForEachSubtile(accumulators, [&](int subtile, Subtile& values) {
      Activate(last, values);
      if (first_.row_sums.wanted) SumRows(values, work, subtile);
      Store(values, problem, maps, work, subtile);
    });
  }

  // This path handles any types and strides. It rearranges each subtile through the staging buffer,
  // so that each lane has neighbouring columns for ApplyEpilogue().
  KERNELGATE_DEVICE void RunGeneric(const Accumulators& accumulators, const Problem& problem,
                                    const WorkTile& work) const {
    auto* vectors = reinterpret_cast<OutputVector<float>*>(staging_);
    constexpr int kVectors = kSubtileColumns / kOutputWidth;
#pragma unroll 1
    for (int subtile = 0; subtile < Config::kSubtiles; ++subtile) {
      Subtile values;
      CopySubtile(accumulators, subtile, values);
#pragma unroll
      for (int i = 0; i < kSubtileValues; i += 2) {
        const int row = i / 2 % 2 * 8 + Lane() / 4;
        reinterpret_cast<float2*>(vectors + row * kVectors +
                                  (i / 4 ^ row % kVectors))[Lane() % 4] = {values[i],
                                                                           values[i + 1]};
      }
      __syncwarp();
      const int vector = Lane() % kVectors;
#pragma unroll 1
      for (int row = Lane() / kVectors; row < kWarpRows; row += kWarpSize / kVectors) {
        ApplyEpilogue(problem,
                      {work.batch, work.row + warp_row_ + row,
                       work.column + subtile * kSubtileColumns + vector * kOutputWidth},
                      SumsAreIntegers(), vectors[row * kVectors + (vector ^ row % kVectors)]);
      }
      __syncwarp();
    }
  }

  // Prefetches into the L2 cache the epilogue's operands that do not arrive through the pipeline.
  static KERNELGATE_DEVICE void PrefetchOperands(const Problem& problem, const WorkTile& work,
                                                 int tma_operands) {
#pragma unroll 1
    for (int i = 0; i < kGemmEpilogueOps; ++i) {
      if ((tma_operands >> i) % 2 == 1) continue;
      const GemmEpilogueOp& op = problem.epilogue[i];
      const GemmTensor<const void*>& tensor = op.operand;
      const bool by_rows = tensor.column_stride == 1;
      if (op.combine == GemmCombine::kNone ||
          (by_rows ? tensor.row_stride <= 1 : tensor.row_stride != 1))
        continue;
      const int rows = ClampCount(problem.m - work.row, Config::kM);
      const int columns = ClampCount(problem.n - work.column, Config::kN);
      const int size = tensor.type == kF32 ? 4 : tensor.type == kI8 ? 1 : 2;
      const int bytes = (by_rows ? columns : rows) * size / 16 * 16;
      const int64_t corner = work.batch * tensor.batch_stride + work.row * tensor.row_stride +
                             work.column * tensor.column_stride;
#pragma unroll 1
      for (int line = threadIdx.x; line < (by_rows ? rows : columns);
           line += Config::kConsumerWarps * kWarpSize) {
        const char* first =
            static_cast<const char*>(tensor.data) +
            (corner + line * (by_rows ? tensor.row_stride : tensor.column_stride)) * size;
        if (bytes > 0 && reinterpret_cast<uintptr_t>(first) % 16 == 0)
          device::BulkPrefetch(first, bytes);
      }
    }
    __syncwarp();
  }

 private:
  static constexpr int kSubtileValues = kSubtileColumns / 2;
  using Subtile = float[kSubtileValues];

  KERNELGATE_DEVICE bool SumsAreIntegers() const {
    return !Config::kRegisterProducer && first_.a.type == kI8;
  }
  KERNELGATE_DEVICE int Lane() const { return lane_; }

  // Registers cannot be indexed at run time.
  static KERNELGATE_DEVICE void CopySubtile(const Accumulators& accumulators, int subtile,
                                            Subtile& values) {
#pragma unroll
    for (int each = 0; each < Config::kSubtiles; ++each) {
      if (each != subtile) continue;
#pragma unroll
      for (int i = 0; i < kSubtileValues; ++i)
        values[i] = __uint_as_float(accumulators[each * kSubtileValues + i]);
    }
  }

  // Lets `change` modify the accumulators of each subtile, as floats.
  template <class Change>
  static KERNELGATE_DEVICE void ForEachSubtile(Accumulators& accumulators, Change change) {
#pragma unroll
    for (int subtile = 0; subtile < Config::kSubtiles; ++subtile) {
      Subtile values;
      CopySubtile(accumulators, subtile, values);
      change(subtile, values);
#pragma unroll
      for (int i = 0; i < kSubtileValues; ++i)
        accumulators[subtile * kSubtileValues + i] = __float_as_uint(values[i]);
    }
  }

  // Reads an operand from the pipeline stages with ldmatrix, in the layout of the accumulators.
  template <class T>
  KERNELGATE_DEVICE void CombineWithTmaOperand(const GemmEpilogueOp& op, bool one_row,
                                               Pipeline<Config>& pipeline,
                                               Accumulators& accumulators) const {
    const int row = one_row ? 0 : warp_row_ + Lane() % 16;
    const auto combine = [&](const GemmEpilogueOp known) {
      ForEachSubtile(accumulators, [&](int subtile, Subtile& values) {
        const int in_stage = subtile % Config::kSubtilesPerStage;
        if (in_stage == 0) pipeline.ConsumerWait();
        Subtile operand;
#pragma unroll
        for (int i = 0; i < kSubtileValues / 8; ++i) {
          device::Vector<T> fragment;
          device::LdMatrix(pipeline.data() + in_stage * Config::kABytes +
                               device::SwizzledOffset(row, 2 * i + Lane() / 16),
                           fragment.words);
#pragma unroll
          for (int j = 0; j < 8; ++j) operand[8 * i + j] = fragment[j];
        }
        Combine(known, operand, values);
        if (in_stage == Config::kSubtilesPerStage - 1 || subtile == Config::kSubtiles - 1) {
          // TMA refills the stage through the async proxy, which the mbarrier alone does not order
          // after these reads.
          device::FenceProxyAsync();
          __syncwarp();
          pipeline.ConsumerRelease(pipeline.stage());
          pipeline.Advance();
        }
      });
    };
    if (op.combine == GemmCombine::kAdd) {
      combine({.combine = GemmCombine::kAdd, .factor = op.factor});
    } else {
      combine({.combine = GemmCombine::kMultiply});
    }
  }

  // A warp's loads cover whole sectors whether the operand is row- or column-major.
  KERNELGATE_DEVICE void CombineWithFloats(const GemmEpilogueOp& op, const Problem& problem,
                                           const GemmTensor<const void*>& tensor,
                                           const WorkTile& work, Accumulators& accumulators) const {
    const int row = work.row + warp_row_ + Lane() / 4;
    const int column = work.column + Lane() % 4 * 2;
    const int64_t column_stride = tensor.column_stride;
    const float* rows[2];
    int columns_left[2];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      rows[half] = static_cast<const float*>(tensor.data) + work.batch * tensor.batch_stride +
                   (row + 8 * half) * tensor.row_stride + column * column_stride;
      columns_left[half] = row + 8 * half < problem.m ? problem.extent(Side::kB) - column : 0;
    }
    ForEachSubtile(accumulators, [&](int subtile, Subtile& values) {
      Subtile operand;
#pragma unroll
      for (int i = 0; i < kSubtileValues; ++i) {
        const int half = i / 2 % 2;
        const bool inside = subtile * kSubtileColumns + i / 4 * 8 + i % 2 < columns_left[half];
        operand[i] = inside ? __ldg(rows[half] + i % 2 * column_stride) : 0;
        if (i % 2 == 1) rows[half] += 8 * column_stride;
      }
      Combine(op, operand, values);
    });
  }

  // Copies a staged subtile to rows of any alignment, with neighbouring lanes at neighbouring
  // elements.
  KERNELGATE_DEVICE void StoreUnaligned(const char* tile, const Problem& problem,
                                        const Coord& corner) const {
    const int64_t row_stride = problem.c.row_stride;
    uint16_t* to = static_cast<uint16_t*>(problem.c.data) + corner.batch * problem.c.batch_stride +
                   corner.row * row_stride + corner.column;
    const int rows = ClampCount(problem.m - corner.row, kWarpRows);
    const int columns = problem.extent(Side::kB) - corner.column;
#pragma unroll 4
    for (int row = 0; row < rows; ++row, to += row_stride) {
#pragma unroll
      for (int first = 0; first < kSubtileColumns; first += kWarpSize) {
        const int column = first + Lane();
        const auto* vector =
            reinterpret_cast<const uint16_t*>(tile + device::SwizzledOffset(row, column / 8));
        if (column < columns) __stcg(to + column, vector[column % 8]);
      }
    }
  }

  // Rounds a subtile to C's type, writes it to the staging buffer with stmatrix, and stores it with
  // TMA. The buffer holds two subtiles, so one is written while the other is stored.
  KERNELGATE_DEVICE void Store(const Subtile& values, const Problem& problem,
                               const TensorMaps& maps, const WorkTile& work, int subtile) {
    uint32_t fragments[4][4];
    if (first_.c.type == kF16) {
#pragma unroll
      for (int i = 0; i < 16; ++i)
        fragments[i / 4][i % 4] = device::EncodeWord<device::Half>(values + 2 * i);
    } else {
#pragma unroll
      for (int i = 0; i < 16; ++i)
        fragments[i / 4][i % 4] = device::EncodeWord<device::BFloat16>(values + 2 * i);
    }
    const char* written = staging_ + next_buffer_;
    const uint32_t tile = device::SharedAddress(written);
    next_buffer_ ^= kWarpStagingBytes / 2;
    device::TmaStoreWait<1>();
    __syncwarp();
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      device::StMatrix(tile + device::SwizzledOffset(Lane() % 16, 2 * i + Lane() / 16),
                       fragments[i]);
    }
    const Coord corner = {work.batch, work.row + warp_row_,
                          work.column + subtile * kSubtileColumns};
    if constexpr (Config::kRegisterProducer) {
      __syncwarp();
      StoreUnaligned(written, problem, corner);
    } else {
      device::FenceProxyAsync();
      __syncwarp();
      if (device::ElectOne())
        device::TmaStore(&maps.c, corner.column, corner.row, corner.batch, tile);
      __syncwarp();
    }
  }

  // Past the last column, sums and operands are zero, and so is every activation of them.
  KERNELGATE_DEVICE void SumRows(const Subtile& values, const WorkTile& work, int subtile) const {
    static_assert(kSubtileColumns == kSumColumns);
    RowSum sums[2] = {};
#pragma unroll
    for (int i = 0; i < kSubtileValues; ++i) {
      sums[i / 2 % 2].of_values += values[i];
      sums[i / 2 % 2].of_squares += values[i] * values[i];
    }
    // The even lanes of a row take the upper of its two halves, and the odd ones the lower.
    const bool odd = Lane() % 2 == 1;
    const RowSum kept = odd ? RowSum(sums[1]) : RowSum(sums[0]);
    const RowSum given = odd ? RowSum(sums[0]) : RowSum(sums[1]);
    RowSum sum = kept + device::ShuffleXor(given, 1);
    sum = sum + device::ShuffleXor(sum, 2);
    const int row = work.row + warp_row_ + (odd ? 8 : 0) + Lane() / 4;
    const int column = work.column + subtile * kSubtileColumns;
    if (Lane() % 4 < 2 && row < first_.m && column < first_.n)
      first_.PartialRowSum(work.batch, row, column) = sum;
  }

  const Problem& first_;
  char* staging_;
  int warp_row_;
  int lane_ = 0;
  uint32_t next_buffer_ = 0;
};

}  // namespace kernelgate::kernels::gemm::hopper

#endif  // KERNELGATE_KERNELS_GEMM_HOPPER_EPILOGUE_H_
