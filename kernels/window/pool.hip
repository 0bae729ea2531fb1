#include <cstdint>

#include "kernelgate/kernels/sizes.h"
#include "kernelgate/kernels/window/channels.h"
#include "kernelgate/kernels/window/gather.h"
#include "kernelgate/kernels/window/pool.h"
#include "kernelgate/kernels/window/reducers.h"
#include "kernelgate/kernels/window/scatter.h"
#include "kernelgate/kernels/window/sliding_sum.h"
#include "kernelgate/kernels/window/small_max.h"
#include "kernelgate/kernels/window/sums.h"
#include "kernelgate/kernels/words.h"

namespace kernelgate::kernels {
namespace window {
namespace {

// Returns the channels that a thread takes. A whole vector of 8-bit values would need 16 registers
// of indices.
constexpr int ArgmaxWidth(int element_bytes) { return element_bytes == 4 ? 4 : 8; }

bool IsEmpty(const PoolArgs& args) {
  return args.geometry.images == 0 || args.geometry.channels == 0;
}

LaunchStatus Check(const PoolArgs& args, bool needs_indices) {
  if (const LaunchStatus status = CheckElementType(args.type); !status.ok()) return status;
  if (const LaunchStatus status = CheckWindows(args.geometry); !status.ok()) return status;
  if (args.pooling != Pooling::kMax && args.indices != nullptr) {
    return LaunchStatus::InvalidArgument("pool: a sum or a mean has no indices");
  }
  if (IsEmpty(args)) return LaunchStatus::Ok();
  if (!AreElementPointers({args.from, args.to}, SizeOf(args.type))) {
    return LaunchStatus::InvalidArgument("pool: a tensor is null, or not aligned to its elements");
  }
  if ((needs_indices || args.indices != nullptr) &&
      !AreElementPointers({args.indices}, sizeof(int32_t))) {
    return LaunchStatus::InvalidArgument("pool: the indices are null, or not aligned to 4 bytes");
  }
  return LaunchStatus::Ok();
}

bool FitsVectors(const PoolArgs& args, int width) {
  return args.geometry.channels % width == 0 && IsAligned(args.indices, device::kVectorBytes) &&
         AreElementPointers({args.from, args.to}, width * SizeOf(args.type));
}

bool FitsVectors(const PoolArgs& args) {
  return FitsVectors(args, device::kVectorBytes / SizeOf(args.type));
}

int64_t DivisorOf(const PoolArgs& args) {
  return args.pooling == Pooling::kMean ? args.geometry.Taps() : 1;
}

LaunchStatus Mean(const PoolArgs& args, Source source, Stream stream) {
  return GatherSums(args.geometry,
                    {args.type, source, /*groups=*/1, DivisorOf(args), args.from, args.to}, stream);
}

LaunchStatus MeanForward(const PoolArgs& args, Stream stream) {
  if (SizeOf(args.type) == 1 || !FitsVectors(args) ||
      !PrefersSlidingSum(args.geometry, device::kVectorBytes / SizeOf(args.type))) {
    return Mean(args, Source::kPixels, stream);
  }
  return device::WithFloatType(args.type, [&](auto element) {
    const SumReducer<ChannelVector<decltype(element)>> reducer = {{{}, args.from, args.to},
                                                                  Average(DivisorOf(args))};
    return SlidingSum(args.geometry, reducer, stream);
  });
}

LaunchStatus Max(const PoolArgs& args, Stream stream) {
  if (SizeOf(args.type) > 1 && SupportsSmallMax(args.geometry)) {
    return device::WithFloatType(args.type, [&](auto element) {
      using T = decltype(element);
      const auto launch = FitsVectors(args) ? SmallMax<T, device::kVectorWidth<T>> : SmallMax<T, 1>;
      return launch(args.geometry, args.from, args.to, stream);
    });
  }
  const auto gather = [&](auto channels) {
    const MaxReducer<decltype(channels)> reducer = {{channels, args.from, args.to}};
    return Gather(args.geometry, Source::kPixels, /*groups=*/1, reducer, stream);
  };
  if (!FitsVectors(args)) return gather(OneChannel(args.type));
  return WithElementType(args.type,
                         [&](auto element) { return gather(ChannelVector<decltype(element)>()); });
}

LaunchStatus Argmax(const PoolArgs& args, Stream stream) {
  const auto gather = [&](auto channels) {
    const ArgmaxReducer<decltype(channels)> reducer = {{channels, args.from, args.to},
                                                       args.indices};
    return Gather(args.geometry, Source::kPixels, /*groups=*/1, reducer, stream);
  };
  if (!FitsVectors(args, ArgmaxWidth(SizeOf(args.type)))) return gather(OneChannel(args.type));
  return WithElementType(args.type, [&](auto element) {
    return gather(ChannelVector<decltype(element), ArgmaxWidth(sizeof(element))>());
  });
}

LaunchStatus MeanGradient(const PoolArgs& args, Stream stream) {
  if (!FitsVectors(args) || !CanScatter(args.geometry)) return Mean(args, Source::kWindows, stream);
  return WithElementType(args.type, [&](auto element) {
    const AverageUnpool<decltype(element)> unpool = {args.from, Average(DivisorOf(args))};
    return Scatter(args.geometry, unpool, args.to, stream);
  });
}

LaunchStatus MaxGradient(const PoolArgs& args, Stream stream) {
  const auto gather = [&](auto channels) {
    const MaxGradientReducer<decltype(channels)> reducer = {{channels, args.from, args.to},
                                                            args.indices};
    return Gather(args.geometry, Source::kWindows, /*groups=*/1, reducer, stream);
  };
  if (!FitsVectors(args)) return gather(OneChannel(args.type));
  if (!CanScatter(args.geometry)) {
    return WithElementType(
        args.type, [&](auto element) { return gather(ChannelVector<decltype(element)>()); });
  }
  return WithWordOfSize(SizeOf(args.type), [&](auto word) {
    const MaxUnpool<decltype(word)> unpool = {args.from, args.indices};
    return Scatter(args.geometry, unpool, args.to, stream);
  });
}

}  // namespace
}  // namespace window

LaunchStatus PoolForward(const PoolArgs& args, Stream stream) {
  const LaunchStatus status = window::Check(args, /*needs_indices=*/false);
  if (!status.ok() || window::IsEmpty(args)) return status;
  if (args.pooling != Pooling::kMax) return window::MeanForward(args, stream);
  return args.indices == nullptr ? window::Max(args, stream) : window::Argmax(args, stream);
}

LaunchStatus PoolBackward(const PoolArgs& args, Stream stream) {
  const bool is_max = args.pooling == Pooling::kMax;
  const LaunchStatus status = window::Check(args, /*needs_indices=*/is_max);
  if (!status.ok() || window::IsEmpty(args)) return status;
  return is_max ? window::MaxGradient(args, stream) : window::MeanGradient(args, stream);
}

}  // namespace kernelgate::kernels
