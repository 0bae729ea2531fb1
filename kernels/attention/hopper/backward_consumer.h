// A consumer warpgroup computes 64 rows of each gradient tile. The weights and the scores'
// gradients stay in registers, where they become the A operands of the last products.
#ifndef KERNELGATE_KERNELS_ATTENTION_HOPPER_BACKWARD_CONSUMER_H_
#define KERNELGATE_KERNELS_ATTENTION_HOPPER_BACKWARD_CONSUMER_H_

#include <cstdint>

#include "kernelgate/kernels/attention/hopper/backward_tiles.h"
#include "kernelgate/kernels/attention/hopper/fragments.h"

namespace kernelgate::kernels::attention::hopper {

// This computes the tiles of keys, or those of queries.
template <class T, class Config, bool kOfKeys>
class BackwardConsumer {
 public:
  // Computes the block's tiles for as long as they are of this kind. A tile with no rows ends them.
  static KERNELGATE_DEVICE void Run(const BackwardPlan& plan, BackwardPipelines<Config>& pipelines,
                                    int warp) {
#pragma unroll 1
    while (true) {
      pipelines.rows.ConsumerWait();
      if (pipelines.tile().rows < 1 || pipelines.tile().of_keys != kOfKeys) return;
      // As in the forward pass, the large arrays are variables of their own.
      uint32_t results[kOperands][kResults] = {}, factors[kOperands][kScores / 2] = {};
      BackwardConsumer(plan, pipelines, warp, results, factors).RunTile();
    }
  }

 private:
  static constexpr int kScores = Config::kColumns / 2, kResults = Config::kHead / 2;
  // A tile of queries has no product with its second column operand.
  static constexpr int kProducts = kOfKeys ? kOperands : 1;

  KERNELGATE_DEVICE BackwardConsumer(const BackwardPlan& plan, BackwardPipelines<Config>& pipelines,
                                     int warp, uint32_t (&results)[kOperands][kResults],
                                     uint32_t (&factors)[kOperands][kScores / 2])
      : plan_(plan),
        pipelines_(pipelines),
        warp_(warp),
        mask_(pipelines.tile().mask),
        results_(results),
        factors_(factors) {}

  KERNELGATE_DEVICE void RunTile() {
    const GradientTile& tile = pipelines_.tile();
    if constexpr (!kOfKeys) {
      const QueryStatistics* first =
          plan_.statistics +
          QueryNumber(plan_.args.forward, tile.sequence, tile.first_row, tile.row_head);
#pragma unroll
      for (int row = 0; row < kLaneRows; ++row)
        row_statistics_[row] = first[min(TileRow(warp_, row), tile.rows - 1)];
    }
    // On the diagonal, a warpgroup may see none of a step's columns.
    const int top = warp_ / 4 * device::kWgmmaRows;
    const Interval seen =
        top < tile.rows ? mask_.VisibleToAny(top, top + device::kWgmmaRows - 1) : Interval{0, 0};
    const Interval heads = kOfKeys ? tile.column_heads : Interval{0, 1};
    Config::ForEachStep(tile.Columns(), heads, [&](int first, int /*head*/) {
      pipelines_.columns.ConsumerWait();
      if (first < seen.end && first + Config::kColumns > seen.begin) {
        Step(first);
      } else {
        if constexpr (!kOfKeys) FinishStep();
        pipelines_.columns.ConsumerThreadRelease(pipelines_.columns.stage());
      }
      pipelines_.columns.Advance();
    });
    if constexpr (!kOfKeys) FinishStep();

    const GradientTile finished = tile;
    pipelines_.rows.ConsumerThreadRelease(pipelines_.rows.stage());
    pipelines_.rows.Advance();
    Store(0, finished, plan_.args.forward.heads.scale);
    if constexpr (kOfKeys) Store(1, finished, 1);
  }

