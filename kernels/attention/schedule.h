// Divides the forward pass into work tiles, each of which is a tile of the queries of one head.
#ifndef KERNELGATE_KERNELS_ATTENTION_SCHEDULE_H_
#define KERNELGATE_KERNELS_ATTENTION_SCHEDULE_H_

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernelgate/kernels/attention/attention.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/divisor.h"
#include "kernelgate/runtime/kernel/target.h"

namespace kernelgate::kernels::attention {

// This bounds every count, so that sums of a few token positions fit in 32 bits.
inline constexpr int kMaxCount = 1 << 29;

struct Interval {
  int begin;
  int end;

  KERNELGATE_DEVICE int size() const { return end - begin; }
};

// Says which keys the queries of a work tile see.
struct Mask {
  // Row r of the tile sees the `window` keys before diagonal + r, of those that exist.
  int diagonal;
  int window;
  int keys;

  KERNELGATE_DEVICE Interval Visible(int row) const {
    return {max(diagonal + row - window, 0), min(diagonal + row, keys)};
  }
  KERNELGATE_DEVICE Interval VisibleToAny(int first_row, int last_row) const {
    return {Visible(first_row).begin, Visible(last_row).end};
  }
};

struct WorkTile {
  int sequence;
  int head;
  int key_head;
  // These are the sequence's tokens in the tensors. Other positions count from their starts.
  Interval query_tokens;
  Interval key_tokens;
  int first_query;
  // The tile has nothing to do if this is below 1.
  int rows;
  Mask mask;

  KERNELGATE_DEVICE Interval Keys() const { return mask.VisibleToAny(0, rows - 1); }
};

// Returns the extent of the tensors' first axis. Ragged sequences lie along one token axis.
inline int64_t SequenceAxis(const ForwardArgs& args) {
  return args.query_offsets != nullptr ? 1 : args.sequences;
}

// These two locate a token's head, given the token's position in the whole tensor.
template <class Void>
KERNELGATE_DEVICE int64_t OffsetOf(const HeadTensor<Void>& tensor, int sequence, int token,
                                   int head) {
  return sequence * tensor.sequence_stride + token * tensor.token_stride +
         head * tensor.head_stride;
}
template <class T, class Void>
KERNELGATE_DEVICE T* HeadAt(const HeadTensor<Void>& tensor, int sequence, int token, int head) {
  return static_cast<T*>(tensor.data) + OffsetOf(tensor, sequence, token, head);
}

// Returns a query's place in ForwardArgs::log_sums, given the same position.
KERNELGATE_DEVICE uint32_t QueryNumber(const ForwardArgs& args, int sequence, int token, int head) {
  return static_cast<uint32_t>((sequence * args.heads.count + head) * args.queries + token);
}

// A tile's cost grows with its position under a causal mask, and the schedule gives each compute
// unit about the same total. It expects them to take the tiles in rounds, with every other round
// running backwards.
//
// In the first rounds, each gets pairs of a cheap tile and a dear one, which all cost the same. The
// pairs come head by head, which keeps K and V in the L2 cache. The last heads are the tail, whose
// tiles come dearest first. Its middle ones make the pairs that fill the last of the paired rounds.
class Schedule {
 public:
  Schedule(const ForwardArgs& args, int tile_rows)
      : tile_rows_(tile_rows),
        heads_(args.heads.count),
        group_(args.heads.count / args.heads.key_count),
        two_rounds_(2 * CurrentLaunchTarget().compute_units) {
    const bool ragged = args.query_offsets != nullptr;
    const int64_t all_heads = args.heads.count * SequenceAxis(args);
    const int64_t tiles =
        ragged ? args.queries / tile_rows + args.sequences : CeilDiv(args.queries, tile_rows);
    count_ = all_heads * tiles;
    if (count_ == 0 || count_ > kMaxCount) return;
    // The tail has at least four rounds, and leaves an even number of heads. Ragged sequences have
    // no pairs of equal cost, and so are all tail.
    const int64_t two_rounds = two_rounds_.value();
    const int64_t body_heads =
        ragged ? 0 : std::max<int64_t>(all_heads - CeilDiv(2 * two_rounds, tiles), 0) & ~1;
    tiles_ = device::Divisor(tiles);
    tail_heads_ = device::Divisor(all_heads - body_heads);
    body_heads_ = static_cast<uint32_t>(body_heads);
    paired_ = static_cast<uint32_t>(CeilDiv(body_heads * tiles, two_rounds) * two_rounds);
  }

