#include "kernelgate/kernels/layers/common.h"
#include "kernelgate/kernels/layers/pointwise.h"

namespace kernelgate::kernels::layers {
namespace {

KERNELGATE_DEVICE float Apply(Pairwise function, float a, float b) {
  if (function == Pairwise::kAdd) return a + b;
  const float below = 0.5f + 0.5f * erff(a * 0.70710678f);
  if (function == Pairwise::kGelu) return a * below;
  return (below + a * 0.39894228f * __expf(-0.5f * a * a)) * b;
}

template <class T>
__global__ void __launch_bounds__(kThreads) PairwiseKernel(PairwiseArgs args) {
  constexpr int kWidth = kVectorWidth<T>;
  BeginDependentLaunch();
  const int64_t at = int64_t{GlobalThreadIndex()} * kWidth;
  if (at >= args.m * args.n) return;
  const Vector<T> a = ReadVector<T>(args.a, at);
  const Vector<T> b = args.function == Pairwise::kGelu ? a : ReadVector<T>(args.b, at);
  float y[kWidth];
#pragma unroll
  for (int i = 0; i < kWidth; ++i) y[i] = Apply(args.function, a[i], b[i]);
  WriteVector<T>(args.y, at, y);
}

template <class T>
__global__ void __launch_bounds__(kThreads)
    ChannelKernel(ChannelArgs args, Divisor channels, Divisor pixels) {
  BeginDependentLaunch();
  const uint32_t at = GlobalThreadIndex();
  uint32_t pixel = at;
  const int channel = channels.DivMod(pixel);
  const uint32_t image = pixels.Quotient(pixel);
  if (image >= args.images) return;
  const float gate = args.gate == nullptr ? 1 : Read<T>(args.gate, image * args.channels + channel);
  ChannelEpilogue<T>(args.epilogue, channel)
      .Store(args.epilogue, Read<T>(args.x, at) * gate, args.y, at);
}

}  // namespace

LaunchStatus MapPairs(const PairwiseArgs& args, Stream stream) {
  const void* b = args.function == Pairwise::kGelu ? args.a : args.b;
  const LaunchStatus status =
      FirstFailure(CheckTensors({{args.m, args.n}}, {args.a, b, args.y}, kVectorBytes),
                   CheckWholeVectors(args.type, args.n));
  if (!status.ok()) return status;
  return WithType(args.type, [&](auto element) {
    const int64_t vectors = args.n / kVectorWidth<decltype(element)>;
    return LaunchThreads(PairwiseKernel<decltype(element)>, args.m * vectors, stream, args);
  });
}

LaunchStatus MapChannels(const ChannelArgs& args, Stream stream) {
  const LaunchStatus status = CheckTensors({{args.images, args.pixels, args.channels}},
                                           {args.x, args.y}, SizeOf(args.type));
  if (!status.ok()) return status;
  return WithType(args.type, [&](auto element) {
    return LaunchThreads(ChannelKernel<decltype(element)>,
                         args.images * args.pixels * args.channels, stream, args,
                         Divisor(args.channels), Divisor(args.pixels));
  });
}

}  // namespace kernelgate::kernels::layers
