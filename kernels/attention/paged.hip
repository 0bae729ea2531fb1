// Decodes over a paged cache, as in Flash-Decoding. The queries that share a key head are the rows
// of one tile, so the cache is read once. Long sequences are split among blocks, and a second
// kernel merges their partial results in a fixed order.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "kernelgate/kernels/attention/attention.h"
#include "kernelgate/kernels/attention/check.h"
#include "kernelgate/kernels/attention/decode_mainloop.h"
#include "kernelgate/kernels/attention/mainloop.h"
#include "kernelgate/kernels/layers/common.h"
#include "kernelgate/runtime/kernel/cache_hints.h"

namespace kernelgate::kernels::attention {
namespace {

using device::Divisor;

struct PagedPlan {
  // A group is the queries of one key head, and takes `row_tiles` tiles.
  int group;
  Divisor row_tiles;
  Divisor key_heads;
  Divisor sequences;
  int log2_page_size;
  int capacity;
  Divisor split_keys;
  int splits;
  // The workspace has the results of each query and split, and then their OnlineSoftmax.
  int64_t partials;
  // In the merge, this many lanes share the splits of one vector of results.
  Divisor merge_lanes;

  KERNELGATE_DEVICE int LengthOf(const PagedArgs& args, uint32_t sequence) const {
    return min(max(args.lengths[sequence], 0), capacity);
  }
  KERNELGATE_DEVICE int SplitsOf(int length) const {
    return static_cast<int>(split_keys.Quotient(max(length - 1, 0))) + 1;
  }
  KERNELGATE_DEVICE OnlineSoftmax* Softmaxes(const PagedArgs& args) const {
    return reinterpret_cast<OnlineSoftmax*>(static_cast<float*>(args.workspace) +
                                            partials * args.heads.size);
  }
};

template <class T, class Stored>
struct PagedSource {
  KERNELGATE_DEVICE const T* Query(int row) const { return q + row * args.heads.size; }
  KERNELGATE_DEVICE Interval Keys() const { return keys; }
  KERNELGATE_DEVICE Interval Visible(int /*row*/) const { return keys; }
  KERNELGATE_DEVICE uint32_t Page(int key) const { return pages[key >> plan.log2_page_size]; }
  KERNELGATE_DEVICE int Locate(int key, uint32_t page) const {
    const uint32_t place = ((page * plan.key_heads.value() + key_head) << plan.log2_page_size) +
                           (key & ((1 << plan.log2_page_size) - 1));
    return page < static_cast<uint32_t>(args.pages) ? static_cast<int>(place) : -1;
  }
  KERNELGATE_DEVICE const Stored* k() const { return static_cast<const Stored*>(args.k); }
  KERNELGATE_DEVICE const Stored* v() const { return static_cast<const Stored*>(args.v); }
  KERNELGATE_DEVICE KeyAndValue<Stored, kVectorWidth<T>> Load(int place, int channel) const {
    using Loaded = Vector<Stored, kVectorWidth<T>>;
    const int64_t at = int64_t{place} * static_cast<int>(args.heads.size) + channel;
    return {Loaded::Load(k() + at), Loaded::Load(v() + at)};
  }

