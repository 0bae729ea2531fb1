// Runs the backward pass in up to three kernels. The first computes each query's statistics, the
// second the gradient tiles, and the third adds the splits of dk and dv in a fixed order.

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernelgate/kernels/attention/attention.h"
#include "kernelgate/kernels/attention/backward_mainloop.h"
#include "kernelgate/kernels/attention/check.h"
#include "kernelgate/kernels/attention/hopper/launch.h"
#include "kernelgate/kernels/layers/common.h"

namespace kernelgate::kernels::attention {
namespace {

using device::Divisor;

// Splits a flat index into the axes of a HeadTensor, and the threads of one head.
struct HeadIndexer {
  struct Position {
    int part;
    int head;
    int token;
    int sequence;
  };
  KERNELGATE_DEVICE Position At(uint32_t index) const {
    const int part = parts.DivMod(index), head = heads.DivMod(index), token = tokens.DivMod(index);
    return {part, head, token, static_cast<int>(index)};
  }
  int64_t threads() const {
    return int64_t{parts.value()} * heads.value() * tokens.value() * sequences;
  }

  Divisor parts;
  Divisor heads;
  Divisor tokens;
  int sequences;
};

constexpr int kDeltaLanes = 8;

template <class T>
__global__ void __launch_bounds__(layers::kThreads)
    StatisticsKernel(const BackwardPlan plan, const HeadIndexer indexer) {
  constexpr int kWidth = kVectorWidth<T>;
  constexpr int kSteps = kMaxBackwardHeadBytes / kVectorBytes / kDeltaLanes;
  const ForwardArgs& args = plan.args.forward;
  layers::BeginDependentLaunch();
  if (layers::GlobalThreadIndex() == 0) *plan.taken_tiles = 0;
  const auto [lane, head, token, sequence] = indexer.At(layers::GlobalThreadIndex());
  const bool inside = sequence < indexer.sequences;
  Vector<T> y[kSteps] = {}, dy[kSteps] = {};
#pragma unroll
  for (int step = 0; step < kSteps; ++step) {
    const int channel = (step * kDeltaLanes + lane) * kWidth;
    if (!inside || channel >= args.heads.size) continue;
    y[step] = Vector<T>::Load(HeadAt<T>(args.y, sequence, token, head) + channel);
    dy[step] = Vector<T>::Load(HeadAt<const T>(plan.args.dy, sequence, token, head) + channel);
  }
  const uint32_t number = QueryNumber(args, sequence, token, head);
  const float log_sum = inside && lane == 0 ? args.log_sums[number] : 0;
  float delta[1] = {};
#pragma unroll
  for (int i = 0; i < kSteps * kWidth; ++i)
    delta[0] += y[i / kWidth][i % kWidth] * dy[i / kWidth][i % kWidth];
  layers::WaveSum(delta, kDeltaLanes);
  if (inside && lane == 0)
    plan.statistics[number] = {log_sum * static_cast<float>(M_LOG2E), delta[0]};
}

template <class Atom>
__global__ void __launch_bounds__(BackwardMainloop<Atom>::kThreads)
    BackwardKernel(const BackwardPlan plan, const BackwardSchedule schedule) {
  if constexpr (Atom::kCompiled) {
    layers::BeginDependentLaunch();
    const GradientTile tile = schedule.At(plan.args.forward, blockIdx.x);
    if (tile.rows > 0) BackwardMainloop<Atom>(plan, tile).Run();
  }
}

constexpr int kSumWidth = kVectorWidth<float>;

template <class T>
__global__ void __launch_bounds__(layers::kThreads)
    AddSplitsKernel(const BackwardPlan plan, const HeadIndexer indexer) {
  layers::BeginDependentLaunch();
  const auto [vector, head, token, sequence] = indexer.At(layers::GlobalThreadIndex());
  if (sequence >= indexer.sequences) return;
  const int channel = vector * kSumWidth;
  float sums[kOperands][kSumWidth] = {};
#pragma unroll 4
  for (int split = 0; split < plan.splits; ++split) {
#pragma unroll
    for (int operand = 0; operand < kOperands; ++operand) {
      const auto part = Vector<float>::Load(
          HeadAt<float>(plan.key_results[operand], sequence, token, head * plan.splits + split) +
          channel);
#pragma unroll
      for (int i = 0; i < kSumWidth; ++i) sums[operand][i] += part[i];
    }
  }
  layers::WriteVector<T>(HeadAt<T>(plan.args.dk, sequence, token, head), channel, sums[0]);
  layers::WriteVector<T>(HeadAt<T>(plan.args.dv, sequence, token, head), channel, sums[1]);
}

LaunchStatus CheckShape(const ForwardArgs& args) {
  const LaunchStatus status =
      CheckSizes(args.heads, args.sequences, {args.queries, args.keys, args.window});
  if (!status.ok()) return status;
  if (args.heads.size * SizeOf(args.heads.type) > kMaxBackwardHeadBytes) {
    return LaunchStatus::Unsupported(
        "attention: the backward pass takes heads of up to 128, or 64 in f32");
  }
  // This keeps the threads of the first and last kernels below 2^31.
  constexpr int64_t kMaxHeadsOfTokens = (1 << 28) - layers::kThreads;
  if (SequenceAxis(args) * args.heads.count * std::max(args.queries, args.keys) >
      kMaxHeadsOfTokens) {
    return LaunchStatus::Unsupported(
        "attention: the backward pass takes under 2^28 heads of tokens");
  }
  return LaunchStatus::Ok();
}

// A tile of keys takes as many heads of queries as it can without outlasting the rest of the work.
// Under a causal mask, the longest tile is twice the mean. The share was tuned on an H100.
int SplitsOf(const ForwardArgs& args) {
  constexpr double kTileKeys = 128, kShare = 1.6;
  const int64_t group = args.heads.count / args.heads.key_count;
  if (args.keys == 0) return 1;
  const double tiles =
      static_cast<double>(SequenceAxis(args) * args.heads.count * args.keys) / kTileKeys;
  const bool uneven = args.causal && (args.window == 0 || 2 * args.window > args.keys);
  const auto heads =
      static_cast<int64_t>(kShare * tiles / CurrentLaunchTarget().compute_units / (uneven ? 2 : 1));
  return static_cast<int>(CeilDiv(group, std::max<int64_t>(heads, 1)));
}

// The workspace has the partial dk and dv, the statistics, and the count of tiles.
struct WorkspaceLayout {
  explicit WorkspaceLayout(const ForwardArgs& args)
      : splits(SplitsOf(args)),
        token_stride(args.heads.key_count * splits * args.heads.size),
        partials(splits > 1 ? SequenceAxis(args) * args.keys * token_stride : 0),
        queries(SequenceAxis(args) * args.heads.count * args.queries) {}

