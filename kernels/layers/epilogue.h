// Describes the element-wise work that is fused into the end of a layer.
#ifndef KERNELGATE_KERNELS_LAYERS_EPILOGUE_H_
#define KERNELGATE_KERNELS_LAYERS_EPILOGUE_H_

namespace kernelgate::kernels::layers {

// kRelu passes NaN on. kHardSigmoid is clamp(x / 6 + 1 / 2, 0, 1), and kHardSwish is x times that.
enum class Activation { kNone, kRelu, kHardSigmoid, kHardSwish };

// y = activation(batch_norm(x + bias)) + residual, in f32. Each part is optional, and has y's type.
struct Epilogue {
  // These five have a value for each channel, and the last four come together.
  const void* bias = nullptr;
  const void* mean = nullptr;
  const void* variance = nullptr;
  const void* gamma = nullptr;
  const void* beta = nullptr;
  float epsilon = 0;
  Activation activation = Activation::kNone;
  // The residual has the layout of y.
  const void* residual = nullptr;
};

}  // namespace kernelgate::kernels::layers

#endif  // KERNELGATE_KERNELS_LAYERS_EPILOGUE_H_