  const PagedArgs& args;
  const PagedPlan& plan;
  int rows;
  float scale;
  const T* q;
  const int32_t* pages;
  uint32_t key_head;
  Interval keys;
};

template <class Loop, class Stored>
__global__ void __launch_bounds__(Loop::kThreads, Loop::kBlocksPerCu)
    PagedKernel(const PagedArgs args, const PagedPlan plan) {
  if constexpr (Loop::Atom::kCompiled) {
    using T = typename Loop::Atom::Element;
    constexpr int kRows = Loop::kRows;
    constexpr bool kFloat8 = std::is_same_v<Stored, device::Float8>;
    // In this order, the merge starts only when the lengths are ready.
    device::GridDependencySync();
    device::LaunchDependentGrids();
    // The split varies slowest, so the blocks past the ends of short sequences come last.
    uint32_t index = blockIdx.x;
    const int first_row = static_cast<int>(plan.row_tiles.DivMod(index)) * kRows;
    const uint32_t key_head = plan.key_heads.DivMod(index), sequence = plan.sequences.DivMod(index);
    const int split = static_cast<int>(index), split_keys = plan.split_keys.value();
    const int first_key = split * split_keys, rows = min(plan.group - first_row, kRows);
    const int64_t query = sequence * args.heads.count + int64_t{key_head} * plan.group + first_row;
    const T* q = static_cast<const T*>(args.q) + query * args.heads.size;
    const int32_t* pages = args.block_table + sequence * args.table_width;
    // These misses overlap the one on the length, instead of following it.
    device::Prefetch(pages + (first_key >> plan.log2_page_size));
    if (threadIdx.x * kVectorWidth<T> < rows * args.heads.size)
      device::Prefetch(q + threadIdx.x * kVectorWidth<T>);
    const float key_scale = kFloat8 ? args.f8_scales[0] : 1;
    const float value_scale = kFloat8 ? args.f8_scales[1] : 1;
    const int length = plan.LengthOf(args, sequence), splits = plan.SplitsOf(length);
    if (split >= splits) return;

    Loop mainloop(args.heads);
    mainloop.Run(PagedSource<T, Stored>{args,
                                        plan,
                                        rows,
                                        Log2Scale(args.heads) * key_scale,
                                        q,
                                        pages,
                                        key_head,
                                        {first_key, min(first_key + split_keys, length)}});
    const auto partial = [&](int row) { return (query + row) * plan.splits + split; };
    mainloop.Finish(
        rows,
        [&](int row, const OnlineSoftmax& softmax) {
          if (splits == 1) return value_scale * softmax.InverseSum();
          plan.Softmaxes(args)[partial(row)] = softmax;
          return value_scale;
        },
        [&](int row, int channel, float result) {
          if (splits == 1) {
            layers::Write<T>(args.y, (query + row) * args.heads.size + channel, result);
          } else {
            layers::Write<float>(args.workspace, partial(row) * args.heads.size + channel, result);
          }
        });
  }
}

// A thread of the merge loads a vector of results from this many splits at once.
constexpr int kMergeLoads = 4, kMergeWidth = kVectorWidth<float>;

struct Partial {
  OnlineSoftmax softmax;
  float results[kMergeWidth] = {};

