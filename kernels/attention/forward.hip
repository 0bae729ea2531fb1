// Runs the forward pass with wgmma where it can, and otherwise gives each block one work tile.

#include <cstdint>

#include "kernelgate/kernels/attention/attention.h"
#include "kernelgate/kernels/attention/check.h"
#include "kernelgate/kernels/attention/hopper/launch.h"
#include "kernelgate/kernels/attention/mainloop.h"
#include "kernelgate/kernels/layers/common.h"

namespace kernelgate::kernels::attention {
namespace {

constexpr int kRows = 32;

template <class T>
struct ContiguousSource {
  KERNELGATE_DEVICE const T* Query(int row) const { return q + row * args.q.token_stride; }
  KERNELGATE_DEVICE Interval Keys() const { return work.Keys(); }
  KERNELGATE_DEVICE Interval Visible(int row) const { return work.mask.Visible(row); }
  static KERNELGATE_DEVICE uint32_t Page(int /*key*/) { return 0; }
  static KERNELGATE_DEVICE int Locate(int key, uint32_t /*page*/) { return key; }
  KERNELGATE_DEVICE KeyAndValue<T> Load(int key, int channel) const {
    return {Vector<T>::Load(k + key * args.k.token_stride + channel),
            Vector<T>::Load(v + key * args.v.token_stride + channel)};
  }

  const ForwardArgs& args;
  const WorkTile& work;
  int rows;
  float scale;
  const T* q;
  const T* k;
  const T* v;
};

template <class Atom>
__global__ void __launch_bounds__((Mainloop<Atom, kRows>::kThreads),
                                  (Mainloop<Atom, kRows>::kBlocksPerCu))
    ForwardKernel(const ForwardArgs args, const Schedule schedule) {
  if constexpr (Atom::kCompiled) {
    using T = typename Atom::Element;
    layers::BeginDependentLaunch();
    const WorkTile work = schedule.At(args, blockIdx.x);
    if (work.rows < 1) return;
    const int query = work.query_tokens.begin + work.first_query, key = work.key_tokens.begin;
    Mainloop<Atom, kRows> mainloop(args.heads);
    mainloop.Run(ContiguousSource<T>{args, work, work.rows, Log2Scale(args.heads),
                                     HeadAt<const T>(args.q, work.sequence, query, work.head),
                                     HeadAt<const T>(args.k, work.sequence, key, work.key_head),
                                     HeadAt<const T>(args.v, work.sequence, key, work.key_head)});
    T* y = HeadAt<T>(args.y, work.sequence, query, work.head);
    mainloop.Finish(
        work.rows,
        [&](int row, const OnlineSoftmax& softmax) {
          if (args.log_sums != nullptr)
            args.log_sums[QueryNumber(args, work.sequence, query + row, work.head)] =
                softmax.LogSum();
          return softmax.InverseSum();
        },
        [&](int row, int channel, float result) {
          layers::Write<T>(y, row * args.y.token_stride + channel, result);
        });
  }
}

}  // namespace

LaunchStatus Forward(const ForwardArgs& args, Stream stream) {
  LaunchStatus status =
      CheckSizes(args.heads, args.sequences, {args.queries, args.keys, args.window});
  if (!status.ok() || args.sequences == 0 || args.queries == 0) return status;
  if (status = CheckLayout(args); !status.ok()) return status;
  const Schedule schedule(args, kRows);
  if (schedule.count() > kMaxCount) {
    return LaunchStatus::Unsupported("attention: the problem has more than 2^29 tiles");
  }
  if (const auto launched = hopper::Launch(args, stream)) return *launched;

  const auto launch = [&](auto atom) {
    using Atom = decltype(atom);
    return device::Launch(ForwardKernel<Atom>,
                          {.blocks = schedule.count(),
                           .threads = Mainloop<Atom, kRows>::kThreads,
                           .shared_bytes = Mainloop<Atom, kRows>::SharedBytes(args.heads),
                           .dependent_launch = true},
                          stream, args, schedule);
  };
  return args.heads.type == kF32 ? launch(FmaAtom<float>{}) : With16BitAtom(args.heads, launch);
}

}  // namespace kernelgate::kernels::attention
