// Computes a small LSTM and its gradients. With only a few units, its cost is that of the launches.
#ifndef KERNELGATE_KERNELS_LAYERS_LSTM_H_
#define KERNELGATE_KERNELS_LAYERS_LSTM_H_

#include "kernelgate/runtime/dtype.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels::layers {

// A step saves these rows for each sequence. The first four also give the order of the weights.
enum LstmRow { kInputGate, kForgetGate, kCandidate, kOutputGate, kCell, kHidden, kLstmStateRows };
inline constexpr int kLstmGates = kCell;
// A step saves the gradients of the four gates' sums, and of the cell.
inline constexpr int kLstmGradientRows = kHidden;

// Several passes run over one input, each from a state of zeros. The input has `units` features.
struct LstmArgs {
  // This is f32 or f16. The states and their gradients are always f32.
  DType type = kF16;
  int passes = 0;
  int batch = 0;
  int steps = 0;
  int units = 0;
  // x is [batch][steps][units].
  const void* x = nullptr;
  // w is [gates * units][2 * units]. A row weighs the input, and then the last hidden state.
  const void* w = nullptr;
  const void* bias = nullptr;
  // These two are [passes][batch][steps][rows][units].
  float* states = nullptr;
  float* gradients = nullptr;
};

// These two are one launch each, for the steps from `begin` to `end`.
LaunchStatus LstmForward(const LstmArgs& args, int pass, int begin, int end, Stream stream);
// The backward pass covers every pass, from the last step on. dy is the gradient of LstmSum's
// result.
LaunchStatus LstmBackward(const LstmArgs& args, const void* dy, int begin, int end, Stream stream);

// y = x + the hidden states of every pass.
LaunchStatus LstmSum(const LstmArgs& args, void* y, Stream stream);
LaunchStatus LstmWeightGradient(const LstmArgs& args, void* dw, void* dbias, Stream stream);

}  // namespace kernelgate::kernels::layers

#endif  // KERNELGATE_KERNELS_LAYERS_LSTM_H_
