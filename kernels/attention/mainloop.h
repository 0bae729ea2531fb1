// This is FlashAttention for any MMA atom. A block takes a tile of queries, and walks along the
// keys. Scores pass through shared memory, so the softmax need not know which lanes hold them.
//
// A head is cut into 1, 2 or 4 slabs of 128 bytes, and a key tile always has 128 such rows: 128, 64
// or 32 keys. So one kernel serves every head size.
#ifndef KERNELGATE_KERNELS_ATTENTION_MAINLOOP_H_
#define KERNELGATE_KERNELS_ATTENTION_MAINLOOP_H_

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "kernelgate/kernels/attention/atoms.h"
#include "kernelgate/kernels/attention/online_softmax.h"
#include "kernelgate/kernels/attention/schedule.h"
#include "kernelgate/runtime/kernel/shared_memory.h"
#include "kernelgate/runtime/kernel/wave.h"

namespace kernelgate::kernels::attention {

// This lays out shared memory as K, V, the factors of the rows, Q and the scores. Offsets and
// pitches are in bytes, and the padding of a pitch avoids bank conflicts.
class TileLayout {
 public:
  static constexpr int kSlabBytes = 128, kTileRows = 128, kPitch = kSlabBytes + kVectorBytes;
  static constexpr int kValues = kTileRows * kPitch, kFactors = 2 * kValues;

  KERNELGATE_HOST_DEVICE TileLayout(int64_t head_bytes, int rows)
      : rows_(rows),
        log2_keys_(head_bytes <= kSlabBytes       ? 7
                   : head_bytes <= 2 * kSlabBytes ? 6
                                                  : 5) {}

  KERNELGATE_HOST_DEVICE int log2_keys() const { return log2_keys_; }
  KERNELGATE_HOST_DEVICE int keys() const { return 1 << log2_keys_; }
  KERNELGATE_HOST_DEVICE int slabs() const { return kTileRows >> log2_keys_; }
  KERNELGATE_HOST_DEVICE int queries() const { return kFactors + rows_ * SizeOfFloat(); }
  KERNELGATE_HOST_DEVICE int scores() const { return queries() + slabs() * rows_ * kPitch; }
  KERNELGATE_HOST_DEVICE int score_pitch() const { return keys() * SizeOfFloat() + kVectorBytes; }
  int bytes() const { return scores() + rows_ * score_pitch(); }

 private:
  static KERNELGATE_HOST_DEVICE constexpr int SizeOfFloat() { return sizeof(float); }

  int rows_;
  int log2_keys_;
};

// A Source says where a block's operands are. It has
//
//   rows, scale              how many of the kRows queries exist, and the factor of their scores
//   Query(row)               the address of a query
//   Keys(), Visible(row)     the keys that any query sees, and those that one does
//   Page(key)                the key's entry in a block table
//   Locate(key, page)        the key's place in K and V, or a negative number for zeros
//   Load(place, channel)     a KeyAndValue as it is stored
template <class Stored, int kWidth = kVectorWidth<Stored>>
struct KeyAndValue {
  Vector<Stored, kWidth> key;
  Vector<Stored, kWidth> value;
};

template <class MmaAtom, int kTileQueries>
class Mainloop {
 public:
  using Atom = MmaAtom;
  using T = typename Atom::Element;
  // Four waves of 32 lanes would run out of registers with FMA, or with WMMA on a taller tile.
  static constexpr bool kFourWaves =
      std::is_same_v<Atom, device::MmaSyncAtom<T>> ||
      (std::is_same_v<Atom, device::WmmaAtom<T>> && kTileQueries == kAtomSize);
  static constexpr int kThreads = kFourWaves ? 128 : 256;
  static constexpr int kRows = kTileQueries, kWaves = kThreads / Atom::kLanes;
  static constexpr int kBlocksPerCu = 1;

