// GlobalLoader loads the k-tiles of an operand into a block's registers, whatever the operand's
// layout, alignment and type.
#ifndef KERNELGATE_KERNELS_GEMM_GLOBAL_LOADER_H_
#define KERNELGATE_KERNELS_GEMM_GLOBAL_LOADER_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/inlining.h"
#include "kernelgate/kernels/gemm/iterators.h"
#include "kernelgate/kernels/gemm/params.h"
#include "kernelgate/kernels/gemm/raw_vector.h"

namespace kernelgate::kernels::gemm {

// A k-tile has kSize rows of A or columns of B. Each thread loads kVectors vectors of it, and
// neighbouring threads read neighbouring addresses. Vector i is at position() + i * kPositionStep
// in a K-major operand, and at k_offset() + i in an MN-major one.
template <class T, template <class, int> class Iterator, int kSize, int kThreads, int kVectors>
class GlobalLoader {
 public:
  static constexpr int kLength = RawVector<T>::kLength;
  static constexpr int kTileK = kThreads * kVectors * kLength / kSize;
  static constexpr int kPositionStep = kSize / kVectors;

  KERNELGATE_NOINLINE_IN_EMU GlobalLoader(const Problem& problem, Side side, const WorkTile& work)
      : operand_(problem.operand(side)),
        k_major_(operand_.k_major),
        encoding_(EncodingOf<T>(problem, operand_)),
        batch_(work.batch),
        first_((side == Side::kA ? work.row : work.column) + position()),
        extent_left_(problem.extent(side) - first_),
        k_(work.k_begin + k_offset()),
        k_end_(work.k_end),
        iterator_(problem, side,
                  k_major_ ? IteratorStart{batch_, first_, kPositionStep, k_}
                           : IteratorStart{batch_, k_, 1, first_},
                  StoredBits<T>(encoding_), kTileK) {
    const int mn_span = k_major_ ? (kVectors - 1) * kPositionStep + 1 : kLength;
    const int k_span = k_major_ ? kLength : kVectors;
    const bool any_address = kRealigns && StoredBits<T>(encoding_) == 16;
    unguarded_until_ =
        (iterator_.IsAligned() || any_address) && extent_left_ >= mn_span ? k_end_ - k_span : -1;
  }

  KERNELGATE_DEVICE bool k_major() const { return k_major_; }
  KERNELGATE_DEVICE int position() const {
    return k_major_ ? Thread() / (kTileK / kLength) : Thread() % (kSize / kLength) * kLength;
  }
  KERNELGATE_DEVICE int k_offset() const {
    return k_major_ ? Thread() % (kTileK / kLength) * kLength
                    : Thread() / (kSize / kLength) * kVectors;
  }

  // With only one k-tile in flight, every iteration would wait for DRAM. So this prefetches the
  // first few into the L2 cache, and each Load() prefetches one more.
  KERNELGATE_DEVICE void PrefetchFirstTiles() {
    // Only one of the threads that share a sector of 32 bytes prefetches it.
    prefetching_ = !device::kEmulated && Thread() % (32 / (kLength * sizeof(T))) == 0;
#pragma unroll 1
    for (int tile = 0; tile < kTilesAhead; ++tile) Prefetch(tile);
  }

