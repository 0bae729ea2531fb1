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
  static constexpr int kSubtileValues = kSubtileColumns / 2;
  using Subtile = float[kSubtileValues];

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
  // mainloop. Each branch is taken once for the whole tile, because a warp scheduler has only two
  // consumer warps, too few to hide the latency of branches.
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

  KERNELGATE_DEVICE bool CanRunStoreOnly(const Problem& problem) const {
    return first_.identity_epilogue && !SumsAreIntegers() && problem.c.column_stride == 1 &&
           (first_.c.type == kF16 || first_.c.type == kBF16);
  }

  // This path only rounds the sums, and writes them to a 16-bit C that TMA cannot store.
  KERNELGATE_DEVICE void RunStoreOnly(Accumulators& accumulators, const Problem& problem,
                                      const WorkTile& work) {
    Fragments rounded[Config::kSubtiles];
    ForEachSubtile(accumulators,
                   [&](int subtile, Subtile& values) { Round(values, rounded[subtile]); });
#pragma unroll 1
    for (int subtile = 0; subtile < Config::kSubtiles; ++subtile) {
      const Coord corner = CornerOf(work, subtile);
      if (corner.column >= problem.extent(Side::kB)) break;
      StoreRows(Stage(rounded[0]), problem, corner);
      // Registers cannot be indexed at run time, so the other subtiles move down.
#pragma unroll
      for (int i = 0; i < (Config::kSubtiles - 1) * 16; ++i)
        rounded[i / 16][i / 4 % 4][i % 4] = rounded[i / 16 + 1][i / 4 % 4][i % 4];
    }
    __syncwarp();
    // The next wgmma counts as reading the accumulators. Overwriting them frees their registers
    // for the loop above.
#pragma unroll
    for (uint32_t& accumulator : accumulators) accumulator = 0;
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

  // Rounds a subtile to a 16-bit C, and starts to store it.
  KERNELGATE_DEVICE void Store(const Subtile& values, const Problem& problem,
                               const TensorMaps& maps, const WorkTile& work, int subtile) {
    Fragments fragments;
    Round(values, fragments);
    const char* staged = Stage(fragments);
    const Coord corner = CornerOf(work, subtile);
    if constexpr (Config::kRegisterProducer) {
      StoreRows(staged, problem, corner);
    } else {
      device::FenceProxyAsync();
      __syncwarp();
      if (device::ElectOne()) {
        device::TmaStore(&maps.c, corner.column, corner.row, corner.batch,
                         device::SharedAddress(staged));
      }
      __syncwarp();
    }
  }

 private:
  // These hold a subtile in C's 16-bit type.
  using Fragments = uint32_t[4][4];

  KERNELGATE_DEVICE bool SumsAreIntegers() const {
    return !Config::kRegisterProducer && first_.a.type == kI8;
  }
  KERNELGATE_DEVICE int Lane() const { return lane_; }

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

  KERNELGATE_DEVICE void Round(const Subtile& values, Fragments& fragments) const {
    if (first_.c.type == kF16) {
#pragma unroll
      for (int i = 0; i < 16; ++i)
        fragments[i / 4][i % 4] = device::EncodeWord<device::Half>(values + 2 * i);
    } else {
#pragma unroll
      for (int i = 0; i < 16; ++i)
        fragments[i / 4][i % 4] = device::EncodeWord<device::BFloat16>(values + 2 * i);
    }
  }

  // Writes a subtile to the staging buffer with stmatrix, and returns where. The buffer holds two
  // subtiles, so one is written while the other is stored.
  KERNELGATE_DEVICE const char* Stage(const Fragments& fragments) {
    const char* staged = staging_ + next_buffer_;
    const uint32_t tile = device::SharedAddress(staged);
    next_buffer_ ^= kWarpStagingBytes / 2;
    device::TmaStoreWait<1>();
    __syncwarp();
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      device::StMatrix(tile + device::SwizzledOffset(Lane() % 16, 2 * i + Lane() / 16),
                       fragments[i]);
    }
    return staged;
  }

  // Copies a staged subtile to rows that TMA cannot store, because they are unaligned or unevenly
  // spaced. Neighbouring lanes write neighbouring addresses.
  KERNELGATE_DEVICE void StoreRows(const char* staged, const Problem& problem,
                                   const Coord& corner) const {
    // Lane r finds the start of row r, and passes it to the others by shuffles.
    const int own_row = corner.row + Lane() % kWarpRows;
    int64_t offset = own_row * problem.c.row_stride;
    if (!Config::kRegisterProducer && problem.c_pixels.used) {
      const IndexDecoder::Indices pixel = problem.c_pixels.rows.Decode(own_row);
      offset = problem.c_pixels.Offset(pixel.outer, pixel.inner);
    }
    offset += corner.batch * problem.c.batch_stride + corner.column;
    auto* c = static_cast<uint16_t*>(problem.c.data);
    const int rows = ClampCount(problem.m - corner.row, kWarpRows);
    const int columns = problem.extent(Side::kB) - corner.column;
    __syncwarp();
    if (__all_sync(~0u, reinterpret_cast<uintptr_t>(c + offset) % 16 == 0 && columns % 8 == 0)) {
#pragma unroll
      for (int first = 0; first < kWarpRows; first += 4) {
        const int row = first + Lane() / 8, vector = Lane() % 8;
        uint16_t* to = c + __shfl_sync(~0u, offset, row) + 8 * vector;
        if (row >= rows || 8 * vector >= columns) continue;
        __stcg(reinterpret_cast<uint4*>(to),
               *reinterpret_cast<const uint4*>(staged + device::SwizzledOffset(row, vector)));
      }
      return;
    }
    // As many rows as the registers allow are read before any is stored, to overlap their
    // latencies.
    constexpr int kBatch = Config::kRegisterProducer ? 2 : Config::kN == 256 ? 4 : 8;
#pragma unroll 1
    for (int first = 0; first < rows; first += kBatch) {
      uint16_t* to[kBatch];
      uint16_t values[kBatch][2];
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        to[i] = c + __shfl_sync(~0u, offset, first + i) + Lane();
#pragma unroll
        for (int half = 0; half < 2; ++half) {
          values[i][half] = reinterpret_cast<const uint16_t*>(
              staged + device::SwizzledOffset(first + i, 4 * half + Lane() / 8))[Lane() % 8];
        }
      }
#pragma unroll
      for (int i = 0; i < 2 * kBatch; ++i) {
        const int column = i % 2 * kWarpSize;
        if (first + i / 2 < rows && column + Lane() < columns)
          __stcg(to[i / 2] + column, values[i / 2][i % 2]);
      }
    }
  }

  KERNELGATE_DEVICE Coord CornerOf(const WorkTile& work, int subtile) const {
    return {work.batch, work.row + warp_row_, work.column + subtile * kSubtileColumns};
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
