#include "kernelgate/ops/models/support/products.h"

#include <utility>

#include "kernelgate/kernels/gemm/gemm.h"
#include "kernelgate/kernels/layers/skinny_gemm.h"
#include "kernelgate/kernels/reduce/reduce.h"

namespace kernelgate::models {
namespace {

// This is two tiles of the skinny GEMM, which is still less than one tile of the general GEMM.
constexpr int64_t kMaxSkinnyRows = 80;

// Returns the extent of an axis counted from the last, which is 0. A missing axis has extent 1.
int64_t Extent(const Tensor& x, size_t back) {
  return back < x.shape().size() ? x.shape().rbegin()[static_cast<int>(back)] : 1;
}
int64_t Stride(const Tensor& x, size_t back) {
  return back < x.strides().size() ? x.strides().rbegin()[static_cast<int>(back)] : 0;
}

kernels::GemmOperand OperandOf(const Tensor& x) {
  const bool k_major = Stride(x, 0) == 1;
  return {.type = x.type(),
          .leading_dimension = Stride(x, k_major ? 1 : 0),
          .k_major = k_major,
          .batch_stride = Stride(x, 2)};
}

struct Addends {
  std::optional<Tensor> bias = {};
  std::optional<Tensor> residual = {};
};

void LaunchOnGemm(Problem& layer, const Product& product, const Addends& addends, const Tensor& y) {
  kernels::GemmProblem problem = {
      .m = Extent(y, 1),
      .n = Extent(y, 0),
      .k = Extent(product.a, 0),
      .batches = Extent(y, 2),
      .a = OperandOf(product.a),
      .b = OperandOf(product.b),
      .alpha = product.alpha,
      .c = {.type = y.type(), .row_stride = Stride(y, 1), .batch_stride = Stride(y, 2)}};
  if (addends.bias) problem.epilogue[0] = {kernels::GemmCombine::kAdd, {.type = y.type()}};
  if (addends.residual) {
    problem.epilogue[1] = {kernels::GemmCombine::kAdd, {.type = y.type(), .row_stride = problem.n}};
  }
  kernels::GemmOptions options;
  int64_t bytes = 0;
  const LaunchStatus status = kernels::QueryGemmWorkspace({&problem, 1}, options, bytes);
  if (!status.ok()) return layer.Invalid(status.message);
  options.workspace_bytes = bytes;
  const Tensor workspace = layer.Workspace(bytes);
  layer.Launch([=](Stream stream) mutable {
    options.workspace = workspace.device();
    problem.a.data = product.a.device();
    problem.b.data = product.b.device();
    problem.epilogue[0].operand.data = DeviceOrNull(addends.bias);
    problem.epilogue[1].operand.data = DeviceOrNull(addends.residual);
    problem.c.data = y.device();
    return kernels::Gemm(problem, options, stream);
  });
}

void LaunchSkinnyGemm(Problem& layer, const Product& product, const std::optional<Tensor>& residual,
                      const Tensor& y) {
  kernels::layers::SkinnyGemmArgs args = {Extent(y, 1), Extent(y, 0), Extent(product.a, 0)};
  const Tensor workspace = layer.Workspace(kernels::layers::SkinnyGemmWorkspaceBytes(args));
  layer.Launch([=](Stream stream) mutable {
    args.x = product.a.device<float>();
    args.w = product.b.device<float>();
    args.residual = DeviceOrNull<float>(residual);
    args.y = y.device<float>();
    args.workspace = workspace.device<float>();
    return kernels::layers::SkinnyGemm(args, stream);
  });
}

void Expect(Problem& layer, const Product& product, const Addends& addends, const Tensor& y) {
  layer.Expect(y, [=](const Index& i) {
    const int rank = i.rank();
    const int64_t row = i[rank - 2], column = i[rank - 1];
    Bounded sum = product.alpha * Sum(Extent(product.a, 0), [&](int64_t j) {
                    return rank == 2 ? product.a(row, j) * product.b(column, j)
                                     : product.a(i[0], row, j) * product.b(i[0], column, j);
                  });
    if (addends.bias) sum = sum + (*addends.bias)(column);
    return addends.residual ? sum + (*addends.residual)(i) : sum;
  });
  double flops = 2.0 * static_cast<double>(Extent(product.a, 0));
  for (const int64_t extent : y.shape()) flops *= static_cast<double>(extent);
  layer.Flops(flops);
}

void AddColumnSums(Net& net, const std::string& name, const Tensor& x) {
  const int64_t m = x.shape()[0], n = x.shape()[1];
  net.model.Add(name, [&](Problem& layer) {
    const Tensor y = layer.Out("y", x.type(), {n});
    kernels::ReduceArgs args = {x.type(), kernels::Reduction::kSum, {2, {m, n}, 0b1}};
    args.workspace_bytes = kernels::ReduceWorkspaceBytes(args);
    const Tensor workspace = layer.Workspace(args.workspace_bytes);
    layer.Launch([=](Stream stream) mutable {
      args.x = x.device();
      args.y = y.device();
      args.workspace = workspace.device();
      return kernels::Reduce(args, stream);
    });
    layer.Expect(y, [=](const Index& i) { return Sum(m, [&](int64_t j) { return x(j, i[0]); }); });
  });
}

}  // namespace

Tensor Multiply(Net& net, const std::string& name, const Product& product, const Shape& strides) {
  Shape shape = product.a.shape();
  shape.back() = Extent(product.b, 1);
  return net.model.Add(name, [&](Problem& layer) {
    const Tensor y = layer.Out("y", net.type, shape, {.strides = strides});
    LaunchOnGemm(layer, product, {}, y);
    Expect(layer, product, {}, y);
  })["y"];
}

Tensor Transposed(Net& net, const Tensor& x) {
  Shape shape = x.shape(), strides = x.strides();
  std::swap(shape.rbegin()[0], shape.rbegin()[1]);
  std::swap(strides.rbegin()[0], strides.rbegin()[1]);
  return net.model.View(x, shape, strides);
}

Linear AddLinear(Net& net, const std::string& name, const Tensor& x, int64_t features, bool bias,
                 const std::optional<Tensor>& residual) {
  const int64_t m = x.shape()[0], k = x.shape()[1];
  const Model::Layer added = net.model.Add(name, [&](Problem& layer) {
    const Product product = {x, net.Weights(layer, {features, k}, k)};
    Addends addends = {.residual = residual};
    if (bias) addends.bias = net.Offsets(layer, "bias", features);
    const Tensor y = layer.Out("y", net.type, {m, features});
    if (net.type == kF32 && m <= kMaxSkinnyRows && !bias) {
      LaunchSkinnyGemm(layer, product, residual, y);
    } else {
      LaunchOnGemm(layer, product, addends, y);
    }
    Expect(layer, product, addends, y);
  });
  return {name, x, added["w"], added["y"]};
}

Tensor AddGradients(Net& net, const Linear& linear, const Tensor& dy) {
  Multiply(net, linear.name + ".dw", {Transposed(net, dy), Transposed(net, linear.x)});
  AddColumnSums(net, linear.name + ".dbias", dy);
  return Multiply(net, linear.name + ".dx", {dy, Transposed(net, linear.w)});
}

}  // namespace kernelgate::models
