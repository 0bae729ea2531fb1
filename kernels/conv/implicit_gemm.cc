#include "kernelgate/kernels/conv/implicit_gemm.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>

namespace kernelgate::kernels::conv {
namespace {

using gemm::Side;

// One spatial axis of a view has `rows` positions, each with `taps` columns.
struct ViewAxis {
  int64_t extent = 1;
  int64_t memory_stride = 0;
  int64_t rows = 1;
  int64_t taps = 1;
  int64_t origin = 0;
  int64_t step = 1;
  int64_t dilation = 1;
};

// A view presents a tensor as a matrix, in the way that gemm::Im2col describes.
struct View {
  ConvTensor tensor;
  int64_t outer;
  std::array<ViewAxis, kConvAxes> axes;
  int64_t channels;

  int64_t Rows() const { return outer * axes[0].rows * axes[1].rows * axes[2].rows; }
  int64_t Columns() const { return axes[0].taps * axes[1].taps * axes[2].taps * channels; }
};

device::Divisor DivisorOf(int64_t count) { return device::Divisor(std::max<int64_t>(count, 1)); }

// EvenStride() takes nested dimensions, innermost first. If they step through memory as one
// dimension would, it returns that dimension's stride.
struct Dimension {
  int64_t count;
  int64_t stride;
};
std::optional<int64_t> EvenStride(const std::array<Dimension, kConvAxes + 1>& dimensions,
                                  int64_t otherwise) {
  std::optional<int64_t> stride;
  int64_t count = 1;
  for (const Dimension& dimension : dimensions) {
    if (dimension.count <= 1) continue;
    if (stride && dimension.stride != *stride * count) return std::nullopt;
    stride = stride.value_or(dimension.stride);
    count *= dimension.count;
  }
  return stride.value_or(otherwise);
}

std::optional<int64_t> RowStride(const View& view) {
  const auto of = [&](int axis) {
    return Dimension{view.axes[axis].rows, view.axes[axis].memory_stride * view.axes[axis].step};
  };
  return EvenStride({of(2), of(1), of(0), {view.outer, view.tensor.outer_stride}}, view.Columns());
}

std::optional<int64_t> ColumnStride(const View& view) {
  const auto of = [&](int axis) {
    return Dimension{view.axes[axis].taps,
                     view.axes[axis].memory_stride * view.axes[axis].dilation};
  };
  return EvenStride({Dimension{view.channels, view.tensor.channel_stride}, of(2), of(1), of(0)}, 1);
}

bool NeedsNoBounds(const ViewAxis& along) {
  return along.origin == 0 && (along.taps <= 1 || (along.rows <= 1 && along.dilation > 0)) &&
         (along.rows - 1) * along.step + (along.taps - 1) * along.dilation < along.extent;
}

void SetPixels(const View& view, gemm::PixelLayout& pixels) {
  pixels.used = true;
  pixels.image_stride = view.outer > 1 ? view.tensor.outer_stride : 0;
  for (int axis = 0; axis < kConvAxes; ++axis) {
    const ViewAxis& along = view.axes[axis];
    pixels.rows.sizes[axis] = DivisorOf(along.rows);
    pixels.axis_strides[axis] = along.extent > 1 ? along.memory_stride : 0;
  }
}

// A view that is an ordinary matrix, as that of a 1 x 1 filter is, becomes a plain operand.
void SetOperand(const View& view, Side side, bool k_major, gemm::Problem& problem) {
  GemmOperand& operand = side == Side::kA ? problem.a : problem.b;
  operand = {.type = view.tensor.type,
             .data = view.tensor.data,
             .k_major = k_major,
             .batch_stride = view.tensor.group_stride};
  (side == Side::kA ? problem.m : problem.n) = k_major ? view.Rows() : view.Columns();
  problem.k = k_major ? view.Columns() : view.Rows();
  const std::optional<int64_t> row_stride = RowStride(view);
  if (row_stride && ColumnStride(view) == 1 &&
      std::all_of(view.axes.begin(), view.axes.end(), NeedsNoBounds)) {
    operand.leading_dimension = *row_stride;
    return;
  }
  gemm::Im2col& im2col = side == Side::kA ? problem.a_im2col : problem.b_im2col;
  SetPixels(view, im2col);
  im2col.columns = {
      {DivisorOf(view.axes[1].taps), DivisorOf(view.axes[2].taps), DivisorOf(view.channels)}};
  im2col.channel_stride = view.tensor.channel_stride;
  for (int axis = 0; axis < kConvAxes; ++axis) {
    const ViewAxis& along = view.axes[axis];
    im2col.origin[axis] = static_cast<int>(along.origin);
    im2col.traversal_strides[axis] = static_cast<int>(along.step);
    im2col.taps[axis] = static_cast<int>(along.taps);
    im2col.dilation[axis] = static_cast<int>(along.dilation);
    im2col.extents[axis] = static_cast<int>(along.extent);
  }
}

// The view's columns must be evenly spaced, and its steps must be 1.
void SetResult(const View& view, gemm::Problem& problem) {
  const std::optional<int64_t> row_stride = RowStride(view);
  problem.c = {view.tensor.type, view.tensor.data, row_stride.value_or(0),
               ColumnStride(view).value_or(1), view.tensor.group_stride};
  if (!row_stride) SetPixels(view, problem.c_pixels);
}

void SetEpilogue(const ConvProblem& conv, gemm::Problem& problem) {
  problem.alpha = conv.alpha;
  std::copy(std::begin(conv.epilogue), std::end(conv.epilogue), problem.epilogue);
}

// Returns a view with a row for each output pixel, which holds what that pixel reads of x.
View Patches(const ConvProblem& conv) {
  View view = {conv.x, conv.images, {}, conv.channels};
  for (int i = 0; i < kConvAxes; ++i) {
    const ConvAxis& axis = conv.axes[i];
    view.axes[i] = {axis.input,  conv.x.axis_strides[i], axis.output(), axis.taps, -axis.pad_before,
                    axis.stride, axis.dilation};
  }
  return view;
}

// Returns a view of w with a row for each filter.
View Filters(const ConvProblem& conv) {
  View view = {conv.w, conv.filters, {}, conv.channels};
  for (int i = 0; i < kConvAxes; ++i)
    view.axes[i] = {conv.axes[i].taps, conv.w.axis_strides[i], 1, conv.axes[i].taps};
  return view;
}

// Returns a view of y with a row for each pixel.
View Outputs(const ConvProblem& conv) {
  View view = {conv.y, conv.images, {}, conv.filters};
  for (int i = 0; i < kConvAxes; ++i)
    view.axes[i] = {conv.axes[i].output(), conv.y.axis_strides[i], conv.axes[i].output()};
  return view;
}

// Returns the GEMM for the gradient at the input positions phases[i] + p * stride. Only a regular
// subset of the taps reaches them, and those taps form a reversed convolution of y with stride 1.
gemm::Problem DgradPhase(const ConvProblem& conv, const std::array<int64_t, kConvAxes>& phases) {
  View dy = {conv.y, conv.images, {}, conv.filters};
  View dx = {conv.x, conv.images, {}, conv.channels};
  ConvTensor w = conv.w;
  ViewAxis taps[kConvAxes];
  for (int i = 0; i < kConvAxes; ++i) {
    const ConvAxis& axis = conv.axes[i];
    const int64_t common = std::gcd(axis.stride, axis.dilation);
    const int64_t tap_step = axis.stride / common;
    const auto reach = [&](int64_t tap) {
      return phases[i] + axis.pad_before - tap * axis.dilation;
    };
    int64_t first = 0;
    while (first < axis.taps && reach(first) % axis.stride != 0) ++first;
    const int64_t count = axis.output() == 0 ? 0 : CeilDiv(axis.taps - first, tap_step);
    const int64_t positions = CeilDiv(axis.input - phases[i], axis.stride);
    dy.axes[i] = {axis.output(),
                  conv.y.axis_strides[i],
                  positions,
                  count,
                  reach(first) / axis.stride,
                  1,
                  -axis.dilation / common};
    dx.axes[i] = {positions, conv.x.axis_strides[i] * axis.stride, positions};
    Offset(dx.tensor, phases[i] * conv.x.axis_strides[i]);
    taps[i] = {count, conv.w.axis_strides[i] * tap_step, count};
    if (count > 0) Offset(w, first * conv.w.axis_strides[i]);
  }
  // The rows of B are taps and then filters, in the order of the columns of A.
  const ViewAxis filters = {conv.filters, w.outer_stride, conv.filters};
  w.outer_stride = taps[0].memory_stride;
  gemm::Problem problem = {{.batches = conv.groups}};
  SetOperand(dy, Side::kA, true, problem);
  SetOperand({w, taps[0].rows, {taps[1], taps[2], filters}, conv.channels}, Side::kB, false,
             problem);
  SetResult(dx, problem);
  SetEpilogue(conv, problem);
  return problem;
}

}  // namespace

void Offset(ConvTensor& tensor, int64_t elements) {
  if (tensor.data != nullptr)
    tensor.data = static_cast<char*>(tensor.data) + elements * SizeOf(tensor.type);
}

bool HasEpilogue(const ConvProblem& problem) {
  return problem.alpha != 1 || !std::ranges::all_of(problem.epilogue, gemm::IsNoOp);
}

std::vector<gemm::Problem> ToImplicitGemms(const ConvProblem& conv) {
  if (conv.pass == ConvPass::kBackwardData) {
    const auto phases = [&](int i) { return std::min(conv.axes[i].stride, conv.axes[i].input); };
    std::vector<gemm::Problem> problems;
    for (int64_t d = 0; d < phases(0); ++d) {
      for (int64_t h = 0; h < phases(1); ++h) {
        for (int64_t w = 0; w < phases(2); ++w) problems.push_back(DgradPhase(conv, {d, h, w}));
      }
    }
    return problems;
  }
  gemm::Problem problem = {{.batches = conv.groups}};
  if (conv.pass == ConvPass::kForward) {
    SetOperand(Patches(conv), Side::kA, true, problem);
    SetOperand(Filters(conv), Side::kB, true, problem);
    SetResult(Outputs(conv), problem);
    SetEpilogue(conv, problem);
  } else {
    SetOperand(Outputs(conv), Side::kA, false, problem);
    SetOperand(Patches(conv), Side::kB, false, problem);
    SetResult(Filters(conv), problem);
  }
  return {problem};
}

}  // namespace kernelgate::kernels::conv
