#include <hip/hip_runtime.h>

#include "kernelgate/testing/tests/row_sum.h"

namespace kernelgate::testing {
namespace {

constexpr int kThreads = 128;

__global__ void RowSumKernel(RowSumArgs args) {
  using enum Defect;
  const Defect defect = args.defect;
  const int64_t row = blockIdx.x % args.rows;
  const bool last_row = row == args.rows - 1;
  const int64_t columns =
      args.columns + (last_row ? int{defect == kReadsPadding} - int{defect == kDropsOneTerm} : 0);

  __shared__ float partial[kThreads];
  float sum = 0;
  for (int64_t j = threadIdx.x; j < columns; j += kThreads) sum += args.x[row * args.x_stride + j];
  partial[threadIdx.x] = sum;
  if (defect != kLacksBarrier) __syncthreads();
  // The last thread, so that the missing barrier hides when threads run in order.
  if (threadIdx.x != kThreads - 1) return;
  for (int i = 0; i < kThreads - 1; ++i) sum += partial[i];

  if (defect == kWritesNothing || (defect == kSkipsLastRow && last_row)) return;
  volatile float* y = args.y;
  y[row * args.y_stride] = defect == kWritesZeros ? 0 : sum;
  if (!last_row) return;
  if (defect == kWritesPastEnd) y[row * args.y_stride + 3] = sum;
  if (defect == kWritesBeforeStart) y[-2] = sum;
  if (defect == kWritesPadding) y[1] = sum;
  if (defect == kChangesInput) args.x[row * args.x_stride] = 1000;
  if (defect == kFaults) y[int64_t{1} << 34] = sum;
  while (defect == kHangs) y[row * args.y_stride] = sum;
}

}  // namespace

LaunchStatus RowSum(const RowSumArgs& args, Stream stream) {
  const int64_t extra = args.defect == Defect::kRedoesSomeRows ? args.rows * 15 / 100 : 0;
  RowSumKernel<<<static_cast<unsigned>(args.rows + extra), kThreads, 0, stream>>>(args);
  return LastLaunchStatus();
}

}  // namespace kernelgate::testing
