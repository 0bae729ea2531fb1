#include "kernelgate/kernels/layers/common.h"
#include "kernelgate/kernels/layers/direct.h"

namespace kernelgate::kernels::layers {
namespace {

// Returns log2 of the number of lanes that share a sum. That grows with the number of terms, until
// the device is full.
int LaneBits(int64_t sums, int64_t terms, int threads_per_cu) {
  const int64_t capacity = int64_t{CurrentLaunchTarget().compute_units} * threads_per_cu;
  int bits = 0;
  while ((2 << bits) <= device::kMinWaveSize && (2 << bits) <= terms &&
         (sums << (bits + 1)) <= capacity) {
    ++bits;
  }
  return bits;
}

// A group of lanes takes kRows rows of one column.
template <class T, int kWidth, int kRows>
__global__ void __launch_bounds__(kThreads)
    DenseKernel(DenseArgs args, Divisor columns, int lane_bits) {
  BeginDependentLaunch();
  const int lanes = 1 << lane_bits, lane = threadIdx.x & (lanes - 1);
  uint32_t group = GlobalThreadIndex() >> lane_bits;
  const int column = columns.DivMod(group);
  const int m = args.m, k = args.k, first_row = group * kRows;
  const ChannelEpilogue<T> channel(args.epilogue, column);
  float sums[kRows] = {};
  const int end = first_row < m ? k : 0;
#pragma unroll 4
  for (int at = lane * kWidth; at < end; at += lanes * kWidth) {
    const auto w = ReadVector<T, kWidth>(args.w, column * k + at);
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      const auto x = ReadVector<T, kWidth>(args.x, min(first_row + r, m - 1) * k + at);
#pragma unroll
      for (int i = 0; i < kWidth; ++i) sums[r] += x[i] * w[i];
    }
  }
  WaveSum(sums, lanes);
#pragma unroll
  for (int r = 0; r < kRows; ++r) {
    if (lane != (r & (lanes - 1)) || first_row + r >= m) continue;
    channel.Store(args.epilogue, sums[r], args.y, (first_row + r) * args.n + column);
  }
}

template <class T, int kWidth>
LaunchStatus LaunchDense(const DenseArgs& args, Stream stream) {
  constexpr int kRows = 4;
  const bool few = args.m < kRows;
  const int64_t groups = (few ? args.m : CeilDiv(args.m, kRows)) * args.n;
  const int bits = LaneBits(groups, args.k / kWidth, 1024);
  return LaunchThreads(few ? DenseKernel<T, kWidth, 1> : DenseKernel<T, kWidth, kRows>,
                       groups << bits, stream, args, Divisor(args.n), bits);
}

struct ConvDivisors {
  Divisor filters;
  Divisor columns;
  Divisor rows;
  Divisor channels;
  Divisor taps;
};

template <class T>
__global__ void __launch_bounds__(kThreads)
    DirectConvKernel(DirectConvArgs args, ConvDivisors by, int lane_bits) {
  BeginDependentLaunch();
  const int lanes = 1 << lane_bits, lane = threadIdx.x & (lanes - 1);
  const uint32_t output = GlobalThreadIndex() >> lane_bits;
  uint32_t image = output;
  const int filter = by.filters.DivMod(image);
  const int left = static_cast<int>(by.columns.DivMod(image)) * args.stride - args.pad;
  const int top = static_cast<int>(by.rows.DivMod(image)) * args.stride - args.pad;
  const bool in_bounds = image < static_cast<uint32_t>(args.images);
  const ChannelEpilogue<T> channel(args.epilogue, filter);
  const T* x = static_cast<const T*>(args.x) + (in_bounds ? image : 0) * args.x_strides[0] +
               (args.depthwise ? filter : 0) * args.x_strides[3];
  const int row_stride = args.x_strides[1], column_stride = args.x_strides[2],
            channel_stride = args.x_strides[3];
  const int terms = in_bounds ? args.taps * args.taps * args.channels : 0;
  float sum[1] = {};
#pragma unroll 5
  for (int term = lane; term < terms; term += lanes) {
    uint32_t tap = term;
    const int plane = by.channels.DivMod(tap);
    const int column = left + static_cast<int>(by.taps.DivMod(tap));
    const int row = top + static_cast<int>(tap);
    const bool inside = row >= 0 && row < args.height && column >= 0 && column < args.width;
    // The padding reads the first pixel, so that no branch keeps the loads from going out together.
    const float value =
        Read<T>(x, inside ? row * row_stride + column * column_stride + plane * channel_stride : 0);
    sum[0] += (inside ? value : 0) * Read<T>(args.w, term * args.filters + filter);
  }
  WaveSum(sum, lanes);
  if (in_bounds && lane == 0) channel.Store(args.epilogue, sum[0], args.y, output);
}

}  // namespace

LaunchStatus Dense(const DenseArgs& args, Stream stream) {
  const LaunchStatus status = CheckTensors({{args.m, args.k}, {args.n, args.k}, {args.m, args.n}},
                                           {args.x, args.w, args.y}, SizeOf(args.type));
  if (!status.ok()) return status;
  const bool vectors = CheckWholeVectors(args.type, args.k).ok() &&
                       AreElementPointers({args.x, args.w}, kVectorBytes);
  return WithType(args.type, [&](auto element) {
    using T = decltype(element);
    return vectors ? LaunchDense<T, kVectorWidth<T>>(args, stream)
                   : LaunchDense<T, 1>(args, stream);
  });
}

LaunchStatus DirectConv(const DirectConvArgs& args, Stream stream) {
  if (args.stride < 1 || args.pad < 0 || args.pad >= args.taps ||
      (args.depthwise && args.channels != 1)) {
    return LaunchStatus::InvalidArgument(
        "direct conv: the stride, padding or channels make no sense");
  }
  const int rows = args.Outputs(args.height), columns = args.Outputs(args.width);
  const int64_t* strides = args.x_strides;
  const LaunchStatus status = CheckTensors({{args.images, rows, columns, args.filters},
                                            {args.taps, args.taps, args.channels, args.filters},
                                            {args.height, strides[1], 2},
                                            {args.width, strides[2], 2},
                                            {args.channels, strides[3], 2}},
                                           {args.x, args.w, args.y}, SizeOf(args.type));
  if (!status.ok()) return status;
  const int64_t outputs = int64_t{args.images} * rows * columns * args.filters;
  const int bits = LaneBits(outputs, int64_t{args.taps} * args.taps * args.channels / 2, 1024);
  const ConvDivisors by = {Divisor(args.filters), Divisor(columns), Divisor(rows),
                           Divisor(args.channels), Divisor(args.taps)};
  return WithType(args.type, [&](auto element) {
    return LaunchThreads(DirectConvKernel<decltype(element)>, outputs << bits, stream, args, by,
                         bits);
  });
}

}  // namespace kernelgate::kernels::layers
