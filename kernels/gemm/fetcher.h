// Brings slices of an operand into a block's registers, whatever its layout, alignment and type.
#ifndef KERNELGATE_KERNELS_GEMM_FETCHER_H_
#define KERNELGATE_KERNELS_GEMM_FETCHER_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/job.h"
#include "kernelgate/kernels/gemm/outline.h"
#include "kernelgate/kernels/gemm/raw_run.h"
#include "kernelgate/kernels/gemm/sources.h"

namespace kernelgate::kernels::gemm {

// A slice has kSize rows of A, or columns of B. Each thread carries kRuns runs of it, and
// neighbouring threads read neighbouring addresses. If the operand runs along K, run i is at
// position() + i * kPositionStep; otherwise it is at depth() + i.
template <class T, template <class, int> class Source, int kSize, int kThreads, int kRuns>
class Fetcher {
 public:
  static constexpr int kLength = RawRun<T>::kLength;
  static constexpr int kDepth = kThreads * kRuns * kLength / kSize;
  static constexpr int kPositionStep = kSize / kRuns;

  KERNELGATE_SHARED_CODE Fetcher(const Problem& problem, Side side, const Work& work)
      : operand_(problem.operand(side)),
        along_k_(operand_.along_k),
        encoding_(EncodingOf<T>(problem, operand_)),
        batch_(work.batch),
        first_((side == Side::kA ? work.row : work.column) + position()),
        extent_left_(problem.extent(side) - first_),
        k_(work.k_begin + depth()),
        k_end_(work.k_end),
        source_(problem, side,
                along_k_ ? SourceStart{batch_, first_, kPositionStep, k_}
                         : SourceStart{batch_, k_, 1, first_},
                StoredBits<T>(encoding_), kDepth) {
    const int positions = along_k_ ? (kRuns - 1) * kPositionStep + 1 : kLength;
    const int depths = along_k_ ? kLength : kRuns;
    const bool any_address = kMends && StoredBits<T>(encoding_) == 16;
    whole_until_ =
        (source_.HasWholeRuns() || any_address) && extent_left_ >= positions ? k_end_ - depths : -1;
  }

  KERNELGATE_DEVICE bool along_k() const { return along_k_; }
  KERNELGATE_DEVICE int position() const {
    return along_k_ ? Thread() / (kDepth / kLength) : Thread() % (kSize / kLength) * kLength;
  }
  KERNELGATE_DEVICE int depth() const {
    return along_k_ ? Thread() % (kDepth / kLength) * kLength
                    : Thread() / (kSize / kLength) * kRuns;
  }

  // With one slice under way at a time, every step would wait for memory. So the next few are kept
  // on their way to the L2 cache: these at the start, and then one more at each Fetch().
  KERNELGATE_DEVICE void PrefetchFirstSlices() {
    // Of the threads that share a sector of 32 bytes, one asks for it.
    prefetching_ = !device::kEmulated && Thread() % (32 / (kLength * sizeof(T))) == 0;
#pragma unroll 1
    for (int slice = 0; slice < kSlicesAhead; ++slice) Prefetch(slice);
  }

  // Starts to read the next slice. What lies outside the operand reads as zero.
  KERNELGATE_SHARED_CODE void Fetch() {
    const int bits = StoredBits<T>(encoding_);
    mending_ = kMends && k_ <= whole_until_ && !source_.HasWholeRuns();
    if (mending_) {
      if constexpr (kMends) {
        inside_words_ = 0;
#pragma unroll
        for (int i = 0; i < kRuns; ++i) {
          runs_[i] = RawRun<T>::LoadUnaligned(source_.Address(i));
          // Every other row is alike.
          if (i < 2) inside_words_ |= int{RawRun<T>::StartsInsideWord(source_.Address(i))} << i;
        }
      }
    } else if (k_ <= whole_until_ && bits == 8 * sizeof(T)) {
#pragma unroll
      for (int i = 0; i < kRuns; ++i) runs_[i].raw = source_.LoadWhole(i, 8 * sizeof(T)).raw;
    } else if (sizeof(T) == 2 && k_ <= whole_until_) {
#pragma unroll
      for (int i = 0; i < kRuns; ++i) runs_[i] = source_.LoadWhole(i, bits);
    } else {
#pragma unroll
      for (int i = 0; i < kRuns; ++i) {
        const bool present = along_k_ ? i * kPositionStep < extent_left_ : k_ + i < k_end_;
        const int count = present ? ClampCount(along_k_ ? k_end_ - k_ : extent_left_, kLength) : 0;
        runs_[i] = count == kLength && source_.HasWholeRuns() ? source_.LoadWhole(i, bits)
                   : count > 0                                ? source_.LoadFirst(i, bits, count)
                                                              : RawRun<T>{};
      }
    }
    if constexpr (sizeof(T) == 2) {
      if (encoding_ == Encoding::kNibbles) FetchScales();
    }
    Prefetch(kSlicesAhead);
    k_ += kDepth;
    source_.Advance(along_k_, kDepth);
  }

  // What Fetch() read, as T.
  KERNELGATE_DEVICE void Take(typename RawRun<T>::Words (&words)[kRuns]) const {
    RawRun<T> runs[kRuns];
#pragma unroll
    for (int i = 0; i < kRuns; ++i) runs[i] = runs_[i];
    if (kMends && mending_) {
#pragma unroll
      for (int i = 0; i < kRuns; ++i) runs[i].Mend((inside_words_ >> i % 2) % 2 == 1);
    }
    if (encoding_ != Encoding::kSame) {
#pragma unroll
      for (int i = 0; i < kRuns; ++i) runs[i].Widen(encoding_);
    }
#pragma unroll
    for (int i = 0; i < kRuns; ++i) words[i] = runs[i].raw;
  }

 private:
  static constexpr bool kMends = sizeof(T) == 2 && Source<T, kRuns>::kHasAddresses;

  // A block may have several sets of kThreads.
  static KERNELGATE_DEVICE unsigned Thread() { return threadIdx.x % kThreads; }

  static constexpr int kSlicesAhead = 1024 / (kDepth * sizeof(T));

  KERNELGATE_DEVICE void Prefetch(int slices_ahead) const {
    if (!prefetching_ || k_ + slices_ahead * kDepth > whole_until_) return;
#pragma unroll
    for (int i = 0; i < kRuns; ++i) source_.Prefetch(i, slices_ahead);
  }

  KERNELGATE_DEVICE void FetchScales() {
    const GemmScales& scales = operand_.scales;
#pragma unroll
    for (int i = 0; i < kRuns; ++i) {
      // Nibbles leave room for their scale, which stays as it was stored until it is needed.
      uint32_t& scale = runs_[i].raw.words[RawRun<T>::kScaleWord];
      scale = device::Encode<T>(1.0f);
      if (scales.block_extent == 0 || i * kPositionStep >= extent_left_ || k_ >= k_end_) continue;
      const int64_t offset = batch_ * scales.batch_stride +
                             (first_ + i * kPositionStep) * scales.extent_stride +
                             k_ / static_cast<int>(scales.block_depth) * scales.depth_stride;
      scale = static_cast<const uint16_t*>(scales.data)[offset];
    }
  }

  const GemmOperand& operand_;
  bool along_k_;
  Encoding encoding_;
  int batch_;
  int first_;
  int extent_left_;
  int k_;
  int k_end_;
  // The last k_ at which all of this thread's runs are whole.
  int whole_until_;
  bool prefetching_ = false;
  bool mending_ = false;
  int inside_words_ = 0;
  Source<T, kRuns> source_;
  RawRun<T> runs_[kRuns] = {};
};

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_FETCHER_H_
