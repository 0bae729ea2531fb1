// A consumer warpgroup computes 64 queries of each work tile, as in FlashAttention-3. The scores
// stay in registers, where they become the A operand of the second product.
#ifndef KERNELGATE_KERNELS_ATTENTION_HOPPER_CONSUMER_H_
#define KERNELGATE_KERNELS_ATTENTION_HOPPER_CONSUMER_H_

#include <cmath>
#include <cstdint>

#include "kernelgate/kernels/attention/hopper/fragments.h"
#include "kernelgate/kernels/attention/hopper/tiles.h"
#include "kernelgate/kernels/attention/online_softmax.h"
#include "kernelgate/runtime/kernel/wave.h"

namespace kernelgate::kernels::attention::hopper {

template <class T, class Config>
class Consumer {
 public:
  // The large arrays are variables of their own, because nvcc would keep one object that held them
  // all in local memory.
  static KERNELGATE_DEVICE void Run(const ForwardArgs& args, Pipelines<Config>& pipelines,
                                    int warp) {
    uint32_t scores[kScores] = {}, weights[kScores / 2] = {}, results[kResults] = {};
    uint32_t queries[Config::kHead / kDepth][4] = {};
    Consumer(args, pipelines, warp, scores, weights, results, queries).RunWorkTiles();
  }

 private:
  static constexpr int kScores = Config::kKeys / 2, kResults = Config::kHead / 2;

  struct Destination {
    T* y;
    int rows;
  };

  KERNELGATE_DEVICE Consumer(const ForwardArgs& args, Pipelines<Config>& pipelines, int warp,
                             uint32_t (&scores)[kScores], uint32_t (&weights)[kScores / 2],
                             uint32_t (&results)[kResults],
                             uint32_t (&queries)[Config::kHead / kDepth][4])
      : args_(args),
        pipelines_(pipelines),
        warp_(warp),
        scale_(Log2Scale(args.heads)),
        queries_(queries),
        scores_(scores),
        weights_(weights),
        results_(results) {}

  // Each step starts the scores of one key tile and the weighted values of the one before, and
  // computes the softmax while the second product runs. That carries on across work tiles, so the
  // tensor cores do not drain between them.
  KERNELGATE_DEVICE void RunWorkTiles() {
    if (warpgroup() == Config::kConsumers - 1) PassTurn();
    if (!BeginWorkTile()) return;
    Step</*kHasValues=*/false>();
#pragma unroll 1
    while (true) {
#pragma unroll 1
      while (key_ >= first_key_) {
        Step();
        RescaleResults();
      }
      const Destination finished = destination_;
      float inverse_sums[kLaneRows];
      FinishSums(inverse_sums);
      const bool more = BeginWorkTile();
      if (more) {
        Step();
      } else {
        MultiplyValues();
        device::WgmmaWait<0>();
        device::FenceAccumulators(results_);
      }
      StoreRows(results_, inverse_sums, warp_, finished.y, args_.y.token_stride, finished.rows,
                static_cast<int>(args_.heads.size));
      if (!more) return;
    }
  }

  KERNELGATE_DEVICE int warpgroup() const { return warp_ / 4; }

  // In ping-pong, the warpgroups take turns to issue their products, so that one's softmax overlaps
  // another's wgmma.
  KERNELGATE_DEVICE void AwaitTurn() const {
    if (Config::kPingPong) device::NamedBarrierSync(1 + warpgroup(), 2 * device::kWarpgroupThreads);
  }
  KERNELGATE_DEVICE void PassTurn() const {
    if (Config::kPingPong)
      device::NamedBarrierArrive(warpgroup() + 1 < Config::kConsumers ? warpgroup() + 2 : 1,
                                 2 * device::kWarpgroupThreads);
  }

  template <class Operand>
  static KERNELGATE_DEVICE void Release(Pipeline<Operand>& pipeline) {
    pipeline.ConsumerRelease(pipeline.stage());
    pipeline.Advance();
  }

  // Returns false if the block has no more work.
  KERNELGATE_DEVICE bool BeginWorkTile() {
    pipelines_.q.ConsumerWait();
    const WorkTile work = pipelines_.work[pipelines_.q.stage()];
    if (work.rows < 1) return false;
    is_first_step_ = true;
    mask_ = work.mask;
    first_key_ = Config::FirstKeyTile(work.Keys());
    key_ = Config::LastKeyTile(work.Keys());
    const int query = work.query_tokens.begin + work.first_query;
    destination_ = {HeadAt<T>(args_.y, work.sequence, query, work.head), work.rows};
    first_query_number_ = QueryNumber(args_, work.sequence, query, work.head);
#pragma unroll
    for (OnlineSoftmax& softmax : softmax_) softmax = {};
    if constexpr (Config::kQueriesInRegisters)
      LoadFragments<Config::kQueries>(pipelines_.q.data(), warp_, queries_);
    return true;
  }