  static int SharedBytes(const Heads& heads) {
    return TileLayout(heads.size * kElementBytes, kRows).bytes();
  }

  KERNELGATE_DEVICE explicit Mainloop(const Heads& heads)
      : layout_(heads.size * kElementBytes, kRows), head_size_(static_cast<int>(heads.size)) {}

  template <class Source>
  KERNELGATE_DEVICE void Run(const Source& source) {
    const Interval keys = source.Keys();
    decltype(source.Load(0, 0)) next[kFetches];
    Fetch(source, keys, next);
    StoreQueries(source);
#pragma unroll 1
    for (int first = keys.begin; first < keys.end; first += layout_.keys()) {
#pragma unroll
      for (int i = 0; i < kFetches; ++i) {
        char* to = shared_ + TileRow(i) * kPitch + VectorInRow() * kVectorBytes;
        Widen<T>(next[i].key).Store(to);
        Widen<T>(next[i].value).Store(to + TileLayout::kValues);
      }
      Fetch(source, {first + layout_.keys(), keys.end}, next);
      const int count = min(layout_.keys(), keys.end - first);
      __syncthreads();
      MultiplyKeys(count);
      __syncthreads();
      if (WaveHasRows(source.rows)) {
        const Interval visible = source.Visible(SoftmaxRow());
        Softmax({visible.begin - first, min(visible.end - first, count)}, source.scale);
      }
      __syncthreads();
      MultiplyValues(count);
      __syncthreads();
    }
  }

  // Calls save(row, softmax) once for each query, and then store(row, channel, result) for each of
  // its results. The results are multiplied by what `save` returns.
  template <class Save, class Store>
  KERNELGATE_DEVICE void Finish(int rows, Save save, Store store) {
    softmax_.sum = AcrossRow(softmax_.sum, [](float a, float b) { return a + b; });
    if (threadIdx.x % kRowLanes == 0 && SoftmaxRow() < rows)
      factors()[SoftmaxRow()] = save(SoftmaxRow(), softmax_);
    __syncthreads();
#pragma unroll
    for (int j = 0; j < kColumnAtoms; ++j) {
      ForEachResult([&](int i, int slot, int row, int column) {
        if (row < rows && FirstChannel(j) + column < head_size_)
          store(row, FirstChannel(j) + column, results_[j][i][slot] * factors()[row]);
      });
    }
  }

 private:
  static constexpr int kPitch = TileLayout::kPitch, kSlabBytes = TileLayout::kSlabBytes;
  static constexpr int kElementBytes = sizeof(T), kSlabChannels = kSlabBytes / kElementBytes;
  static constexpr int kRowVectors = kSlabBytes / kVectorBytes;
  static constexpr int kFetches = TileLayout::kTileRows * kRowVectors / kThreads;
  static constexpr int kRowAtoms = kRows / kAtomSize;
  static constexpr int kColumnAtoms = kMaxHeadBytes / kElementBytes / kAtomSize / kWaves;
  // In the softmax, this many lanes share a row, and each takes kScores scores at a time.
  static constexpr int kRowLanes = kThreads / kRows, kScores = kVectorWidth<float>;

  static KERNELGATE_DEVICE int Lane() { return threadIdx.x % Atom::kLanes; }
  static KERNELGATE_DEVICE int Wave() { return threadIdx.x / Atom::kLanes; }
  static KERNELGATE_DEVICE int VectorInRow() { return threadIdx.x % kRowVectors; }
  static KERNELGATE_DEVICE int TileRow(int fetch) {
    return threadIdx.x / kRowVectors + fetch * (kThreads / kRowVectors);
  }
  static KERNELGATE_DEVICE int Channel(int slab) {
    return slab * kSlabChannels + VectorInRow() * kVectorWidth<T>;
  }
  static KERNELGATE_DEVICE int FirstChannel(int j) { return (j * kWaves + Wave()) * kAtomSize; }
  static KERNELGATE_DEVICE int SoftmaxRow() { return threadIdx.x / kRowLanes; }
  static KERNELGATE_DEVICE bool WaveHasRows(int rows) {
    return static_cast<int>(threadIdx.x) / device::kMaxWaveSize * device::kMaxWaveSize <
           rows * kRowLanes;
  }
  KERNELGATE_DEVICE float* factors() const {
    return reinterpret_cast<float*>(shared_ + TileLayout::kFactors);
  }
  KERNELGATE_DEVICE char* ScoresOf(int row) const {
    return shared_ + layout_.scores() + row * layout_.score_pitch();
  }

