#include <cmath>

#include "kernelgate/kernels/layers/common.h"
#include "kernelgate/kernels/layers/lstm.h"

namespace kernelgate::kernels::layers {
namespace {

constexpr int kSequenceThreads = 64;

KERNELGATE_DEVICE float Sigmoid(float x) { return 1 / (1 + __expf(-x)); }

// Each block takes one sequence.
template <class T>
__global__ void __launch_bounds__(kSequenceThreads)
    ForwardKernel(LstmArgs args, int pass, int begin, int end) {
  BeginDependentLaunch();
  const int units = args.units;
  for (int step = begin; step < end; ++step) {
    if (step > begin) __syncthreads();
    const int token = blockIdx.x * args.steps + step;
    float* state = args.states + (pass * args.batch * args.steps + token) * kLstmStateRows * units;
    const auto last = [&](int row, int unit) {
      return step == 0 ? 0 : state[(row - kLstmStateRows) * units + unit];
    };
    for (int unit = threadIdx.x; unit < units; unit += kSequenceThreads) {
      float gates[kLstmGates];
#pragma unroll
      for (int g = 0; g < kLstmGates; ++g) gates[g] = Read<T>(args.bias, g * units + unit);
      for (int j = 0; j < units; ++j) {
        const float x = Read<T>(args.x, token * units + j), h = last(kHidden, j);
#pragma unroll
        for (int g = 0; g < kLstmGates; ++g) {
          const int at = (g * units + unit) * 2 * units + j;
          gates[g] += x * Read<T>(args.w, at) + h * Read<T>(args.w, at + units);
        }
      }
#pragma unroll
      for (int g = 0; g < kLstmGates; ++g) {
        state[g * units + unit] = gates[g] = g == kCandidate ? tanhf(gates[g]) : Sigmoid(gates[g]);
      }
      const float cell =
          gates[kForgetGate] * last(kCell, unit) + gates[kInputGate] * gates[kCandidate];
      state[kCell * units + unit] = cell;
      state[kHidden * units + unit] = gates[kOutputGate] * tanhf(cell);
    }
  }
}

// Each block takes one sequence of one pass.
template <class T>
__global__ void __launch_bounds__(kSequenceThreads)
    BackwardKernel(LstmArgs args, const void* dy, int begin, int end) {
  BeginDependentLaunch();
  const int units = args.units;
  for (int step = end - 1; step >= begin; --step) {
    if (step < end - 1) __syncthreads();
    const int position = blockIdx.x * args.steps + step;
    float* gradient = args.gradients + position * kLstmGradientRows * units;
    const float* later = gradient + kLstmGradientRows * units;
    for (int unit = threadIdx.x; unit < units; unit += kSequenceThreads) {
      const auto state = [&](int row) {
        return args.states[(position * kLstmStateRows + row) * units + unit];
      };
      float dh = Read<T>(dy, position % (args.batch * args.steps) * units + unit), dc = 0;
      if (step + 1 < args.steps) {
        for (int j = 0; j < kLstmGates * units; ++j) {
          dh += later[j] * Read<T>(args.w, (2 * j + 1) * units + unit);
        }
        dc = later[kCell * units + unit] * state(kLstmStateRows + kForgetGate);
      }
      const float i = state(kInputGate), f = state(kForgetGate), g = state(kCandidate);
      const float o = state(kOutputGate), tanh_cell = tanhf(state(kCell));
      const float last_cell = step == 0 ? 0 : state(kCell - kLstmStateRows);
      dc += dh * o * (1 - tanh_cell * tanh_cell);
      gradient[kInputGate * units + unit] = dc * g * i * (1 - i);
      gradient[kForgetGate * units + unit] = dc * last_cell * f * (1 - f);
      gradient[kCandidate * units + unit] = dc * i * (1 - g * g);
      gradient[kOutputGate * units + unit] = dh * tanh_cell * o * (1 - o);
      gradient[kCell * units + unit] = dc;
    }
  }
}

template <class T>
__global__ void __launch_bounds__(kThreads) SumKernel(LstmArgs args, void* y) {
  BeginDependentLaunch();
  const int at = GlobalThreadIndex(), token = at / args.units, tokens = args.batch * args.steps;
  if (token >= tokens) return;
  float sum = Read<T>(args.x, at);
  for (int pass = 0; pass < args.passes; ++pass) {
    sum += args.states[((pass * tokens + token) * kLstmStateRows + kHidden) * args.units +
                       at % args.units];
  }
  Write<T>(y, at, sum);
}

constexpr int kWeightLanes = 16;

// A few lanes share each weight. The bias counts as a last column, whose input is 1.
template <class T>
__global__ void __launch_bounds__(kThreads)
    WeightGradientKernel(LstmArgs args, void* dw, void* dbias) {
  BeginDependentLaunch();
  const int units = args.units, tokens = args.batch * args.steps;
  const int weight = GlobalThreadIndex() / kWeightLanes, lane = threadIdx.x % kWeightLanes;
  const int row = weight / (2 * units + 1), column = weight % (2 * units + 1);
  const bool in_bounds = row < kLstmGates * units;
  float sum[1] = {};
  for (int position = lane; in_bounds && position < args.passes * tokens;
       position += kWeightLanes) {
    float input = 1;
    if (column < units) {
      input = Read<T>(args.x, position % tokens * units + column);
    } else if (column < 2 * units) {
      const int last = ((position - 1) * kLstmStateRows + kHidden) * units + column - units;
      input = position % args.steps == 0 ? 0 : args.states[last];
    }
    sum[0] += args.gradients[position * kLstmGradientRows * units + row] * input;
  }
  WaveSum(sum, kWeightLanes);
  if (!in_bounds || lane != 0) return;
  column < 2 * units ? Write<T>(dw, row * 2 * units + column, sum[0])
                     : Write<T>(dbias, row, sum[0]);
}

LaunchStatus Check(const LstmArgs& args, std::initializer_list<const void*> pointers, int begin = 0,
                   int end = 1) {
  if (begin < 0 || begin >= end || end > args.steps) {
    return LaunchStatus::InvalidArgument("lstm: the steps are not a part of the sequence");
  }
  return CheckTensors({{args.passes, args.batch, args.steps, kLstmStateRows, args.units},
                       {kLstmGates, args.units, 3, args.units, kWeightLanes}},
                      pointers, sizeof(float));
}

device::Grid GridOfSequences(int64_t count) {
  return {.blocks = count, .threads = kSequenceThreads, .dependent_launch = true};
}

}  // namespace

LaunchStatus LstmForward(const LstmArgs& args, int pass, int begin, int end, Stream stream) {
  const LaunchStatus status = Check(args, {args.x, args.w, args.bias, args.states}, begin, end);
  if (!status.ok()) return status;
  if (pass < 0 || pass >= args.passes) return LaunchStatus::InvalidArgument("lstm: no such pass");
  return WithType(args.type, [&](auto element) {
    return device::Launch(ForwardKernel<decltype(element)>, GridOfSequences(args.batch), stream,
                          args, pass, begin, end);
  });
}

LaunchStatus LstmBackward(const LstmArgs& args, const void* dy, int begin, int end, Stream stream) {
  const LaunchStatus status = Check(args, {dy, args.w, args.states, args.gradients}, begin, end);
  if (!status.ok()) return status;
  return WithType(args.type, [&](auto element) {
    return device::Launch(BackwardKernel<decltype(element)>,
                          GridOfSequences(int64_t{args.passes} * args.batch), stream, args, dy,
                          begin, end);
  });
}

LaunchStatus LstmSum(const LstmArgs& args, void* y, Stream stream) {
  if (const LaunchStatus status = Check(args, {args.x, args.states, y}); !status.ok())
    return status;
  return WithType(args.type, [&](auto element) {
    return LaunchThreads(SumKernel<decltype(element)>,
                         int64_t{args.batch} * args.steps * args.units, stream, args, y);
  });
}

LaunchStatus LstmWeightGradient(const LstmArgs& args, void* dw, void* dbias, Stream stream) {
  const LaunchStatus status = Check(args, {args.x, args.states, args.gradients, dw, dbias});
  if (!status.ok()) return status;
  const int64_t weights = int64_t{kLstmGates} * args.units * (2 * args.units + 1);
  return WithType(args.type, [&](auto element) {
    return LaunchThreads(WeightGradientKernel<decltype(element)>, weights * kWeightLanes, stream,
                         args, dw, dbias);
  });
}

}  // namespace kernelgate::kernels::layers
