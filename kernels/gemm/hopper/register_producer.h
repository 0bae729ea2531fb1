// Fills the ring by way of registers, with a group of waves for each operand, where tensor maps
// cannot: for groups whose rows are not aligned, or whose elements must be widened to 16 bits.
#ifndef KERNELGATE_KERNELS_GEMM_HOPPER_REGISTER_PRODUCER_H_
#define KERNELGATE_KERNELS_GEMM_HOPPER_REGISTER_PRODUCER_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/fetcher.h"
#include "kernelgate/kernels/gemm/hopper/ring.h"
#include "kernelgate/runtime/kernel/hopper/tensor_copy.h"

namespace kernelgate::kernels::gemm::hopper {

// Leaves a slice just as the copy engine would.
template <class T, int kSize>
class SwizzledLoader : public Fetcher<T, MatrixSource, kSize, device::kWgmmaThreads, kSize / 16> {
  static constexpr int kRuns = kSize / 16;
  using Base = Fetcher<T, MatrixSource, kSize, device::kWgmmaThreads, kRuns>;
  static_assert(Base::kDepth * sizeof(T) == kSwizzledRowBytes && Base::kPositionStep % 8 == 0);

 public:
  using Base::Base;

  using Runs = typename RawRun<T>::Words[kRuns];

  KERNELGATE_DEVICE void Deposit(const Runs& runs, char* slice) const {
    constexpr int kBoxSize = Base::kDepth;
    const bool along_k = this->along_k();
    const int row =
        along_k ? this->position() : this->position() / kBoxSize * kBoxSize + this->depth();
    const int vector = (along_k ? this->depth() : this->position() % kBoxSize) / Base::kLength;
#pragma unroll
    for (int i = 0; i < kRuns; ++i) {
      runs[i].Store(slice +
                    device::SwizzledOffset(row + i * (along_k ? Base::kPositionStep : 1), vector));
    }
  }
};

template <class T, class Shape>
KERNELGATE_DEVICE void ProduceThroughRegisters(Side side, const Problem& problem, const Work& work,
                                               char* shared, Ring<Shape>& ring) {
  static_assert(Shape::kM == Shape::kN);
  SwizzledLoader<T, Shape::kM> loader(problem, side, work);
  loader.PrefetchFirstSlices();
#pragma unroll 1
  for (int k = work.k_begin; k < work.k_end; k += loader.kDepth, ring.Advance()) {
    loader.Fetch();
    typename SwizzledLoader<T, Shape::kM>::Runs runs;
    loader.Take(runs);
    ring.AwaitRoom();
    loader.Deposit(
        runs, shared + ring.stage() * Shape::kStageBytes + (side == Side::kA ? 0 : Shape::kABytes));
    device::PublishToCopies();
    __syncwarp();
    if (threadIdx.x % kLanes == 0) ring.Promise(0);
  }
}

}  // namespace kernelgate::kernels::gemm::hopper

#endif  // KERNELGATE_KERNELS_GEMM_HOPPER_REGISTER_PRODUCER_H_