  // The schedule may be used only if this is at most kMaxCount.
  KERNELGATE_HOST_DEVICE int64_t count() const { return count_; }

  KERNELGATE_DEVICE WorkTile At(const ForwardArgs& args, uint32_t index) const {
    return HeadByHead(args, args.causal || args.query_offsets != nullptr ? Balance(index) : index);
  }

  // Returns the same tiles in their plain order.
  KERNELGATE_DEVICE WorkTile HeadByHead(const ForwardArgs& args, uint32_t index) const {
    uint32_t head = index;
    int tile = static_cast<int>(tiles_.DivMod(head));
    WorkTile work;
    work.head = static_cast<int>(heads_.DivMod(head));
    work.sequence = static_cast<int>(head);
    work.key_head = static_cast<int>(group_.Quotient(work.head));
    work.query_tokens = {0, static_cast<int>(args.queries)};
    work.key_tokens = {0, static_cast<int>(args.keys)};
    if (args.query_offsets != nullptr) {
      const int sequence = SequenceOf(args, tile);
      work.query_tokens = TokensOf(args.query_offsets + sequence, work.query_tokens.end);
      work.key_tokens = TokensOf(args.key_offsets + sequence, work.key_tokens.end);
      tile -= FirstTile(work.query_tokens.begin, sequence);
    }
    const int queries = work.query_tokens.size(), keys = work.key_tokens.size();
    work.first_query = tile * tile_rows();
    work.rows = tile < 0 ? 0 : min(queries - work.first_query, tile_rows());
    work.mask = {args.causal ? work.first_query + 1 + keys - queries : keys,
                 args.window > 0 ? static_cast<int>(args.window) : 2 * kMaxCount, keys};
    return work;
  }

 private:
  // Returns which tile comes at `index`, if they are counted head by head.
  KERNELGATE_DEVICE uint32_t Balance(uint32_t index) const {
    const uint32_t tiles = tiles_.value(), body = body_heads_ * tiles, fill = paired_ - body;
    const uint32_t middle = tail_heads_.value() * tiles / 2;
    uint32_t in_tail = index - paired_;
    if (index < paired_) {
      const uint32_t place = two_rounds_.DivMod(index), mirrored = two_rounds_.value() - 1 - place;
      const bool second = mirrored < place;
      uint32_t pair = index * two_rounds_.value() / 2 + min(place, mirrored);
      if (pair < body / 2) {
        const uint32_t tile = tiles_.DivMod(pair);
        return 2 * pair * tiles + (second ? 2 * tiles - 1 - tile : tile);
      }
      pair -= body / 2;
      in_tail = second ? middle + pair : middle - 1 - pair;
    } else if (in_tail >= middle - fill / 2) {
      in_tail += fill;
    }
    const uint32_t head = body_heads_ + tail_heads_.DivMod(in_tail);
    return (head + 1) * tiles - 1 - in_tail;
  }

  KERNELGATE_DEVICE int tile_rows() const { return static_cast<int>(tile_rows_.value()); }

  // Allowing each ragged sequence one spare tile numbers the tiles without a prefix sum.
  KERNELGATE_DEVICE int FirstTile(int offset, int sequence) const {
    return static_cast<int>(tile_rows_.Quotient(max(offset, 0))) + sequence;
  }

  KERNELGATE_DEVICE int SequenceOf(const ForwardArgs& args, int tile) const {
    int low = 0, high = static_cast<int>(args.sequences);
    while (high - low > 1) {
      const int middle = (low + high) / 2;
      const int offset = min(args.query_offsets[middle], kMaxCount);
      if (FirstTile(offset, middle) <= tile) {
        low = middle;
      } else {
        high = middle;
      }
    }
    return low;
  }

  static KERNELGATE_DEVICE Interval TokensOf(const int32_t* offsets, int total) {
    const int begin = min(max(offsets[0], 0), total);
    return {begin, min(max(offsets[1], begin), total)};
  }

  device::Divisor tile_rows_;
  device::Divisor heads_;
  device::Divisor group_;
  device::Divisor two_rounds_;
  device::Divisor tiles_;
  device::Divisor tail_heads_;
  int64_t count_ = 0;
  uint32_t body_heads_ = 0;
  // This many tiles come in pairs.
  uint32_t paired_ = 0;
};

}  // namespace kernelgate::kernels::attention

#endif  // KERNELGATE_KERNELS_ATTENTION_SCHEDULE_H_
