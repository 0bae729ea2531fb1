#include <algorithm>
#include <cstdint>
#include <optional>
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
// A thread takes kSteps vectors, and loads them all before it uses the first.
constexpr int kStepBits = kTileByteBits - kThreadBits - kVectorByteBits;
constexpr int kSteps = 1 << kStepBits;

// Returns the position of `number`, whose kCount bits are the mapping's bits from `first` on.
template <int kCount>
KERNELGATE_DEVICE Position PositionOf(const Mapping& mapping, int first, uint32_t number) {
  Position position;
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    if ((number >> i & 1) != 0) position = position + mapping.bits[first + i];
  }
  return position;
}

struct Tile {
  const char* x;
  char* y;
  // These are the last coordinates inside the tensor, with the guard bits set.
  uint32_t last;
  uint32_t guard_bits;

  // The coordinates are packed in one word, with a guard bit above each. One subtraction checks
  // every axis, because a coordinate that is out of range clears its guard bit.
  KERNELGATE_DEVICE bool Contains(const Position& position) const {
    return (~(last - position.coordinates) & guard_bits) == 0;
  }
};

KERNELGATE_DEVICE Tile ThisTile(const Plan& plan, const char* x, char* y) {
  Tile tile = {x, y, plan.guard_bits, plan.guard_bits};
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

// Copies one thread's part of a tile. From the lowest up, a mapping's bits select the element of a
// vector, the thread and the step. Without vectors they select the thread, the load within a batch,
// and the batch.
template <class Word>
class TileCopier {
 public:
  static constexpr int kWidth = device::kVectorWidth<Word>;
  static constexpr int kWidthBits = kVectorByteBits - sizeof(Word) / 2;
  using Vector = device::Vector<Word>;
  using Element = device::Vector<Word, 1>;

  KERNELGATE_DEVICE TileCopier(const Plan& plan, const Tile& tile, const Scale& scale, char* shared)
      : plan_(plan), tile_(tile), scale_(scale), shared_(shared) {}

  KERNELGATE_DEVICE void LoadVectors(Vector (&vectors)[kSteps]) const {
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const Position position = VectorPosition(plan_.x, step);
      if (tile_.Contains(position)) vectors[step] = Vector::Load(tile_.x + position.offset);
    }
  }

  KERNELGATE_DEVICE void StoreVectorsToShared(const Vector (&vectors)[kSteps]) const {
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const uint32_t shared_offset = VectorPosition(plan_.x, step).shared_offset;
#pragma unroll
      for (int i = 0; i < kWidth; ++i) {
        const Element element = {{static_cast<Word>(vectors[step].Bits(i))}};
        element.Store(shared_ +
                      (shared_offset ^ PositionOf<kWidthBits>(plan_.x, 0, i).shared_offset));
      }
    }
  }

  KERNELGATE_DEVICE void LoadVectorsFromShared(Vector (&vectors)[kSteps]) const {
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      vectors[step] = Vector::Load(shared_ + VectorPosition(plan_.y, step).shared_offset);
    }
  }

  KERNELGATE_DEVICE void StoreVectors(Vector (&vectors)[kSteps]) const {
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const Position position = VectorPosition(plan_.y, step);
      scale_.Apply(vectors[step]);
      if (tile_.Contains(position)) vectors[step].Store(tile_.y + position.offset);
    }
  }

  KERNELGATE_DEVICE void CopyElementsToShared() const {
#pragma unroll 1
    for (int batch = 0; batch < kBatches; ++batch) {
      Element elements[kBatch] = {};
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        const Position position = ElementPosition(plan_.x, batch, i);
        if (tile_.Contains(position)) elements[i] = Element::Load(tile_.x + position.offset);
      }
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        elements[i].Store(shared_ + ElementPosition(plan_.x, batch, i).shared_offset);
      }
    }
  }

  KERNELGATE_DEVICE void CopyElementsFromShared() const {
#pragma unroll 1
    for (int batch = 0; batch < kBatches; ++batch) {
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        const Position position = ElementPosition(plan_.y, batch, i);
        Element element = Element::Load(shared_ + position.shared_offset);
        scale_.Apply(element);
        if (tile_.Contains(position)) element.Store(tile_.y + position.offset);
      }
    }
  }

 private:
  static constexpr int kBatchBits = 3;
  static constexpr int kBatch = 1 << kBatchBits;
  static constexpr int kBatchesBits = kWidthBits + kStepBits - kBatchBits;
  static constexpr int kBatches = 1 << kBatchesBits;

  static KERNELGATE_DEVICE Position VectorPosition(const Mapping& mapping, int step) {
    return PositionOf<kThreadBits>(mapping, kWidthBits, threadIdx.x) +
           PositionOf<kStepBits>(mapping, kWidthBits + kThreadBits, step);
  }

  static KERNELGATE_DEVICE Position ElementPosition(const Mapping& mapping, int batch, int i) {
    return PositionOf<kThreadBits>(mapping, 0, threadIdx.x) +
           PositionOf<kBatchesBits>(mapping, kThreadBits + kBatchBits, batch) +
           PositionOf<kBatchBits>(mapping, kThreadBits, i);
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
  const TileCopier<Word> copier(plan, tile, scale, reinterpret_cast<char*>(shared));
  device::Vector<Word> vectors[kSteps] = {};
  if (plan.x.vectors) {
    copier.LoadVectors(vectors);
    if (!plan.direct) copier.StoreVectorsToShared(vectors);
  } else {
    copier.CopyElementsToShared();
  }
  if (!plan.direct) __syncthreads();
  if (plan.y.vectors) {
    if (!plan.direct) copier.LoadVectorsFromShared(vectors);
    copier.StoreVectors(vectors);
  } else {
    copier.CopyElementsFromShared();
  }
}

