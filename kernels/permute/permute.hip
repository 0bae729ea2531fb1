#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "kernelgate/kernels/permute/permute.h"
#include "kernelgate/kernels/permute/plan.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/kernels/words.h"
#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/grid.h"

namespace kernelgate::kernels {
namespace permute {
namespace {

static_assert(kMaxPermuteRank <= rows::kMaxRank);
static_assert(1 << kVectorByteBits == device::kVectorBytes);

constexpr int kThreadBits = 8;
constexpr int kThreads = 1 << kThreadBits;
// A thread's vectors, which are all loaded before the first is used.
constexpr int kStepBits = kTileByteBits - kThreadBits - kVectorByteBits;
constexpr int kSteps = 1 << kStepBits;

// The place of `number`, whose kCount bits are those of a side from `first` on.
template <int kCount>
KERNELGATE_DEVICE Place PlaceOf(const Side& side, int first, uint32_t number) {
  Place place;
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    if ((number >> i & 1) != 0) place = place + side.bits[first + i];
  }
  return place;
}

struct Tile {
  const char* x;
  char* y;
  // The last coordinates that are inside the tensor, with the spare bits set.
  uint32_t last;
  uint32_t spare_bits;

  // A coordinate past the last borrows its field's spare bit.
  KERNELGATE_DEVICE bool Holds(const Place& place) const {
    return (~(last - place.coordinates) & spare_bits) == 0;
  }
};

KERNELGATE_DEVICE Tile ThisTile(const Plan& plan, const char* x, char* y) {
  Tile tile = {x, y, plan.spare_bits, plan.spare_bits};
  uint32_t rest = blockIdx.x;
#pragma unroll
  for (int i = 0; i < rows::kMaxRank; ++i) {
    if (i >= plan.rank) break;
    const TiledAxis& axis = plan.axes[i];
    const int64_t number = axis.tiles.DivMod(rest);
    tile.x += number * axis.x_step;
    tile.y += number * axis.y_step;
    const int length = ClampCount(axis.extent - (number << axis.tile_bits), 1 << axis.tile_bits);
    tile.last |= (length - 1) << axis.field;
  }
  return tile;
}

struct Scale {
  DType type;
  float factor;

  template <class T>
  KERNELGATE_DEVICE uint32_t Multiply(uint32_t word) const {
    float values[4 / sizeof(T)];
#pragma unroll
    for (unsigned i = 0; i < 4 / sizeof(T); ++i) {
      values[i] = device::Decode<T>(word >> i * 8 * sizeof(T)) * factor;
    }
    return device::EncodeWord<T>(values);
  }

  template <class Word, int kWidth>
  KERNELGATE_DEVICE void Apply(device::Vector<Word, kWidth>& vector) const {
    if (sizeof(Word) == 1 || factor == 1) return;
    if (sizeof(Word) == 4) {
#pragma unroll
      for (auto& word : vector.words) word = Multiply<float>(word);
    } else if (type == kF16) {
#pragma unroll
      for (auto& word : vector.words) word = Multiply<device::Half>(word);
    } else {
#pragma unroll
      for (auto& word : vector.words) word = Multiply<device::BFloat16>(word);
    }
  }
};

// A side's bits go, in order, to the elements of a vector, the threads, and the steps. Without
// vectors they go to the threads, a round of loads, and the rounds.
template <class Word>
class Mover {
 public:
  static constexpr int kWidth = device::kVectorWidth<Word>;
  static constexpr int kWidthBits = kVectorByteBits - sizeof(Word) / 2;
  using Vector = device::Vector<Word>;
  using Element = device::Vector<Word, 1>;

  KERNELGATE_DEVICE Mover(const Plan& plan, const Tile& tile, const Scale& scale, char* shared)
      : plan_(plan), tile_(tile), scale_(scale), shared_(shared) {}

  KERNELGATE_DEVICE void LoadVectors(Vector (&vectors)[kSteps]) const {
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const Place place = VectorPlace(plan_.x, step);
      if (tile_.Holds(place)) vectors[step] = Vector::Load(tile_.x + place.offset);
    }
  }

  KERNELGATE_DEVICE void ShareVectors(const Vector (&vectors)[kSteps]) const {
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const uint32_t slot = VectorPlace(plan_.x, step).slot;
#pragma unroll
      for (int i = 0; i < kWidth; ++i) {
        const Element element = {{static_cast<Word>(vectors[step].Bits(i))}};
        element.Store(shared_ + (slot ^ PlaceOf<kWidthBits>(plan_.x, 0, i).slot));
      }
    }
  }

