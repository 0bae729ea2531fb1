// Gathers positions along one axis of a packed tensor, like PyTorch's index_select.
//
// In select.hip, each thread copies four elements of y, or four vectors if the inner axis is whole
// vectors. It loads all its indices, then all its data, and then stores.
#ifndef KERNELGATE_KERNELS_SELECT_SELECT_H_
#define KERNELGATE_KERNELS_SELECT_SELECT_H_

#include <cstdint>

#include "kernelgate/runtime/dtype.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels {

// y[o][p][i] = x[o][indices[p]][i], or zero bits if that index is outside the axis.
struct SelectArgs {
  // The type may have up to 4 bytes.
  DType type = kF16;
  int64_t outer = 0;
  int64_t extent = 0;
  int64_t inner = 0;
  int64_t picks = 0;
  const void* x = nullptr;
  const int32_t* indices = nullptr;
  // y must not overlap x.
  void* y = nullptr;
};

LaunchStatus IndexSelect(const SelectArgs& args, Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_SELECT_SELECT_H_