// This kernel serves tensors that are both contiguous whole vectors. Tiles would cost about 1%.
template <class Word>
__global__ void __launch_bounds__(kThreads)
    ContiguousKernel(int64_t vectors, Scale scale, const char* x, char* y) {
  const int64_t at = int64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (at >= vectors) return;
  auto vector = device::Vector<Word>::Load(x + at * device::kVectorBytes);
  scale.Apply(vector);
  vector.Store(y + at * device::kVectorBytes);
}

// In x the rows of the matrix are contiguous, and in y its columns. Pitches are in elements.
struct TransposePlan {
  static constexpr int kTileRows = 64, kTileColumns = 32;

  device::Divisor tiles_across;
  int rows, columns;
  int64_t x_pitch, y_pitch;
};

// Transposes a matrix one element at a time. This is faster than PermuteKernel if that cannot use
// vectors, or if the matrix is so small that instruction cache misses dominate.
template <class Word>
__global__ void __launch_bounds__(kThreads)
    ScalarTransposeKernel(TransposePlan plan, Scale scale, const Word* x, Word* y) {
  constexpr int kRows = TransposePlan::kTileRows, kColumns = TransposePlan::kTileColumns;
  constexpr int kCount = kRows * kColumns / kThreads;
  // The padding avoids bank conflicts when a wave reads a column.
  __shared__ uint32_t tile[kRows][kColumns + 1];
  uint32_t tile_row = blockIdx.x;
  const int first_column = static_cast<int>(plan.tiles_across.DivMod(tile_row)) * kColumns;
  const int first_row = static_cast<int>(tile_row) * kRows;
  const int rows = plan.rows - first_row, columns = plan.columns - first_column;

  int row = threadIdx.x / kColumns, column = threadIdx.x % kColumns;
  x += (first_row + row) * plan.x_pitch + first_column + column;
  Word loaded[kCount] = {};
#pragma unroll
  for (int i = 0; i < kCount; ++i, x += kThreads / kColumns * plan.x_pitch) {
    if (row + i * (kThreads / kColumns) < rows && column < columns) loaded[i] = *x;
  }
#pragma unroll
  for (int i = 0; i < kCount; ++i) tile[row + i * (kThreads / kColumns)][column] = loaded[i];
  __syncthreads();

  row = threadIdx.x % kRows, column = threadIdx.x / kRows;
  y += (first_column + column) * plan.y_pitch + first_row + row;
  device::Vector<Word, kCount> values = {};
#pragma unroll
  for (int i = 0; i < kCount; ++i) values.Insert(i, tile[row][column + i * (kThreads / kRows)]);
  scale.Apply(values);
#pragma unroll
  for (int i = 0; i < kCount; ++i, y += kThreads / kRows * plan.y_pitch) {
    if (row < rows && column + i * (kThreads / kRows) < columns)
      *y = static_cast<Word>(values.Bits(i));
  }
}

// Returns nothing, and launches nothing, unless the permutation is a transpose that suits this
// kernel.
template <class Word>
std::optional<LaunchStatus> LaunchScalarTranspose(const rows::Axes& axes, const PermuteArgs& args,
                                                  Stream stream) {
  // This was tuned on an H100.
  constexpr int kSmallTilesPerCu = 16;
  constexpr int kTileElements = TransposePlan::kTileRows * TransposePlan::kTileColumns;
  const rows::Axes merged = rows::Merged(axes);
  const rows::Axis &down = merged.axes[0], &across = merged.axes[1];
  if (merged.rank != 2 || down.y_stride != 1 || across.x_stride != 1) return std::nullopt;
  const int64_t tiles_across = CeilDiv(across.extent, TransposePlan::kTileColumns);
  const int64_t tiles = tiles_across * CeilDiv(down.extent, TransposePlan::kTileRows);
  const bool is_small = tiles <= int64_t{kSmallTilesPerCu} * CurrentLaunchTarget().compute_units;
  const bool fills_tiles = merged.Count() >= tiles * (kTileElements / 2);
  const bool has_vectors = (down.extent | across.extent | down.x_stride | across.y_stride) %
                                   device::kVectorWidth<Word> ==
                               0 &&
                           AreElementPointers({args.x, args.y}, device::kVectorBytes);
  if (!is_small && (has_vectors || !fills_tiles || tiles > UINT32_MAX / kThreads))
    return std::nullopt;
  const TransposePlan plan = {device::Divisor(tiles_across), static_cast<int>(down.extent),
                              static_cast<int>(across.extent), down.x_stride, across.y_stride};
  return device::Launch(ScalarTransposeKernel<Word>, {tiles, kThreads}, stream, plan,
                        Scale{args.type, args.scale}, static_cast<const Word*>(args.x),
                        static_cast<Word*>(args.y));
}

template <class Word>
LaunchStatus Launch(const Plan& plan, const PermuteArgs& args, Stream stream) {
  const Scale scale = {args.type, args.scale};
  const auto* x = static_cast<const char*>(args.x);
  auto* y = static_cast<char*>(args.y);
  if (plan.direct && plan.rank == 1) {
    const int64_t vectors = plan.axes[0].extent / device::kVectorWidth<Word>;
    return device::Launch(ContiguousKernel<Word>, {CeilDiv(vectors, kThreads), kThreads}, stream,
                          vectors, scale, x, y);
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
    using Word = decltype(word);
    if (const auto launched = permute::LaunchScalarTranspose<Word>(request.axes, args, stream))
      return *launched;
    return permute::Launch<Word>(permute::MakePlan(request), args, stream);
  });
}

}  // namespace kernelgate::kernels
