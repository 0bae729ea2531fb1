#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "kernelgate/kernels/window/columns.h"
#include "kernelgate/ops/pool/sliding.h"
#include "kernelgate/testing/op.h"

namespace kernelgate {
namespace {

using ops::Sliding;

// Returns the strides of images [N, spatial..., G, C] whose groups lie outermost.
Shape GroupsFirst(const Shape& shape) {
  const int group_axis = static_cast<int>(shape.size()) - 2;
  Shape strides(shape.size(), 1);
  int64_t stride = shape.back();
  for (int axis = group_axis - 1; axis >= 0; stride *= shape[axis--]) strides[axis] = stride;
  strides[group_axis] = stride;
  return strides;
}

void ExpectColumns(Problem& q, const Sliding& sliding, const Tensor& images,
                   const Tensor& columns) {
  const Shape windows = sliding.WindowsShape({});
  const int group_axis = static_cast<int>(windows.size());
  const int64_t channels = sliding.geometry().channels;
  q.Expect(columns, [=](const Index& i) {
    Index window = Index::Origin(group_axis + 2);
    for (int64_t axis = group_axis - 1, row = i[1]; axis >= 0; row /= windows[axis--]) {
      window[axis] = row % windows[axis];
    }
    window[group_axis] = i[0];
    window[group_axis + 1] = i[2] % channels;
    const std::optional<Index> pixel = sliding.PixelAt(window, i[2] / channels);
    return pixel ? images(*pixel) : 0;
  });
}

void ExpectImages(Problem& q, const Sliding& sliding, const Tensor& columns, const Tensor& images) {
  const Shape windows = sliding.WindowsShape({});
  const int group_axis = static_cast<int>(windows.size());
  const int64_t channels = sliding.geometry().channels;
  q.Expect(images, [=](const Index& i) {
    const std::vector<Sliding::Cover> covers = sliding.WindowsOver(i);
    return Sum(std::ssize(covers), [&](int64_t j) {
      int64_t row = 0;
      for (int axis = 0; axis < group_axis; ++axis)
        row = row * windows[axis] + covers[j].window[axis];
      return columns(i[group_axis], row, covers[j].tap * channels + i[group_axis + 1]);
    });
  });
  q.Exact();
  q.SpecialValues();
}

void DefineRearrange(const Params& p, Problem& q) {
  const std::optional<Sliding> sliding = Sliding::From(p, q, 1, kernels::kWindowAxes);
  if (!sliding) return;
  const DType type = p.type();
  const bool to_columns = p.Choice("direction") == "im2col";
  const int64_t groups = p["groups"];
  kernels::ColumnsArgs args = {.type = type, .geometry = sliding->geometry(), .groups = groups};
  const kernels::WindowGeometry& geometry = sliding->geometry();
  const double planes =
      static_cast<double>(geometry.images * geometry.channels) * static_cast<double>(groups);
  if (planes * static_cast<double>(geometry.Windows() * geometry.Taps()) > 0x1p48 ||
      groups > INT32_MAX || geometry.images > INT32_MAX || geometry.channels > INT32_MAX) {
    return q.Invalid("N, C or groups is 2^31 or more, or the columns have over 2^48 elements");
  }

  const int64_t row_length = geometry.Taps() * geometry.channels;
  const Shape images_shape = sliding->PixelsShape({groups, geometry.channels});
  const Shape columns_shape = {groups, geometry.images * geometry.Windows(), row_length};
  TensorOptions images_options = {.misalign = p["misalign"]};
  TensorOptions columns_options = images_options;
  if (p.Choice("layout") == "gnhwc") {
    images_options.strides = GroupsFirst(images_shape);
    args.geometry.images *= groups;
    args.groups = 1;
  } else {
    columns_options.strides = {row_length, groups * row_length, 1};
  }
  const Tensor from = to_columns ? q.In("images", type, images_shape, images_options)
                                 : q.In("columns", type, columns_shape, columns_options);
  const Tensor to = to_columns ? q.Out("columns", type, columns_shape, columns_options)
                               : q.Out("images", type, images_shape, images_options);
  (to_columns ? ExpectColumns : ExpectImages)(q, *sliding, from, to);
  q.Stress("some infinite", from, [](const Index&, double r) {
    return r > 0.9 ? std::numeric_limits<double>::infinity() : r;
  });

  const Sliding::Used used = sliding->CountUsed();
  q.Bytes(planes * SizeOf(type) *
          (to_columns ? used.pixels + static_cast<double>(geometry.Windows() * geometry.Taps())
                      : used.taps + static_cast<double>(geometry.Pixels())));
  q.Launch([=](Stream stream) mutable {
    args.from = from.device();
    args.to = to.device();
    return (to_columns ? kernels::ImageToColumns : kernels::ColumnsToImage)(args, stream);
  });
}

KERNELGATE_OP(conv_tensor_rearrange) {
  op.Doc(
      "im2col writes each group's windows as the rows of a matrix [N * Ho * Wo, Y * X * C], with "
      "zeros for padding. col2im adds such rows back into images; i8 saturates. The matrices are "
      "stored as [G, rows, columns] with layout=gnhwc, and as [rows, G, columns] with nhwgc.");
  op.Types({kF32, kF16, kBF16, kI8})
      .Choice("direction", {"im2col", "col2im"})
      .Choice("layout", {"gnhwc", "nhwgc"});
  ops::DeclareSliding(op, "NxC and 1 to 3 spatial extents; C is that of one group");
  op.Size("groups", "", 1);

  op.Test("shape=2x16x5x4,2x3x4x5 window=3 stride=2 pad=1 groups=2");
  op.Test("shape=1x1x1,0x8x3x3,2x0x3x3,3x5x7x3 window=1 groups=1,3 dtype=f16 layout=nhwgc");
  op.Test("shape=2x8x7x5 window=1 stride=2 dtype=f16 layout=gnhwc");
  op.Test("shape=3x6x67 window=5 stride=3 dilation=2 pad=4 pad_end=1 dtype=f16,i8 layout=gnhwc");
  op.Test(
      "shape=1x4x5x7x5 window=3x2x3 stride=1x2x2 dilation=2x3x1 pad=2x1x0 pad_end=0x3x1 "
      "groups=3 dtype=f32 layout=nhwgc");
  op.Test("shape=2x8x3x2 window=2 pad=3 misalign=0,1 dtype=bf16 layout=gnhwc");
  // The columns are past 2^31 elements and 2^32 bytes.
  op.GpuTest("shape=300x128x56x56 window=3 pad=1 groups=2 dtype=f16 layout=nhwgc");

  op.Perf("shape=256x128x28x28 window=3 pad=1 dtype=f16 layout=gnhwc");
  op.Counted("shape=2x32x14x14 window=3 stride=1,2 pad=1 groups=2 dtype=f16 layout=nhwgc");
  for (const std::string layer :
       {"shape=256x128x56x56 window=3 stride=2 pad=1", "shape=256x128x28x28 window=3 pad=1",
        "shape=256x128x28x28,256x1024x14x14 window=1"}) {
    op.Full(layer + " direction=im2col layout=gnhwc");
    op.Full(layer + " direction=im2col layout=nhwgc dtype=f16,i8");
    op.Full(layer + " direction=col2im dtype=f16");
  }
  op.Define(DefineRearrange);
}

}  // namespace
}  // namespace kernelgate
