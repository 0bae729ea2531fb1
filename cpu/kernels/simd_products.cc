// A block of B is packed into panels that stay in the L2 cache, a few rows of A are copied to where
// they stay in L1, and a tile of C stays in registers. A convolution gathers as it packs.

#include "kernelgate/cpu/kernels/simd_products.h"

#include <utility>

#include "kernelgate/cpu/kernels/vectors.h"

namespace kernelgate::cpu::KERNELGATE_CPU_BUILD {
namespace {

// A tile is two vectors wide. AVX-512 has 32 registers and AVX2 has 16. RISC-V has 16 pairs, of
// which clang needs several for broadcasts.
constexpr int kTileRows = HWY_TARGET == HWY_AVX3 ? 8 : HWY_TARGET == HWY_AVX2 ? 6 : 4;
constexpr int64_t kDepth = 256;
// Processors with AVX-512 have an L2 cache of 1 MB or more.
constexpr int64_t kColumns = HWY_TARGET == HWY_AVX3 ? 512 : 256;
constexpr int64_t kLineFloats = 16;
// Strides are a line more than a power of two, so that rows and panels fall in different cache
// sets.
constexpr int64_t kRowStride = kDepth + kLineFloats;
constexpr int64_t kPackedAFloats = kTileRows * kRowStride;
// B's rows may be pages apart, where the hardware's prefetcher does not follow.
constexpr int64_t kRowsAhead = 4;

static_assert(kColumns % (2 * kMaxLanes) == 0);
static_assert(kPackedAFloats + kColumns * kDepth + kColumns / 8 * kLineFloats <= kScratchFloats);

int64_t Least(int64_t a, int64_t b) { return a < b ? a : b; }
int64_t PanelStride(int64_t depth) { return depth * 2 * Lanes() + kLineFloats; }

// Describes rows of B's next block. They are prefetched between multiplications, which hide the
// wait.
struct Upcoming {
  const float* b = nullptr;
  int64_t ldb = 0;
  int64_t rows = 0;
};

// A strip is the product of a few copied rows of A and a packed block of B.
struct Strip {
  const float* a;
  const float* b;
  int64_t depth, columns;
  float* c;
  int64_t ldc;
  bool accumulate;
  Upcoming upcoming;
};

HWY_INLINE void PrefetchPanelRow(const float* from) {
  for (int64_t i = 0; i < 2 * Lanes(); i += kLineFloats) __builtin_prefetch(from + i, 0, 2);
}

HWY_INLINE void Finish(Vector left, Vector right, float* c, int64_t columns, bool accumulate) {
  const int64_t lanes = Lanes();
  const auto store = [&](Vector sum, float* to, auto part) {
    part.Store(accumulate ? hn::Add(sum, part.Load(to)) : sum, to);
  };
  if (columns >= 2 * lanes) {
    store(left, c, Whole{});
    store(right, c + lanes, Whole{});
    return;
  }
  store(left, c, Part{static_cast<size_t>(Least(columns, lanes))});
  if (columns > lanes) store(right, c + lanes, Part{static_cast<size_t>(columns - lanes)});
}

template <int>
using Sum = Vector;

// The sums are packs of parameters, since they cannot be an array.
template <int... kRow>
struct Tile {
  static HWY_INLINE void Multiply(const Strip& strip, const float* b, int64_t column,
                                  Sum<kRow>... left, Sum<kRow>... right) {
    const int64_t lanes = Lanes();
    const float* a = strip.a;
    float* c = strip.c + column;
    (__builtin_prefetch(c + kRow * strip.ldc), ...);
    (__builtin_prefetch(c + kRow * strip.ldc + lanes), ...);
    const Upcoming& next = strip.upcoming;
    const int64_t gap = next.rows > 0 ? strip.depth / next.rows : 0;
    for (int64_t row = 0; row <= next.rows; ++row) {
      if (row < next.rows) PrefetchPanelRow(next.b + row * next.ldb + column);
      const float* end = row < next.rows ? a + gap : strip.a + strip.depth;
      for (; a != end; ++a, b += 2 * lanes) {
        const Vector b_left = hn::LoadU(kTag, b);
        const Vector b_right = hn::LoadU(kTag, b + lanes);
        ((left = hn::MulAdd(hn::Set(kTag, a[kRow * kRowStride]), b_left, left),
          right = hn::MulAdd(hn::Set(kTag, a[kRow * kRowStride]), b_right, right)),
         ...);
      }
    }
    (Finish(left, right, c + kRow * strip.ldc, strip.columns - column, strip.accumulate), ...);
  }
};

template <int... kRow>
HWY_NOINLINE void MultiplyRows(const Strip strip, std::integer_sequence<int, kRow...> /*rows*/) {
  const float* b = strip.b;
  for (int64_t j = 0; j < strip.columns; j += 2 * Lanes(), b += PanelStride(strip.depth)) {
    Tile<kRow...>::Multiply(strip, b, j, Sum<kRow>(hn::Zero(kTag))...,
                            Sum<kRow>(hn::Zero(kTag))...);
  }
}

template <int kRows = kTileRows>
HWY_INLINE void MultiplyStrip(const Strip& strip, int64_t rows) {
  if (rows == kRows) return MultiplyRows(strip, std::make_integer_sequence<int, kRows>());
  if constexpr (kRows > 1) MultiplyStrip<kRows - 1>(strip, rows);
}

// Copies one row of B into the panels, and pads the last panel with zeros.
HWY_INLINE void PackRow(const float* from, const float* ahead, int64_t columns, float* to,
                        int64_t panel_stride) {
  const int64_t lanes = Lanes();
  int64_t j = 0;
  for (; j + 2 * lanes <= columns; j += 2 * lanes, to += panel_stride) {
    PrefetchPanelRow(ahead + j);
    hn::StoreU(hn::LoadU(kTag, from + j), kTag, to);
    hn::StoreU(hn::LoadU(kTag, from + j + lanes), kTag, to + lanes);
  }
  if (j == columns) return;
  const int64_t left = Least(columns - j, lanes);
  hn::StoreU(hn::LoadN(kTag, from + j, left), kTag, to);
  hn::StoreU(hn::LoadN(kTag, from + j + left, columns - j - left), kTag, to + lanes);
}

// Takes B's row k from b_row(k), and ignores p.b. p.ldb is 0 if the rows are not evenly spaced.
template <class BRow>
void MultiplyBlocks(const Product& p, BRow b_row, bool accumulate, float* scratch) {
  float* const packed_a = scratch;
  float* const packed_b = scratch + kPackedAFloats;
  for (int64_t j = 0; j < p.n; j += kColumns) {
    const int64_t columns = Least(kColumns, p.n - j);
    for (int64_t k = 0; k < p.k; k += kDepth) {
      const int64_t depth = Least(kDepth, p.k - k);
      for (int64_t row = 0; row < depth; ++row) {
        const float* from = b_row(k + row) + j;
        PackRow(from, k + row + kRowsAhead < p.k ? from + kRowsAhead * p.ldb : from, columns,
                packed_b + row * 2 * Lanes(), PanelStride(depth));
      }
      const int64_t next_depth = p.ldb > 0 ? Least(kDepth, p.k - k - depth) : 0;
      for (int64_t i = 0; i < p.m; i += kTileRows) {
        const int64_t rows = Least(kTileRows, p.m - i);
        for (int64_t row = 0; row < rows; ++row) {
          const float* from = p.a + (i + row) * p.lda + k;
          ForEachVector(depth, [&](int64_t at, auto lanes) {
            lanes.Store(lanes.Load(from + at), packed_a + row * kRowStride + at);
          });
        }
        // Each strip fetches a share of the next block, in proportion to its rows.
        const int64_t first = next_depth * i / p.m, end = next_depth * (i + rows) / p.m;
        const Upcoming upcoming =
            first < end ? Upcoming{b_row(k + depth + first) + j, p.ldb, end - first} : Upcoming{};
        MultiplyStrip({packed_a, packed_b, depth, columns, p.c + i * p.ldc + j, p.ldc,
                       accumulate || k > 0, upcoming},
                      rows);
      }
    }
  }
}

void MultiplyMatrices(const Product& p, bool accumulate, float* scratch) {
  MultiplyBlocks(p, [&](int64_t k) { return p.b + k * p.ldb; }, accumulate, scratch);
}

}  // namespace

void Matmul(const Product& product, float* scratch) {
  MultiplyMatrices(product, /*accumulate=*/false, scratch);
}

// Multiplies the filters by the row's im2col matrix, whose rows are read in place from the image.
void ConvNchw(const Window& w, const float* x, const float* weights, float* y, int64_t row,
              float* scratch) {
  const auto size = static_cast<uint32_t>(w.size);
  const auto patch_row = [&](int64_t k) {
    const uint32_t line = static_cast<uint32_t>(k) / size;
    return x + (line / size * w.height + row + line % size) * w.width +
           static_cast<uint32_t>(k) % size;
  };
  const int64_t depth = w.channels * w.size * w.size;
  MultiplyBlocks({w.filters, w.out_width(), depth, weights, depth, nullptr, 0,
                  y + row * w.out_width(), w.out_height() * w.out_width()},
                 patch_row, /*accumulate=*/false, scratch);
}

// For each row of the filter, the pixels' windows are overlapping rows of a matrix.
void ConvNhwc(const Window& w, const float* x, const float* weights, float* y, int64_t row,
              float* scratch) {
  const int64_t run = w.size * w.channels;
  for (int64_t r = 0; r < w.size; ++r) {
    MultiplyMatrices(
        {w.out_width(), w.filters, run, x + (row + r) * w.width * w.channels, w.channels,
         weights + r * run * w.filters, w.filters, y + row * w.out_width() * w.filters, w.filters},
        /*accumulate=*/r > 0, scratch);
  }
}

}  // namespace kernelgate::cpu::KERNELGATE_CPU_BUILD
