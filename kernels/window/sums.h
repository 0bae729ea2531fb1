// Instantiates the summing gather kernels once, for both pooling and col2im.
#ifndef KERNELGATE_KERNELS_WINDOW_SUMS_H_
#define KERNELGATE_KERNELS_WINDOW_SUMS_H_

#include <cstdint>

#include "kernelgate/kernels/window/gather.h"
#include "kernelgate/kernels/window/geometry.h"
#include "kernelgate/runtime/dtype.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels::window {

struct SumArgs {
  DType type;
  Source source;
  int64_t groups;
  int64_t divisor;
  const void* from;
  void* to;
};

LaunchStatus GatherSums(const WindowGeometry& geometry, const SumArgs& args, Stream stream);

}  // namespace kernelgate::kernels::window

#endif  // KERNELGATE_KERNELS_WINDOW_SUMS_H_