  static KERNELGATE_DEVICE Partial Merge(Partial a, Partial b) {
    const float a_factor = a.softmax.Raise(b.softmax.maximum);
    const float b_factor = b.softmax.Raise(a.softmax.maximum);
    a.softmax.sum += b.softmax.sum;
#pragma unroll
    for (int i = 0; i < kMergeWidth; ++i)
      a.results[i] = a.results[i] * a_factor + b.results[i] * b_factor;
    return a;
  }
};

// Asking for few blocks keeps ptxas from saving registers by waiting between the loads.
template <class T>
__global__ void __launch_bounds__(layers::kThreads, 2)
    MergeKernel(const PagedArgs args, const PagedPlan plan, const Divisor vectors,
                const Divisor heads) {
  device::LaunchDependentGrids();
  uint32_t query = layers::GlobalThreadIndex();
  const int lane = static_cast<int>(plan.merge_lanes.DivMod(query));
  const int lane_count = plan.merge_lanes.value();
  const int channel = static_cast<int>(vectors.DivMod(query)) * kMergeWidth;
  const uint32_t sequence = heads.Quotient(query);
  const int splits = sequence < args.sequences ? plan.SplitsOf(plan.LengthOf(args, sequence)) : 1;
  device::GridDependencySync();
  Partial total[1];
#pragma unroll 1
  for (int first = lane; first < splits && splits > 1; first += kMergeLoads * lane_count) {
    Partial parts[kMergeLoads];
#pragma unroll
    for (int i = 0; i < kMergeLoads; ++i) {
      const int split = first + i * lane_count;
      if (split >= splits) continue;
      const int64_t at = int64_t{query} * plan.splits + split;
      const auto sums = layers::ReadVector<float>(args.workspace, at * args.heads.size + channel);
      parts[i] = {plan.Softmaxes(args)[at], {sums[0], sums[1], sums[2], sums[3]}};
    }
#pragma unroll
    for (const Partial& part : parts) total[0] = Partial::Merge(total[0], part);
  }
  device::ShuffleReduce(total, lane_count, 1,
                        [](const Partial& a, const Partial& b) { return Partial::Merge(a, b); });
  if (splits == 1 || lane != 0) return;
  const float inverse = total[0].softmax.InverseSum();
#pragma unroll
  for (float& result : total[0].results) result *= inverse;
  layers::WriteVector<T>(args.y, query * args.heads.size + channel, total[0].results);
}

LaunchStatus CheckShape(const PagedArgs& args) {
  const LaunchStatus status =
      CheckSizes(args.heads, args.sequences, {args.pages, args.page_size, args.table_width});
  if (!status.ok()) return status;
  if (args.heads.type == kF32) {
    return LaunchStatus::Unsupported("attention: a paged cache needs f16 or bf16 queries");
  }
  if (!std::has_single_bit(static_cast<uint64_t>(args.page_size))) {
    return LaunchStatus::Unsupported("attention: the page size must be a power of two");
  }
  if (args.f8 && args.heads.size % kVectorBytes != 0) {
    return LaunchStatus::Unsupported("attention: an f8 cache needs a head size that 16 divides");
  }
  if (args.pages < 1 || args.table_width < 1) {
    return LaunchStatus::InvalidArgument("attention: the cache or the block table has no pages");
  }
  if (args.table_width * args.page_size > kMaxCount ||
      args.pages * args.page_size > INT32_MAX / args.heads.key_count) {
    return LaunchStatus::Unsupported(
        "attention: a sequence may have 2^29 tokens, and a cache under 2^31 heads of tokens");
  }
  return LaunchStatus::Ok();
}

// Returns whether the device takes DecodeMainloop.
bool UsesMmaSync(const Heads& heads) {
  return heads.instructions != Instructions::kFma &&
         CurrentLaunchTarget().matrix_isa == MatrixIsa::kMmaSync;
}

PagedPlan MakePlan(const PagedArgs& args) {
  // The splits fill the device once, because each block waits for memory twice before it streams.
  // The host does not know the lengths, so a limit on a split's size keeps one long sequence from
  // holding up the rest. These were tuned on an H100.
  constexpr int64_t kMinSplitBytes = 64 << 10, kMaxSplitBytes = 1 << 20;
  // This is one tile for each warp of a DecodeMainloop.
  constexpr int64_t kTileKeys = 64;
  const int64_t group = args.heads.count / args.heads.key_count;
  const int64_t row_tiles = CeilDiv(group, UsesMmaSync(args.heads) ? kDecodeRows : kAtomSize);
  const int64_t capacity = args.table_width * args.page_size;
  const int64_t resident =
      int64_t{CurrentLaunchTarget().compute_units} * DecodeBlocksPerCu(args.heads.size);
  const int64_t wanted =
      std::max<int64_t>(resident / (args.sequences * args.heads.key_count * row_tiles), 1);
  const int64_t key_bytes = 2 * args.heads.size * (args.f8 ? 1 : SizeOf(args.heads.type));
  const int64_t keys =
      std::max(CeilDiv(capacity, std::max(wanted, CeilDiv(capacity * key_bytes, kMaxSplitBytes))),
               kMinSplitBytes / key_bytes);
  const int64_t split_keys = CeilDiv(keys, kTileKeys) * kTileKeys;
  const int64_t splits = CeilDiv(capacity, split_keys);
  return {.group = static_cast<int>(group),
          .row_tiles = Divisor(row_tiles),
          .key_heads = Divisor(args.heads.key_count),
          .sequences = Divisor(args.sequences),
          .log2_page_size = std::countr_zero(static_cast<uint64_t>(args.page_size)),
          .capacity = static_cast<int>(capacity),
          .split_keys = Divisor(split_keys),
          .splits = static_cast<int>(splits),
          .partials = splits > 1 ? args.sequences * args.heads.count * splits : 0,
          .merge_lanes = Divisor(std::min<int64_t>(
              std::bit_ceil<uint64_t>(CeilDiv(splits, kMergeLoads)), device::kMinWaveSize))};
}

template <class Loop, class Stored>
LaunchStatus LaunchSplits(const PagedArgs& args, const PagedPlan& plan, Stream stream) {
  return device::Launch(
      PagedKernel<Loop, Stored>,
      {.blocks = args.sequences * args.heads.key_count * plan.row_tiles.value() * plan.splits,
       .threads = Loop::kThreads,
       .shared_bytes = Loop::SharedBytes(args.heads),
       .dependent_launch = true},
      stream, args, plan);
}

template <class Atom, class Stored>
LaunchStatus LaunchMainloop(const PagedArgs& args, const PagedPlan& plan, Stream stream) {
  using T = typename Atom::Element;
  if constexpr (std::is_same_v<Atom, device::MmaSyncAtom<T>>) {
    if (args.heads.size <= 64)
      return LaunchSplits<DecodeMainloop<T, Stored, 64>, Stored>(args, plan, stream);
    if (args.heads.size <= 128)
      return LaunchSplits<DecodeMainloop<T, Stored, 128>, Stored>(args, plan, stream);
    return LaunchSplits<DecodeMainloop<T, Stored, 256>, Stored>(args, plan, stream);
  } else {
    return LaunchSplits<Mainloop<Atom, kAtomSize>, Stored>(args, plan, stream);
  }
}

}  // namespace

int64_t PagedWorkspaceBytes(const PagedArgs& args) {
  if (!CheckShape(args).ok() || args.sequences == 0) return 0;
  return MakePlan(args).partials * (args.heads.size * sizeof(float) + sizeof(OnlineSoftmax));
}

LaunchStatus Paged(const PagedArgs& args, Stream stream) {
  if (const LaunchStatus status = CheckShape(args); !status.ok() || args.sequences == 0)
    return status;
  if (!AreElementPointers({args.q, args.k, args.v, args.y}, kVectorBytes) ||
      !AreElementPointers({args.block_table, args.lengths}, sizeof(int32_t)) ||
      (args.f8 && !AreElementPointers({args.f8_scales}, sizeof(float)))) {
    return LaunchStatus::InvalidArgument("attention: a tensor is null or misaligned");
  }
  const PagedPlan plan = MakePlan(args);
  if (plan.splits > 1 && (!AreElementPointers({args.workspace}, kVectorBytes) ||
                          args.workspace_bytes < PagedWorkspaceBytes(args))) {
    return LaunchStatus::InvalidArgument("attention: the workspace is too small or misaligned");
  }
  const int64_t vectors = args.heads.size / kMergeWidth;
  const int64_t merge_threads =
      args.sequences * args.heads.count * vectors * plan.merge_lanes.value();
  if (plan.splits > 1 && merge_threads > Divisor::kMax - layers::kThreads) {
    return LaunchStatus::Unsupported("attention: the merge needs 2^31 threads or more");
  }
  return With16BitAtom(args.heads, [&](auto atom) {
    using Atom = decltype(atom);
    const LaunchStatus status =
        args.f8 ? LaunchMainloop<Atom, device::Float8>(args, plan, stream)
                : LaunchMainloop<Atom, typename Atom::Element>(args, plan, stream);
    if (!status.ok() || plan.splits == 1) return status;
    return layers::LaunchThreads(MergeKernel<typename Atom::Element>, merge_threads, stream, args,
                                 plan, Divisor(vectors), Divisor(args.heads.count));
  });
}

}  // namespace kernelgate::kernels::attention