  // Calls visit(i, slot, row, column) for this lane's results in a column of atoms.
  template <class Visit>
  static KERNELGATE_DEVICE void ForEachResult(Visit visit) {
#pragma unroll
    for (int i = 0; i < kRowAtoms; ++i) {
#pragma unroll
      for (int slot = 0; slot < Atom::kResults; ++slot) {
        visit(i, slot, i * kAtomSize + Atom::ResultRow(Lane(), slot),
              Atom::ResultColumn(Lane(), slot));
      }
    }
  }

  template <class Merge>
  static KERNELGATE_DEVICE float AcrossRow(float value, Merge merge) {
#pragma unroll
    for (int mask = 1; mask < kRowLanes; mask *= 2)
      value = merge(value, device::ShuffleXor(value, mask));
    return value;
  }

  // Starts to load the tile at the start of `keys` into registers. All its places are found first,
  // because a lookup in a block table would wait for the loads before it.
  template <class Source, class Loaded>
  KERNELGATE_DEVICE void Fetch(const Source& source, Interval keys,
                               Loaded (&tile)[kFetches]) const {
    int places[kFetches];
#pragma unroll
    for (int i = 0; i < kFetches; ++i) {
      const int key = keys.begin + (TileRow(i) & (layout_.keys() - 1));
      places[i] = key < keys.end ? source.Locate(key, source.Page(key)) : -1;
    }
#pragma unroll
    for (int i = 0; i < kFetches; ++i) {
      const int channel = Channel(TileRow(i) >> layout_.log2_keys());
      tile[i] = {};
      if (places[i] >= 0 && channel < head_size_) tile[i] = source.Load(places[i], channel);
    }
  }

  template <class Source>
  KERNELGATE_DEVICE void StoreQueries(const Source& source) const {
#pragma unroll 1
    for (int at = TileRow(0); at < layout_.slabs() * kRows; at += kThreads / kRowVectors) {
      const int row = at % kRows, channel = Channel(at / kRows);
      Vector<T> query = {};
      if (row < source.rows && channel < head_size_)
        query = Vector<T>::Load(source.Query(row) + channel);
      query.Store(shared_ + layout_.queries() + at * kPitch + VectorInRow() * kVectorBytes);
    }
  }

  // The waves take turns at the tile's first `count` keys, and store their scores.
  KERNELGATE_DEVICE void MultiplyKeys(int count) const {
    // A slab takes an FmaAtom too many instructions to unroll.
    [[maybe_unused]] constexpr int kUnroll = Atom::kDepthBytes > kVectorBytes ? 4 : 1;
#pragma unroll 1
    for (int key = Wave() * kAtomSize; key < count; key += kWaves * kAtomSize) {
      float scores[kRowAtoms][Atom::kResults] = {};
#pragma unroll 1
      for (int slab = 0; slab * kSlabChannels < head_size_; ++slab) {
        const char* q = shared_ + layout_.queries() + slab * kRows * kPitch;
        const char* k = shared_ + (slab * layout_.keys() + key) * kPitch;
#pragma unroll kUnroll
        for (int at = 0; at < kSlabBytes; at += Atom::kDepthBytes) {
          const auto b = Atom::LoadB(k + at, kPitch, Lane());
#pragma unroll
          for (int i = 0; i < kRowAtoms; ++i)
            Atom::Multiply(scores[i], Atom::LoadA(q + i * kAtomSize * kPitch + at, kPitch, Lane()),
                           b);
        }
      }
      ForEachResult([&](int i, int slot, int row, int column) {
        reinterpret_cast<float*>(ScoresOf(row))[key + column] = scores[i][slot];
      });
    }
  }

