#include <cstdint>

#include "kernelgate/kernels/conv/bias.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/divisor.h"
#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/grid.h"

namespace kernelgate::kernels::conv {
namespace {

constexpr int kThreads = 256;

template <class T>
__global__ void __launch_bounds__(kThreads)
    CopyBiasKernel(BiasCopy args, device::Divisor repeats, device::Divisor channels) {
  device::LaunchDependentGrids();
  const uint32_t index = blockIdx.x * kThreads + threadIdx.x;
  if (index >= args.count) return;
  const int64_t offset = channels.Remainder(repeats.Quotient(index)) * args.bias.column_stride;
  args.copy[index] = device::Vector<T, 1>::Load(static_cast<const T*>(args.bias.data) + offset)[0];
}

}  // namespace

LaunchStatus CopyBias(const BiasCopy& args, Stream stream) {
  if (!ProductFits(args.channels, args.bias.column_stride)) {
    return LaunchStatus::InvalidArgument(
        "conv: the bias has a negative stride, or spans more than 2^48 elements");
  }
  if (!AreElementPointers({args.bias.data}, SizeOf(args.bias.type)))
    return LaunchStatus::InvalidArgument("conv: the bias is null, or not aligned to its elements");
  return device::WithFloatType(args.bias.type, [&](auto element) {
    return device::Launch(CopyBiasKernel<decltype(element)>,
                          {CeilDiv(args.count, kThreads), kThreads}, stream, args,
                          device::Divisor(args.repeats), device::Divisor(args.channels));
  });
}

}  // namespace kernelgate::kernels::conv