  template <bool kHasValues = true>
  KERNELGATE_DEVICE void Step() {
    pipelines_.k.ConsumerWait();
    AwaitTurn();
    MultiplyKeys();
    if constexpr (kHasValues) MultiplyValues();
    PassTurn();
    device::WgmmaWait<kHasValues ? 1 : 0>();
    device::FenceAccumulators(scores_);
    Release(pipelines_.k);
    if (Config::kQueriesInRegisters ? is_first_step_ : key_ == first_key_) {
      pipelines_.q.ConsumerThreadRelease(pipelines_.q.stage());
      pipelines_.q.Advance();
    }
    is_first_step_ = false;
    ApplyMask(scores_, mask_, warp_, key_, -INFINITY);
    Softmax();
    if constexpr (kHasValues) {
      // V has long arrived, but this wait is a loop, and so ends the basic block. Otherwise ptxas
      // moves the wait for the product above the softmax.
      device::FenceAccumulators(scores_);
      pipelines_.v.ConsumerWait();
      device::WgmmaWait<0>();
      device::FenceAccumulators(results_);
      device::FenceAccumulators(weights_);
      Release(pipelines_.v);
    }
    Round<T>(scores_, weights_);
    key_ -= Config::kKeys;
  }

  KERNELGATE_DEVICE void MultiplyKeys() {
    const auto multiply = [&](const auto& q) {
      MultiplyTransposed<T, Config::kHead, Config::kQueries>(scores_, q, pipelines_.k.data(),
                                                             warp_);
    };
    Config::kQueriesInRegisters ? multiply(queries_) : multiply(pipelines_.q.data());
  }

  KERNELGATE_DEVICE void MultiplyValues() {
    const uint32_t v = device::DescriptorAddress(pipelines_.v.data());
    pipelines_.v.ConsumerWait();
    MultiplyAdd<T>(results_, weights_, v);
  }

  // Turns the scores into weights. Each lane keeps its own part of a row's sum.
  KERNELGATE_DEVICE void Softmax() {
    float maxima[kLaneRows] = {-INFINITY, -INFINITY};
#pragma unroll
    for (int i = 0; i < kScores; ++i)
      maxima[RowOf(i)] = fmaxf(maxima[RowOf(i)], __uint_as_float(scores_[i]));
#pragma unroll
    for (int row = 0; row < kLaneRows; ++row) {
      float maximum = fmaxf(maxima[row], device::ShuffleXor(maxima[row], 1));
      maximum = fmaxf(maximum, device::ShuffleXor(maximum, 2)) * scale_;
      // As in FlashAttention-4, weights may reach 2^kSlack, so the results seldom need rescaling.
      constexpr float kSlack = 8;
      if (maximum <= softmax_[row].maximum + kSlack) maximum = -INFINITY;
      factors_[row] = softmax_[row].Raise(maximum);
    }
#pragma unroll
    for (int i = 0; i < kScores; ++i)
      scores_[i] = __float_as_uint(softmax_[RowOf(i)].Add(__uint_as_float(scores_[i]), scale_));
  }

  KERNELGATE_DEVICE void RescaleResults() {
    if (__all_sync(~0u, factors_[0] == 1 && factors_[1] == 1)) return;
#pragma unroll
    for (int i = 0; i < kResults; ++i)
      results_[i] = __float_as_uint(__uint_as_float(results_[i]) * factors_[RowOf(i)]);
  }

  KERNELGATE_DEVICE void FinishSums(float (&inverses)[kLaneRows]) {
#pragma unroll
    for (int row = 0; row < kLaneRows; ++row) {
      softmax_[row].sum += device::ShuffleXor(softmax_[row].sum, 1);
      softmax_[row].sum += device::ShuffleXor(softmax_[row].sum, 2);
      inverses[row] = softmax_[row].InverseSum();
    }
    if (args_.log_sums == nullptr || Lane() % kRowLanes != 0) return;
#pragma unroll
    for (int row = 0; row < kLaneRows; ++row) {
      if (TileRow(warp_, row) < destination_.rows)
        args_.log_sums[first_query_number_ + TileRow(warp_, row)] = softmax_[row].LogSum();
    }
  }

  const ForwardArgs& args_;
  Pipelines<Config>& pipelines_;
  const int warp_;
  const float scale_;

  // The key tiles are taken from the last to the first, and the next one starts at `key_`.
  int first_key_ = 0;
  int key_ = 0;
  bool is_first_step_ = true;
  Mask mask_ = {};
  Destination destination_ = {};
  uint32_t first_query_number_ = 0;
  OnlineSoftmax softmax_[kLaneRows];
  float factors_[kLaneRows] = {};
  uint32_t (&queries_)[Config::kHead / kDepth][4];
  uint32_t (&scores_)[kScores];
  uint32_t (&weights_)[kScores / 2];
  uint32_t (&results_)[kResults];
};

}  // namespace kernelgate::kernels::attention::hopper

#endif  // KERNELGATE_KERNELS_ATTENTION_HOPPER_CONSUMER_H_
