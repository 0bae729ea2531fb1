#include <cstdint>

#include "kernelgate/kernels/select/select.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/kernels/words.h"
#include "kernelgate/runtime/kernel/divisor.h"
#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/grid.h"

namespace kernelgate::kernels {
namespace {

using device::Divisor;

constexpr int kThreads = 256;
constexpr int kSteps = 4;

// A row is the inner axes, which are contiguous. `count` is the number of words in y.
template <class Word>
__global__ void __launch_bounds__(kThreads)
    SelectKernel(SelectArgs args, Divisor words_per_row, Divisor picks, uint32_t count) {
  const uint32_t first = blockIdx.x * (kThreads * kSteps) + threadIdx.x;
  int64_t sources[kSteps];
#pragma unroll
  for (int step = 0; step < kSteps; ++step) {
    // Past the end, the last word is read again: loads with no condition all start at once.
    uint32_t outer = min(first + step * kThreads, count - 1);
    const uint32_t word = words_per_row.DivMod(outer);
    const int32_t index = args.indices[picks.DivMod(outer)];
    const bool inside = index >= 0 && index < args.extent;
    sources[step] = inside ? (outer * args.extent + index) * words_per_row.value() + word : -1;
  }
  Word words[kSteps] = {};
#pragma unroll
  for (int step = 0; step < kSteps; ++step) {
    if (sources[step] >= 0) words[step] = static_cast<const Word*>(args.x)[sources[step]];
  }
#pragma unroll
  for (int step = 0; step < kSteps; ++step) {
    const uint32_t at = first + step * kThreads;
    if (at < count) static_cast<Word*>(args.y)[at] = words[step];
  }
}

bool CountFits(const SelectArgs& args, int64_t middle) {
  return ProductFits(args.outer, middle) && ProductFits(args.outer * middle, args.inner);
}

}  // namespace

LaunchStatus IndexSelect(const SelectArgs& args, Stream stream) {
  if (!CountFits(args, args.extent) || !CountFits(args, args.picks)) {
    return LaunchStatus::InvalidArgument(
        "select: a size is negative, or a tensor has more than 2^48 elements");
  }
  if (args.outer * args.picks * args.inner == 0) return LaunchStatus::Ok();
  const int size = SizeOf(args.type);
  if (!AreElementPointers({args.x, args.y}, size) || !AreElementPointers({args.indices}, 4)) {
    return LaunchStatus::InvalidArgument(
        "select: a tensor is null, or not aligned to its elements");
  }
  const auto launch = [&](auto word) {
    const int64_t row = args.inner * size / int64_t{sizeof(word)};
    const int64_t count = args.outer * args.picks * row;
    if (count > Divisor::kMax) {
      return LaunchStatus::Unsupported(
          "select: y must have under 2^31 elements, or vectors if its rows are whole ones");
    }
    return device::Launch(SelectKernel<decltype(word)>,
                          {CeilDiv(count, kThreads * kSteps), kThreads}, stream, args, Divisor(row),
                          Divisor(args.picks), static_cast<uint32_t>(count));
  };
  const bool vectors = args.inner * size % device::kVectorBytes == 0 &&
                       AreElementPointers({args.x, args.y}, device::kVectorBytes);
  return vectors ? launch(device::Vector<float>{}) : WithWordOfSize(size, launch);
}

}  // namespace kernelgate::kernels