  // The exponentials overlap the second product, and the rest overlaps the other warpgroup's. A
  // tile of queries has the registers to start the next step before its last product has ended.
  KERNELGATE_DEVICE void Step(int first_column) {
    uint32_t weights[kScores], gradients[kScores];
    MultiplyRows(0, weights);
    MultiplyRows(1, gradients);
    device::WgmmaWait<1>();
    device::FenceAccumulators(weights);
    if constexpr (!kOfKeys) ReleaseLastStep();
    const float scale = Log2Scale(plan_.args.forward.heads);
#pragma unroll
    for (int i = 0; i < kScores; ++i)
      weights[i] = __float_as_uint(StatisticsOf(i).Weight(__uint_as_float(weights[i]), scale));
    device::FenceAccumulators(weights);
    ApplyMask(weights, mask_, warp_, first_column, 0);

    device::WgmmaWait<0>();
    device::FenceAccumulators(gradients);
#pragma unroll
    for (int i = 0; i < kScores; ++i) {
      gradients[i] = __float_as_uint(StatisticsOf(i).ScoreGradient(__uint_as_float(weights[i]),
                                                                   __uint_as_float(gradients[i])));
    }
    Round<T>(gradients, factors_[0]);
    if constexpr (kOfKeys) Round<T>(weights, factors_[1]);
#pragma unroll
    for (int i = kProducts - 1; i >= 0; --i)
      MultiplyAdd<T>(results_[i], factors_[i], device::DescriptorAddress(Columns(i)));
    stage_in_use_ = pipelines_.columns.stage();
    if constexpr (kOfKeys) FinishStep();
  }

  KERNELGATE_DEVICE void FinishStep() {
    device::WgmmaWait<0>();
#pragma unroll
    for (int i = 0; i < kProducts; ++i) {
      device::FenceAccumulators(results_[i]);
      device::FenceAccumulators(factors_[i]);
    }
    ReleaseLastStep();
  }

  KERNELGATE_DEVICE void ReleaseLastStep() {
    if (stage_in_use_ >= 0) pipelines_.columns.ConsumerThreadRelease(stage_in_use_);
    stage_in_use_ = -1;
  }

  KERNELGATE_DEVICE uint32_t Columns(int operand) const {
    return pipelines_.columns.data() + operand * Config::Columns::kOperandBytes;
  }

  // The rows stay in shared memory. Keeping them in registers gains 2%, but with 64 columns of
  // heads of 64, nvcc 13.0 overwrites those registers.
  KERNELGATE_DEVICE void MultiplyRows(int operand, uint32_t (&product)[kScores]) const {
    const uint32_t rows = pipelines_.rows.data() + operand * Config::Rows::kOperandBytes;
    MultiplyTransposed<T, Config::kHead, Config::kRows>(product, rows, Columns(operand), warp_);
  }

  KERNELGATE_DEVICE QueryStatistics StatisticsOf(int accumulator) const {
    if constexpr (kOfKeys) {
      const int pair = FirstColumn() / 2 + ColumnOf(accumulator) / 2;
      const float2 log2_sums = pipelines_.statistics().log2_sums[pair];
      const float2 deltas = pipelines_.statistics().deltas[pair];
      return accumulator % 2 == 0 ? QueryStatistics{log2_sums.x, deltas.x}
                                  : QueryStatistics{log2_sums.y, deltas.y};
    } else {
      return row_statistics_[RowOf(accumulator)];
    }
  }

  KERNELGATE_DEVICE void Store(int operand, const GradientTile& tile, float factor) {
    const HeadTensor<void>& to = kOfKeys ? plan_.key_results[operand] : plan_.args.dq;
    const auto store_as = [&](auto element) {
      StoreRows(results_[operand], {factor, factor}, warp_,
                HeadAt<decltype(element)>(to, tile.sequence, tile.first_row, tile.result_head),
                to.token_stride, tile.rows, static_cast<int>(plan_.args.forward.heads.size));
    };
    kOfKeys&& plan_.splits > 1 ? store_as(float{}) : store_as(T{});
  }

  const BackwardPlan& plan_;
  BackwardPipelines<Config>& pipelines_;
  const int warp_;
  const Mask mask_;
  QueryStatistics row_statistics_[kLaneRows];
  // Unless this is negative, a product may still be reading that stage of the columns.
  int stage_in_use_ = -1;
  // The factors are the scores' gradients and the weights, which multiply the column operands.
  uint32_t (&results_)[kOperands][kResults];
  uint32_t (&factors_)[kOperands][kScores / 2];
};

}  // namespace kernelgate::kernels::attention::hopper

#endif  // KERNELGATE_KERNELS_ATTENTION_HOPPER_BACKWARD_CONSUMER_H_
