// Takes one wave's 16 rows of results to memory, a chunk at a time. Waves do not wait for each
// other.
#ifndef KERNELGATE_KERNELS_GEMM_HOPPER_DRAIN_H_
#define KERNELGATE_KERNELS_GEMM_HOPPER_DRAIN_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/epilogue.h"
#include "kernelgate/kernels/gemm/forms.h"
#include "kernelgate/kernels/gemm/hopper/ring.h"
#include "kernelgate/runtime/kernel/hopper/tensor_copy.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::kernels::gemm::hopper {

template <class Shape>
class Drain {
 public:
  using Results = typename Shape::Results;

  // `form` is the first group, whose types and stages are those of all.
  KERNELGATE_DEVICE Drain(const Problem& form, char* shared, int wave)
      : form_(form),
        room_(shared + Shape::kRooms + wave * kWaveRoomBytes),
        top_(wave * kWaveRows) {}

  // Call after each main loop. What is computed from the lane's index would otherwise be kept in
  // registers through the next one, which has none to spare.
  KERNELGATE_DEVICE void FindLane() { asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane_)); }

  // `tile` is this block's part of a slot.
  KERNELGATE_DEVICE void ToPartials(const Results& results, const Work& work, uint32_t* tile,
                                    int pitch) const {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int row = top_ + 8 * half + Lane() / 4;
      if (work.row + row >= form_.m) continue;
      auto* to = reinterpret_cast<uint2*>(tile + row * pitch) + Lane() % 4;
#pragma unroll
      for (int j = 0; j < Shape::kN / 8; ++j)
        to[4 * j] = {results[4 * j + 2 * half], results[4 * j + 2 * half + 1]};
    }
  }

  // Where SuitsFragmentEpilogue(). The results stay where wgmma left them, their operands come
  // through the ring, and the stores go on while the next tile is multiplied. Each choice is made
  // once for the whole tile, as two waves to a scheduler cannot hide the cost of branches.
  KERNELGATE_DEVICE void InBoxes(Results& results, const Problem& problem, const Maps& maps,
                                 const Work& work, Ring<Shape>& ring) {
    if (SumsAreIntegers()) {
#pragma unroll
      for (uint32_t& result : results)
        result = __float_as_uint(static_cast<float>(static_cast<int32_t>(result)));
    }
    GemmActivation last = GemmActivation::kNone;
    if (!form_.plain) {
      if (form_.alpha != 1) {
        const auto alpha = static_cast<float>(form_.alpha);
        ForEachChunk(results, [&](int, Chunk& values) {
#pragma unroll
          for (float& value : values) value *= alpha;
        });
      }
#pragma unroll 1
      for (int i = 0; i < kGemmStages; ++i) {
        const GemmStage& stage = form_.stages[i];
        if (IsIdle(stage)) continue;
        if (last != GemmActivation::kNone) {
          ForEachChunk(results,
                       [](int, Chunk& values) { Activate(GemmActivation::kRelu, values); });
        }
        last = stage.activation;
        if (Shape::kThroughRegisters || stage.combine == GemmCombine::kNone) continue;
        if (!HasBoxedOperand(stage)) {
          CombineWithFloats(stage, problem, problem.stages[i].operand, work, results);
        } else {
          const bool one_row = problem.stages[i].operand.row_stride == 0;
          form_.c.type == kF16 ? CombineWith<device::Half>(stage, one_row, ring, results)
                               : CombineWith<device::BFloat16>(stage, one_row, ring, results);
        }
      }
    }
    // The last activation works on one chunk while the one before is stored.
    const bool finished = last == GemmActivation::kNone && !form_.row_sums.wanted;
    if (finished) {
      return ForEachChunk(
          results, [&](int chunk, Chunk& values) { Store(values, problem, maps, work, chunk); });
    }
    ForEachChunk(results, [&](int chunk, Chunk& values) {
      Activate(last, values);
      if (form_.row_sums.wanted) SumRows(values, work, chunk);
      Store(values, problem, maps, work, chunk);
    });
  }

  // For any types and strides.
  KERNELGATE_DEVICE void InRuns(const Results& results, const Problem& problem,
                                const Work& work) const {
    auto* runs = reinterpret_cast<Run<float>*>(room_);
    constexpr int kRuns = kChunkColumns / kRunWidth;
#pragma unroll 1
    for (int chunk = 0; chunk < Shape::kChunks; ++chunk) {
      Chunk values;
      Take(results, chunk, values);
#pragma unroll
      for (int i = 0; i < kChunkValues; i += 2) {
        const int row = i / 2 % 2 * 8 + Lane() / 4;
        reinterpret_cast<float2*>(runs + row * kRuns + (i / 4 ^ row % kRuns))[Lane() % 4] = {
            values[i], values[i + 1]};
      }
      __syncwarp();
      const int run = Lane() % kRuns;
#pragma unroll 1
      for (int row = Lane() / kRuns; row < kWaveRows; row += kLanes / kRuns) {
        FinishRun(problem,
                  {work.batch, work.row + top_ + row,
                   work.column + chunk * kChunkColumns + run * kRunWidth},
                  SumsAreIntegers(), runs[row * kRuns + (run ^ row % kRuns)]);
      }
      __syncwarp();
    }
  }

  // Brings the operands that do not come through the ring as far as the L2 cache.
  static KERNELGATE_DEVICE void PrefetchOperands(const Problem& problem, const Work& work,
                                                 int boxed) {
#pragma unroll 1
    for (int i = 0; i < kGemmStages; ++i) {
      if ((boxed >> i) % 2 == 1) continue;
      const GemmStage& stage = problem.stages[i];
      const GemmTensor<const void*>& tensor = stage.operand;
      const bool by_rows = tensor.column_stride == 1;
      if (stage.combine == GemmCombine::kNone ||
          (by_rows ? tensor.row_stride <= 1 : tensor.row_stride != 1))
        continue;
      const int rows = ClampCount(problem.m - work.row, Shape::kM);
      const int columns = ClampCount(problem.n - work.column, Shape::kN);
      const int size = tensor.type == kF32 ? 4 : tensor.type == kI8 ? 1 : 2;
      const int bytes = (by_rows ? columns : rows) * size / 16 * 16;
      const int64_t corner = work.batch * tensor.batch_stride + work.row * tensor.row_stride +
                             work.column * tensor.column_stride;
#pragma unroll 1
      for (int line = threadIdx.x; line < (by_rows ? rows : columns);
           line += Shape::kWaves * kLanes) {
        const char* first =
            static_cast<const char*>(tensor.data) +
            (corner + line * (by_rows ? tensor.row_stride : tensor.column_stride)) * size;
        if (bytes > 0 && reinterpret_cast<uintptr_t>(first) % 16 == 0)
          device::PrefetchBytes(first, bytes);
      }
    }
    __syncwarp();
  }

 private:
  static constexpr int kChunkValues = kChunkColumns / 2;
  using Chunk = float[kChunkValues];

  KERNELGATE_DEVICE bool SumsAreIntegers() const {
    return !Shape::kThroughRegisters && form_.a.type == kI8;
  }
  KERNELGATE_DEVICE int Lane() const { return lane_; }

  // Registers cannot be indexed at run time.
  static KERNELGATE_DEVICE void Take(const Results& results, int chunk, Chunk& values) {
#pragma unroll
    for (int each = 0; each < Shape::kChunks; ++each) {
      if (each != chunk) continue;
#pragma unroll
      for (int i = 0; i < kChunkValues; ++i)
        values[i] = __uint_as_float(results[each * kChunkValues + i]);
    }
  }

  template <class Change>
  static KERNELGATE_DEVICE void ForEachChunk(Results& results, Change change) {
#pragma unroll
    for (int chunk = 0; chunk < Shape::kChunks; ++chunk) {
      Chunk values;
      Take(results, chunk, values);
      change(chunk, values);
#pragma unroll
      for (int i = 0; i < kChunkValues; ++i)
        results[chunk * kChunkValues + i] = __float_as_uint(values[i]);
    }
  }

  template <class T>
  KERNELGATE_DEVICE void CombineWith(const GemmStage& stage, bool one_row, Ring<Shape>& ring,
                                     Results& results) const {
    const int row = one_row ? 0 : top_ + Lane() % 16;
    const auto combine = [&](const GemmStage known) {
      ForEachChunk(results, [&](int chunk, Chunk& values) {
        const int box = chunk % Shape::kChunksPerStage;
        if (box == 0) ring.AwaitData();
        Chunk operand;
#pragma unroll
        for (int i = 0; i < kChunkValues / 8; ++i) {
          device::Vector<T> square;
          device::LoadSquare(
              ring.data() + box * Shape::kABytes + device::SwizzledOffset(row, 2 * i + Lane() / 16),
              square.words);
#pragma unroll
          for (int j = 0; j < 8; ++j) operand[8 * i + j] = square[j];
        }
        Combine(known, operand, values);
        if (box == Shape::kChunksPerStage - 1 || chunk == Shape::kChunks - 1) {
          // TMA refills the stage through the async proxy, which the mbarrier alone does not order
          // after these reads.
          device::PublishToCopies();
          __syncwarp();
          ring.GiveBack(ring.stage());
          ring.Advance();
        }
      });
    };
    if (stage.combine == GemmCombine::kAdd) {
      combine({.combine = GemmCombine::kAdd, .factor = stage.factor});
    } else {
      combine({.combine = GemmCombine::kMultiply});
    }
  }

  // A wave's loads cover whole sectors whether the operand is row- or column-major.
  KERNELGATE_DEVICE void CombineWithFloats(const GemmStage& stage, const Problem& problem,
                                           const GemmTensor<const void*>& tensor, const Work& work,
                                           Results& results) const {
    const int row = work.row + top_ + Lane() / 4;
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
    ForEachChunk(results, [&](int chunk, Chunk& values) {
      Chunk operand;
#pragma unroll
      for (int i = 0; i < kChunkValues; ++i) {
        const int half = i / 2 % 2;
        const bool inside = chunk * kChunkColumns + i / 4 * 8 + i % 2 < columns_left[half];
        operand[i] = inside ? __ldg(rows[half] + i % 2 * column_stride) : 0;
        if (i % 2 == 1) rows[half] += 8 * column_stride;
      }
      Combine(stage, operand, values);
    });
  }

  // From a box to rows of any alignment, with neighbouring lanes at neighbouring elements.
  KERNELGATE_DEVICE void CopyOut(const char* box, const Problem& problem,
                                 const Place& corner) const {
    const int64_t row_stride = problem.c.row_stride;
    uint16_t* to = static_cast<uint16_t*>(problem.c.data) + corner.batch * problem.c.batch_stride +
                   corner.row * row_stride + corner.column;
    const int rows = ClampCount(problem.m - corner.row, kWaveRows);
    const int columns = problem.extent(Side::kB) - corner.column;
#pragma unroll 4
    for (int row = 0; row < rows; ++row, to += row_stride) {
#pragma unroll
      for (int first = 0; first < kChunkColumns; first += kLanes) {
        const int column = first + Lane();
        const auto* vector =
            reinterpret_cast<const uint16_t*>(box + device::SwizzledOffset(row, column / 8));
        if (column < columns) __stcg(to + column, vector[column % 8]);
      }
    }
  }

  // The room holds two boxes, so that one is written while the other is stored.
  KERNELGATE_DEVICE void Store(const Chunk& values, const Problem& problem, const Maps& maps,
                               const Work& work, int chunk) {
    uint32_t squares[4][4];
    if (form_.c.type == kF16) {
#pragma unroll
      for (int i = 0; i < 16; ++i)
        squares[i / 4][i % 4] = device::EncodeWord<device::Half>(values + 2 * i);
    } else {
#pragma unroll
      for (int i = 0; i < 16; ++i)
        squares[i / 4][i % 4] = device::EncodeWord<device::BFloat16>(values + 2 * i);
    }
    const char* written = room_ + next_box_;
    const uint32_t box = device::SharedAddress(written);
    next_box_ ^= kWaveRoomBytes / 2;
    device::AwaitStores<1>();
    __syncwarp();
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      device::StoreSquare(box + device::SwizzledOffset(Lane() % 16, 2 * i + Lane() / 16),
                          squares[i]);
    }
    const Place corner = {work.batch, work.row + top_, work.column + chunk * kChunkColumns};
    if constexpr (Shape::kThroughRegisters) {
      __syncwarp();
      CopyOut(written, problem, corner);
    } else {
      device::PublishToCopies();
      __syncwarp();
      if (device::IsChosenLane())
        device::StoreBox(&maps.c, corner.column, corner.row, corner.batch, box);
      __syncwarp();
    }
  }

  // Past the last column, sums and operands are zero, and so is every activation of them.
  KERNELGATE_DEVICE void SumRows(const Chunk& values, const Work& work, int chunk) const {
    static_assert(kChunkColumns == kSumColumns);
    RowSum sums[2] = {};
#pragma unroll
    for (int i = 0; i < kChunkValues; ++i) {
      sums[i / 2 % 2].of_values += values[i];
      sums[i / 2 % 2].of_squares += values[i] * values[i];
    }
    // The even lanes of a row take the upper of its two halves, and the odd ones the lower.
    const bool odd = Lane() % 2 == 1;
    const RowSum kept = odd ? RowSum(sums[1]) : RowSum(sums[0]);
    const RowSum given = odd ? RowSum(sums[0]) : RowSum(sums[1]);
    RowSum sum = kept + device::ShuffleXor(given, 1);
    sum = sum + device::ShuffleXor(sum, 2);
    const int row = work.row + top_ + (odd ? 8 : 0) + Lane() / 4;
    const int column = work.column + chunk * kChunkColumns;
    if (Lane() % 4 < 2 && row < form_.m && column < form_.n)
      form_.PartialRowSum(work.batch, row, column) = sum;
  }

  const Problem& form_;
  char* room_;
  int top_;
  int lane_ = 0;
  uint32_t next_box_ = 0;
};

}  // namespace kernelgate::kernels::gemm::hopper

#endif  // KERNELGATE_KERNELS_GEMM_HOPPER_DRAIN_H_