  // Starts to load the next k-tile. Elements outside the operand read as zero.
  KERNELGATE_NOINLINE_IN_EMU void Load() {
    const int bits = StoredBits<T>(encoding_);
    realigning_ = kRealigns && k_ <= unguarded_until_ && !iterator_.IsAligned();
    if (realigning_) {
      if constexpr (kRealigns) {
        inside_words_ = 0;
#pragma unroll
        for (int i = 0; i < kVectors; ++i) {
          vectors_[i] = RawVector<T>::LoadUnaligned(iterator_.Address(i));
          // Rows that are two apart have the same alignment within a word.
          if (i < 2)
            inside_words_ |= int{RawVector<T>::StartsInsideWord(iterator_.Address(i))} << i;
        }
      }
    } else if (k_ <= unguarded_until_ && bits == 8 * sizeof(T)) {
#pragma unroll
      for (int i = 0; i < kVectors; ++i)
        vectors_[i].raw = iterator_.LoadAligned(i, 8 * sizeof(T)).raw;
    } else if (sizeof(T) == 2 && k_ <= unguarded_until_) {
#pragma unroll
      for (int i = 0; i < kVectors; ++i) vectors_[i] = iterator_.LoadAligned(i, bits);
    } else {
#pragma unroll
      for (int i = 0; i < kVectors; ++i) {
        const bool present = k_major_ ? i * kPositionStep < extent_left_ : k_ + i < k_end_;
        const int count = present ? ClampCount(k_major_ ? k_end_ - k_ : extent_left_, kLength) : 0;
        vectors_[i] = count == kLength && iterator_.IsAligned() ? iterator_.LoadAligned(i, bits)
                      : count > 0 ? iterator_.LoadFirst(i, bits, count)
                                  : RawVector<T>{};
      }
    }
    if constexpr (sizeof(T) == 2) {
      if (encoding_ == Encoding::kInt4) LoadScales();
    }
    Prefetch(kTilesAhead);
    k_ += kTileK;
    iterator_.Advance(k_major_, kTileK);
  }

  // Returns what Load() loaded, converted to T.
  KERNELGATE_DEVICE void Read(typename RawVector<T>::Words (&words)[kVectors]) const {
    RawVector<T> vectors[kVectors];
#pragma unroll
    for (int i = 0; i < kVectors; ++i) vectors[i] = vectors_[i];
    if (kRealigns && realigning_) {
#pragma unroll
      for (int i = 0; i < kVectors; ++i) vectors[i].Realign((inside_words_ >> i % 2) % 2 == 1);
    }
    if (encoding_ != Encoding::kSame) {
#pragma unroll
      for (int i = 0; i < kVectors; ++i) vectors[i].Convert(encoding_);
    }
#pragma unroll
    for (int i = 0; i < kVectors; ++i) words[i] = vectors[i].raw;
  }

 private:
  static constexpr bool kRealigns = sizeof(T) == 2 && Iterator<T, kVectors>::kHasAddresses;

  // A block may have several sets of kThreads.
  static KERNELGATE_DEVICE unsigned Thread() { return threadIdx.x % kThreads; }

  static constexpr int kTilesAhead = 1024 / (kTileK * sizeof(T));

  KERNELGATE_DEVICE void Prefetch(int tiles_ahead) const {
    if (!prefetching_ || k_ + tiles_ahead * kTileK > unguarded_until_) return;
#pragma unroll
    for (int i = 0; i < kVectors; ++i) iterator_.Prefetch(i, tiles_ahead);
  }

  KERNELGATE_DEVICE void LoadScales() {
    const GemmScales& scales = operand_.scales;
#pragma unroll
    for (int i = 0; i < kVectors; ++i) {
      // A vector of int4 has room for its scale, which is not decoded until it is needed.
      uint32_t& scale = vectors_[i].raw.words[RawVector<T>::kScaleWord];
      scale = device::Encode<T>(1.0f);
      if (scales.block_mn == 0 || i * kPositionStep >= extent_left_ || k_ >= k_end_) continue;
      const int64_t offset = batch_ * scales.batch_stride +
                             (first_ + i * kPositionStep) * scales.mn_stride +
                             k_ / static_cast<int>(scales.block_k) * scales.k_stride;
      scale = static_cast<const uint16_t*>(scales.data)[offset];
    }
  }

  const GemmOperand& operand_;
  bool k_major_;
  Encoding encoding_;
  int batch_;
  int first_;
  int extent_left_;
  int k_;
  int k_end_;
  // Up to this k_, all of this thread's vectors lie inside the operand and need no bounds checks.
  int unguarded_until_;
  bool prefetching_ = false;
  bool realigning_ = false;
  int inside_words_ = 0;
  Iterator<T, kVectors> iterator_;
  RawVector<T> vectors_[kVectors] = {};
};

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_GLOBAL_LOADER_H_
