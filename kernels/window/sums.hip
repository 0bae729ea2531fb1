#include "kernelgate/kernels/sizes.h"
#include "kernelgate/kernels/window/channels.h"
#include "kernelgate/kernels/window/gather.h"
#include "kernelgate/kernels/window/reducers.h"
#include "kernelgate/kernels/window/sums.h"

namespace kernelgate::kernels::window {

LaunchStatus GatherSums(const WindowGeometry& geometry, const SumArgs& args, Stream stream) {
  const auto gather = [&](auto channels) {
    const SumReducer<decltype(channels)> reducer = {{channels, args.from, args.to},
                                                    Average(args.divisor)};
    return Gather(geometry, args.source, args.groups, reducer, stream);
  };
  if (geometry.channels * SizeOf(args.type) % device::kVectorBytes != 0 ||
      !AreElementPointers({args.from, args.to}, device::kVectorBytes)) {
    return gather(OneChannel(args.type));
  }
  return WithElementType(args.type,
                         [&](auto element) { return gather(ChannelVector<decltype(element)>()); });
}

}  // namespace kernelgate::kernels::window