  int64_t bytes() const {
    return kOperands * partials * sizeof(float) + queries * sizeof(QueryStatistics) +
           sizeof(uint32_t);
  }

  int splits;
  int64_t token_stride;
  int64_t partials;
  int64_t queries;
};

BackwardPlan MakePlan(const BackwardArgs& args, const WorkspaceLayout& layout) {
  auto* const workspace = static_cast<float*>(args.workspace);
  auto* const statistics =
      reinterpret_cast<QueryStatistics*>(workspace + kOperands * layout.partials);
  BackwardPlan plan = {args,
                       layout.splits,
                       {args.dk, args.dv},
                       statistics,
                       reinterpret_cast<uint32_t*>(statistics + layout.queries)};
  for (int i = 0; i < kOperands && layout.splits > 1; ++i) {
    plan.key_results[i] = {workspace + i * layout.partials, args.forward.keys * layout.token_stride,
                           layout.token_stride, args.forward.heads.size};
  }
  return plan;
}

template <class Atom>
LaunchStatus LaunchKernels(const BackwardPlan& plan, const BackwardSchedule& schedule,
                           Stream stream) {
  using T = typename Atom::Element;
  using Mainloop = BackwardMainloop<Atom>;
  const ForwardArgs& args = plan.args.forward;
  const auto for_each_head = [&](auto* kernel, int64_t parts, int64_t heads, int64_t tokens) {
    if (tokens == 0) return LaunchStatus::Ok();
    const HeadIndexer indexer = {Divisor(parts), Divisor(heads), Divisor(tokens),
                                 static_cast<int>(SequenceAxis(args))};
    return layers::LaunchThreads(kernel, indexer.threads(), stream, plan, indexer);
  };
  LaunchStatus status =
      for_each_head(StatisticsKernel<T>, kDeltaLanes, args.heads.count, args.queries);
  if (!status.ok()) return status;
  if (const auto launched = hopper::Launch(plan, stream)) {
    status = *launched;
  } else {
    status = device::Launch(BackwardKernel<Atom>,
                            {.blocks = schedule.count(),
                             .threads = Mainloop::kThreads,
                             .shared_bytes = sizeof(typename Mainloop::Shared),
                             .dependent_launch = true},
                            stream, plan, schedule);
  }
  if (!status.ok() || plan.splits == 1) return status;
  return for_each_head(AddSplitsKernel<T>, args.heads.size / kSumWidth, args.heads.key_count,
                       args.keys);
}

}  // namespace

int64_t BackwardWorkspaceBytes(const ForwardArgs& forward, bool ragged) {
  ForwardArgs args = forward;
  if (ragged) args.sequences = 1;
  return CheckShape(args).ok() ? WorkspaceLayout(args).bytes() : 0;
}

LaunchStatus Backward(const BackwardArgs& args, Stream stream) {
  const ForwardArgs& forward = args.forward;
  LaunchStatus status = CheckShape(forward);
  if (!status.ok() || forward.sequences == 0 || forward.queries + forward.keys == 0) return status;
  if (status = CheckLayout(forward); !status.ok()) return status;
  status = layers::FirstFailure(CheckTensors(forward, forward.queries, args.dy, args.dq),
                                CheckTensors(forward, forward.keys, args.dk, args.dv));
  if (!status.ok()) return status;
  if (forward.log_sums == nullptr && forward.queries > 0) {
    return LaunchStatus::InvalidArgument("attention: the backward pass needs log_sums");
  }
  const WorkspaceLayout layout(forward);
  if (!AreElementPointers({args.workspace}, kVectorBytes) ||
      args.workspace_bytes < layout.bytes()) {
    return LaunchStatus::InvalidArgument("attention: the workspace is too small or misaligned");
  }
  const BackwardPlan plan = MakePlan(args, layout);
  const BackwardSchedule schedule(plan, kGradientTileRows);
  if (schedule.count() > kMaxCount) {
    return LaunchStatus::Unsupported("attention: the problem has more than 2^29 tiles");
  }
  const auto launch = [&](auto atom) {
    return LaunchKernels<decltype(atom)>(plan, schedule, stream);
  };
  return forward.heads.type == kF32 ? launch(FmaAtom<float>{})
                                    : With16BitAtom(forward.heads, launch);
}

}  // namespace kernelgate::kernels::attention
