#include "kernelgate/kernels/layers/common.h"
#include "kernelgate/kernels/layers/pointwise.h"

namespace kernelgate::kernels::layers {
namespace {

KERNELGATE_DEVICE float Apply(Pairwise function, float a, float b) {
  if (function == Pairwise::kAdd) return a + b;
  if (function == Pairwise::kSwiGlu) return a / (1 + __expf(-a)) * b;
  const float below = 0.5f + 0.5f * erff(a * 0.70710678f);
  if (function == Pairwise::kGelu) return a * below;
  return (below + a * 0.39894228f * __expf(-0.5f * a * a)) * b;
}

template <class T>
__global__ void __launch_bounds__(kThreads) PairwiseKernel(PairwiseArgs args, Divisor vectors) {
  constexpr int kWidth = kVectorWidth<T>;
  BeginDependentLaunch();
  uint32_t row = GlobalThreadIndex();
  const int column = vectors.DivMod(row) * kWidth;
  if (row >= args.m) return;
  const Vector<T> a = ReadVector<T>(args.a, row * args.stride + column);
  const Vector<T> b =
      args.function == Pairwise::kGelu ? a : ReadVector<T>(args.b, row * args.stride + column);
  float y[kWidth];
#pragma unroll
  for (int i = 0; i < kWidth; ++i) y[i] = Apply(args.function, a[i], b[i]);
  WriteVector<T>(args.y, row * args.n + column, y);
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

template <class T>
__global__ void __launch_bounds__(kThreads)
    RotaryKernel(RotaryArgs args, Divisor pairs, Divisor slots, Divisor groups) {
  BeginDependentLaunch();
  uint32_t token = GlobalThreadIndex();
  const int pair = pairs.DivMod(token), half = pairs.value();
  const int64_t at = token * args.head_size + pair;
  const bool is_value = slots.DivMod(token) == args.queries + 1;
  token = groups.Quotient(token);
  if (token >= args.tokens) return;
  const float low = Read<T>(args.x, at), high = Read<T>(args.x, at + half);
  const float cosine = args.cosines[token * half + pair], sine = args.sines[token * half + pair];
  Write<T>(args.y, at, is_value ? low : low * cosine - high * sine);
  Write<T>(args.y, at + half, is_value ? high : high * cosine + low * sine);
}

}  // namespace

LaunchStatus MapPairs(const PairwiseArgs& args, Stream stream) {
  const void* b = args.function == Pairwise::kGelu ? args.a : args.b;
  const LaunchStatus status = FirstFailure(
      CheckTensors({{args.m, args.n}, {args.m, args.stride}}, {args.a, b, args.y}, kVectorBytes),
      CheckWholeVectors(args.type, args.n | args.stride));
  if (!status.ok()) return status;
  return WithType(args.type, [&](auto element) {
    const int64_t vectors = args.n / kVectorWidth<decltype(element)>;
    return LaunchThreads(PairwiseKernel<decltype(element)>, args.m * vectors, stream, args,
                         Divisor(vectors));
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

LaunchStatus Rotate(const RotaryArgs& args, Stream stream) {
  const LaunchStatus status =
      CheckTensors({{args.queries}, {args.tokens, args.groups, args.queries + 2, args.head_size}},
                   {args.x, args.cosines, args.sines, args.y}, sizeof(float));
  if (!status.ok()) return status;
  if (args.head_size % 2 != 0) return LaunchStatus::InvalidArgument("rotate: the head size is odd");
  const int64_t pairs = args.head_size / 2, slots = args.queries + 2;
  return WithType(args.type, [&](auto element) {
    return LaunchThreads(RotaryKernel<decltype(element)>, args.tokens * args.groups * slots * pairs,
                         stream, args, Divisor(pairs), Divisor(slots), Divisor(args.groups));
  });
}

}  // namespace kernelgate::kernels::layers
