// Divides the backward pass into gradient tiles, and holds the arithmetic that its kernels share.
//
// A tile of keys walks along the queries and sums dk and dv. A tile of queries walks along the keys
// and sums dq. Both compute the scores, which takes seven products in place of five, but no two
// tiles add to one result. So a tile has rows, which stay, and columns, which stream past:
//
//   rows of     row operands   column operands   results
//   keys        k, v           q, dy             dk += ds^T q, dv += p^T dy
//   queries     q, dy          k, v              dq += ds k
#ifndef KERNELGATE_KERNELS_ATTENTION_BACKWARD_PLAN_H_
#define KERNELGATE_KERNELS_ATTENTION_BACKWARD_PLAN_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "kernelgate/kernels/attention/online_softmax.h"
#include "kernelgate/kernels/attention/schedule.h"

namespace kernelgate::kernels::attention {

// The first operands of the rows and columns give the scores, and the second ones dy v^T.
inline constexpr int kOperands = 2;

// This is what the backward pass knows of a query's whole row of scores.
struct alignas(8) QueryStatistics {
  float log2_sum = 0;
  // This is rowsum(dy * y).
  float delta = 0;

  KERNELGATE_DEVICE float Weight(float score, float log2_scale) const {
    return device::FastExp2(fmaf(score, log2_scale, -log2_sum));
  }
  KERNELGATE_DEVICE float ScoreGradient(float weight, float weight_gradient) const {
    return weight * (weight_gradient - delta);
  }
};

struct BackwardPlan {
  BackwardArgs args;
  // If there are too few tiles of keys to fill the device, this many share the heads of queries of
  // each key head.
  int splits;
  // These are dk and dv. With several splits they are partial sums in f32, with a head for each
  // split.
  HeadTensor<void> key_results[kOperands];
  // These are in the order of log_sums.
  QueryStatistics* statistics;
  // A persistent kernel counts its tiles here, from 0.
  uint32_t* taken_tiles;
};

struct GradientTile {
  bool of_keys;
  int sequence;
  int row_head;
  int result_head;
  Interval column_heads;
  // The first row's token counts from the start of the tensor, and columns from
  // column_tokens.begin.
  int first_row;
  // The tile has nothing to do if this is below 1.
  int rows;
  Interval column_tokens;
  Mask mask;

  KERNELGATE_DEVICE Interval Columns() const { return mask.VisibleToAny(0, rows - 1); }
};

// The tiles of keys are the longer ones, and come first. Those of queries follow in the forward
// pass's order, which ends with the shortest.
class BackwardSchedule {
 public:
  BackwardSchedule(const BackwardPlan& plan, int tile_rows)
      : transposed_(Transposed(plan)),
        keys_(transposed_, tile_rows),
        queries_(plan.args.forward, tile_rows),
        splits_(plan.splits),
        group_(static_cast<int>(plan.args.forward.heads.count / transposed_.heads.key_count)),
        split_heads_(static_cast<int>(CeilDiv(group_, plan.splits))) {}

  // The schedule may be used only if this is at most kMaxCount.
  KERNELGATE_HOST_DEVICE int64_t count() const { return keys_.count() + queries_.count(); }

  KERNELGATE_DEVICE GradientTile At(const ForwardArgs& args, uint32_t index) const {
    const auto key_tiles = static_cast<uint32_t>(keys_.count());
    if (index >= key_tiles) {
      const WorkTile work = queries_.At(args, index - key_tiles);
      return TileOf(work, /*of_keys=*/false, work.head, {work.key_head, work.key_head + 1});
    }
    WorkTile work = keys_.HeadByHead(transposed_, index);
    // A key is seen by the query on its diagonal, and by the rest of a window after that one.
    if (args.causal) {
      work.mask.diagonal =
          work.first_query - work.query_tokens.size() + work.key_tokens.size() + work.mask.window;
    }
    const int first = work.key_head * group_, split = splits_.Remainder(work.head);
    return TileOf(work, /*of_keys=*/true, work.key_head,
                  {first + split * split_heads_, first + min((split + 1) * split_heads_, group_)});
  }

 private:
  // The tiles of keys are those of a forward pass in which keys and queries change places, and each
  // split is a head.
  static ForwardArgs Transposed(const BackwardPlan& plan) {
    ForwardArgs args = plan.args.forward;
    std::swap(args.queries, args.keys);
    std::swap(args.query_offsets, args.key_offsets);
    args.heads.count = args.heads.key_count * plan.splits;
    args.causal = false;
    return args;
  }

  static KERNELGATE_DEVICE GradientTile TileOf(const WorkTile& work, bool of_keys, int row_head,
                                               Interval column_heads) {
    return {of_keys,   work.sequence,   row_head,
            work.head, column_heads,    work.query_tokens.begin + work.first_query,
            work.rows, work.key_tokens, work.mask};
  }

  ForwardArgs transposed_;
  Schedule keys_;
  Schedule queries_;
  device::Divisor splits_;
  int group_;
  int split_heads_;
};

}  // namespace kernelgate::kernels::attention

#endif  // KERNELGATE_KERNELS_ATTENTION_BACKWARD_PLAN_H_