  KERNELGATE_DEVICE void TakeVectors(Vector (&vectors)[kSteps]) const {
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      vectors[step] = Vector::Load(shared_ + VectorPlace(plan_.y, step).slot);
    }
  }

  KERNELGATE_DEVICE void StoreVectors(Vector (&vectors)[kSteps]) const {
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const Place place = VectorPlace(plan_.y, step);
      scale_.Apply(vectors[step]);
      if (tile_.Holds(place)) vectors[step].Store(tile_.y + place.offset);
    }
  }

  KERNELGATE_DEVICE void LoadAndShareElements() const {
#pragma unroll 1
    for (int round = 0; round < kRounds; ++round) {
      Element elements[kRound] = {};
#pragma unroll
      for (int i = 0; i < kRound; ++i) {
        const Place place = ElementPlace(plan_.x, round, i);
        if (tile_.Holds(place)) elements[i] = Element::Load(tile_.x + place.offset);
      }
#pragma unroll
      for (int i = 0; i < kRound; ++i) {
        elements[i].Store(shared_ + ElementPlace(plan_.x, round, i).slot);
      }
    }
  }

  KERNELGATE_DEVICE void TakeAndStoreElements() const {
#pragma unroll 1
    for (int round = 0; round < kRounds; ++round) {
#pragma unroll
      for (int i = 0; i < kRound; ++i) {
        const Place place = ElementPlace(plan_.y, round, i);
        Element element = Element::Load(shared_ + place.slot);
        scale_.Apply(element);
        if (tile_.Holds(place)) element.Store(tile_.y + place.offset);
      }
    }
  }

 private:
  static constexpr int kRoundBits = 3;
  static constexpr int kRound = 1 << kRoundBits;
  static constexpr int kRoundsBits = kWidthBits + kStepBits - kRoundBits;
  static constexpr int kRounds = 1 << kRoundsBits;

  static KERNELGATE_DEVICE Place VectorPlace(const Side& side, int step) {
    return PlaceOf<kThreadBits>(side, kWidthBits, threadIdx.x) +
           PlaceOf<kStepBits>(side, kWidthBits + kThreadBits, step);
  }

  static KERNELGATE_DEVICE Place ElementPlace(const Side& side, int round, int i) {
    return PlaceOf<kThreadBits>(side, 0, threadIdx.x) +
           PlaceOf<kRoundsBits>(side, kThreadBits + kRoundBits, round) +
           PlaceOf<kRoundBits>(side, kThreadBits, i);
  }

  const Plan& plan_;
  const Tile& tile_;
  const Scale& scale_;
  char* shared_;
};

template <class Word>
__global__ void __launch_bounds__(kThreads)
    PermuteKernel(Plan plan, Scale scale, const char* x, char* y) {
  __shared__ uint4 shared[1 << (kTileByteBits - kVectorByteBits)];
  const Tile tile = ThisTile(plan, x, y);
  const Mover<Word> mover(plan, tile, scale, reinterpret_cast<char*>(shared));
  device::Vector<Word> vectors[kSteps] = {};
  if (plan.x.vectors) {
    mover.LoadVectors(vectors);
    if (!plan.direct) mover.ShareVectors(vectors);
  } else {
    mover.LoadAndShareElements();
  }
  if (!plan.direct) __syncthreads();
  if (plan.y.vectors) {
    if (!plan.direct) mover.TakeVectors(vectors);
    mover.StoreVectors(vectors);
  } else {
    mover.TakeAndStoreElements();
  }
}

// Where both tensors are one run of whole vectors. Tiles would cost this about 1%.
template <class Word>
__global__ void __launch_bounds__(kThreads)
    RunKernel(int64_t vectors, Scale scale, const char* x, char* y) {
  const int64_t at = int64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (at >= vectors) return;
  auto vector = device::Vector<Word>::Load(x + at * device::kVectorBytes);
  scale.Apply(vector);
  vector.Store(y + at * device::kVectorBytes);
}

template <class Word>
LaunchStatus Launch(const Plan& plan, const PermuteArgs& args, Stream stream) {
  const Scale scale = {args.type, args.scale};
  const auto* x = static_cast<const char*>(args.x);
  auto* y = static_cast<char*>(args.y);
  if (plan.direct && plan.rank == 1) {
    const int64_t vectors = plan.axes[0].extent / device::kVectorWidth<Word>;
    return device::Launch(RunKernel<Word>, {CeilDiv(vectors, kThreads), kThreads}, stream, vectors,
                          scale, x, y);
  }
  return device::Launch(PermuteKernel<Word>, {plan.tiles, kThreads}, stream, plan, scale, x, y);
}

LaunchStatus Check(const PermuteArgs& args, rows::Axes& axes) {
  if (args.rank < 1 || args.rank > kMaxPermuteRank) {
    return LaunchStatus::InvalidArgument("permute: the rank must be from 1 to 6");
  }
  if (args.scale != 1 && args.type != kF32 && args.type != kF16 && args.type != kBF16) {
    return LaunchStatus::Unsupported("permute: only f32, f16 and bf16 can be scaled");
  }
  int64_t count = 1;
  for (int i = 0; i < args.rank; ++i) {
    const rows::Axis axis = {args.extents[i], args.x_strides[i], args.y_strides[i]};
    if (axis.extent < 0 || axis.x_stride < 0 || axis.y_stride < 0) {
      return LaunchStatus::InvalidArgument("permute: extents and strides must not be negative");
    }
    if (!ProductFits(count, axis.extent) || !ProductFits(axis.extent, axis.x_stride) ||
        !ProductFits(axis.extent, axis.y_stride)) {
      return LaunchStatus::InvalidArgument("permute: x or y spans more than 2^48 elements");
    }
    count *= axis.extent;
    axes.Append(axis);
  }
  if (count == 0) return LaunchStatus::Ok();
  if (!rows::OutputIsDistinct(axes)) {
    return LaunchStatus::InvalidArgument("permute: y's strides make its axes overlap");
  }
  if (!AreElementPointers({args.x, args.y}, SizeOf(args.type))) {
    return LaunchStatus::InvalidArgument("permute: x or y is null, or not aligned to its elements");
  }
  return LaunchStatus::Ok();
}

}  // namespace
}  // namespace permute

LaunchStatus Permute(const PermuteArgs& args, Stream stream) {
  permute::Request request = {{},
                              SizeOf(args.type),
                              IsAligned(args.x, device::kVectorBytes),
                              IsAligned(args.y, device::kVectorBytes)};
  return WithWordOfSize(request.element_bytes, [&](auto word) {
    const LaunchStatus status = permute::Check(args, request.axes);
    if (!status.ok() || request.axes.Count() == 0) return status;
    return permute::Launch<decltype(word)>(permute::MakePlan(request), args, stream);
  });
}

}  // namespace kernelgate::kernels