  // Overwrites a row's scores with their weights, which are zero outside `visible`.
  KERNELGATE_DEVICE void Softmax(Interval visible, float scale) {
    constexpr int kSteps = TileLayout::kTileRows / kScores / kRowLanes;
    char* row = ScoresOf(SoftmaxRow());
    const int first = threadIdx.x % kRowLanes * kScores;
    float scores[kSteps][kScores] = {};
    float maximum = -INFINITY;
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const int key = first + step * kRowLanes * kScores;
      if (key >= layout_.keys()) break;
      Vector<float> stored = {};
      if (key < visible.end) stored = Vector<float>::Load(reinterpret_cast<float*>(row) + key);
#pragma unroll
      for (int i = 0; i < kScores; ++i) {
        scores[step][i] = key + i >= visible.begin && key + i < visible.end ? stored[i] : -INFINITY;
        maximum = fmaxf(maximum, scores[step][i]);
      }
    }
    // No lane may overwrite scores that another has yet to read.
    SyncWave();
    maximum = AcrossRow(maximum, [](float a, float b) { return fmaxf(a, b); });
#ifdef __gfx90a__
    // Its matrix instructions take a subnormal for zero, so f16 weights go up to 2^14 and not 1.
    const float factor =
        softmax_.Raise(maximum * scale - (std::is_same_v<T, device::Half> ? 14 : 0));
#else
    const float factor = softmax_.Raise(maximum * scale);
#endif
    if (first == 0) factors()[SoftmaxRow()] = factor;
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const int key = first + step * kRowLanes * kScores;
      if (key >= layout_.keys()) break;
#pragma unroll
      for (float& score : scores[step]) score = softmax_.Add(score, scale);
      Vector<T, kScores>::From(scores[step]).Store(row + key * kElementBytes);
    }
  }

  // The waves take turns at the channels, and add the weighted values to their results.
  KERNELGATE_DEVICE void MultiplyValues(int count) {
    ForEachResult([&](int i, int slot, int row, int /*column*/) {
      const float factor = factors()[row];
#pragma unroll
      for (int j = 0; j < kColumnAtoms; ++j) results_[j][i][slot] *= factor;
    });
#pragma unroll 1
    for (int key = 0; key < count; key += Atom::kDepthBytes / kElementBytes) {
      typename Atom::FragmentA weights[kRowAtoms];
#pragma unroll
      for (int i = 0; i < kRowAtoms; ++i) {
        weights[i] = Atom::LoadA(ScoresOf(i * kAtomSize) + key * kElementBytes,
                                 layout_.score_pitch(), Lane());
      }
#pragma unroll
      for (int j = 0; j < kColumnAtoms; ++j) {
        const int channel = FirstChannel(j);
        if (channel >= head_size_) break;
        const int row = channel / kSlabChannels * layout_.keys() + key;
        const auto values = LoadTransposedB<Atom>(
            shared_ + TileLayout::kValues + row * kPitch + channel % kSlabChannels * kElementBytes,
            kPitch, Lane());
#pragma unroll
        for (int i = 0; i < kRowAtoms; ++i) Atom::Multiply(results_[j][i], weights[i], values);
      }
    }
  }

  const TileLayout layout_;
  const int head_size_;
  char* const shared_ = device::DynamicShared();
  OnlineSoftmax softmax_;
  float results_[kColumnAtoms][kRowAtoms][Atom::kResults] = {};
};

}  // namespace kernelgate::kernels::attention

#endif  // KERNELGATE_KERNELS_ATTENTION_MAINLOOP_H_
