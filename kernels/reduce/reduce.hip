#include <cstdint>

#include "kernelgate/kernels/reduce/ops.h"
#include "kernelgate/kernels/reduce/reduce.h"
#include "kernelgate/kernels/rows/geometry.h"
#include "kernelgate/kernels/rows/reduction.h"
#include "kernelgate/runtime/kernel/element.h"

namespace kernelgate::kernels {
namespace {

using reduce::ExtremeOp;
using reduce::IndexedExtremeOp;
using reduce::Keys;
using reduce::SumOp;

template <class T>
LaunchStatus ReduceOf(const ReduceArgs& args, Stream stream) {
  const auto launch = [&](const auto& op) { return reduce::Launch(args, op, stream); };
  auto* y = static_cast<T*>(args.y);
  if (!HasIndex(args.reduction)) {
    const int64_t divisor =
        args.reduction == Reduction::kMean ? rows::GeometryOf(args.shape).reduced.Count() : 1;
    return launch(SumOp<T>{{}, y, static_cast<float>(divisor)});
  }
  const Keys keys = Keys::For(args.reduction);
  if (args.index == nullptr) return launch(ExtremeOp<T>{{}, y, keys});
  return launch(IndexedExtremeOp<T>{{}, y, args.index, keys});
}

// The result is enough with or without an index.
template <class T>
int64_t WorkspaceBytesOf(const ReduceArgs& args) {
  const rows::Geometry geometry = rows::GeometryOf(args.shape);
  return HasIndex(args.reduction) ? rows::ReductionWorkspaceBytes<IndexedExtremeOp<T>>(geometry)
                                  : rows::ReductionWorkspaceBytes<SumOp<T>>(geometry);
}

}  // namespace

int64_t ReduceWorkspaceBytes(const ReduceArgs& args) {
  if (!rows::CheckReductionShape(args.shape).ok()) return 0;
  return args.type == kF32 ? WorkspaceBytesOf<float>(args) : WorkspaceBytesOf<device::Half>(args);
}

LaunchStatus Reduce(const ReduceArgs& args, Stream stream) {
  if (const LaunchStatus status = rows::CheckReductionShape(args.shape); !status.ok())
    return status;
  if (args.index != nullptr && !HasIndex(args.reduction)) {
    return LaunchStatus::InvalidArgument("reduce: a sum or a mean has no index");
  }
  return device::WithFloatType(
      args.type, [&](auto element) { return ReduceOf<decltype(element)>(args, stream); });
}

}  // namespace kernelgate::kernels
