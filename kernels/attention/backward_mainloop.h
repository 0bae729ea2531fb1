// Computes one gradient tile with any MMA atom. The weights and the scores' gradients pass through
// shared memory, where they become the A operands of the last products.
#ifndef KERNELGATE_KERNELS_ATTENTION_BACKWARD_MAINLOOP_H_
#define KERNELGATE_KERNELS_ATTENTION_BACKWARD_MAINLOOP_H_

#include <cstdint>

#include "kernelgate/kernels/attention/atoms.h"
#include "kernelgate/kernels/attention/backward_plan.h"
#include "kernelgate/kernels/layers/common.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::kernels::attention {

inline constexpr int kGradientTileRows = 32;

template <class Atom>
class BackwardMainloop {
 public:
  using T = typename Atom::Element;
  static constexpr int kWaves = 4, kThreads = kWaves * Atom::kLanes;
  static constexpr int kRows = kGradientTileRows, kColumns = 128 / sizeof(T);

  // The padding of a row avoids bank conflicts.
  struct Shared {
    using Head = T[kMaxBackwardHeadBytes / sizeof(T) + kVectorWidth<T>];
    Head rows[kOperands][kRows];
    Head columns[kOperands][kColumns];
    // These multiply the two column operands: the scores' gradients, and the weights.
    T factors[kOperands][kRows][kColumns + kVectorWidth<T>];
    QueryStatistics queries[kColumns];
  };

  KERNELGATE_DEVICE BackwardMainloop(const BackwardPlan& plan, const GradientTile& tile)
      : plan_(plan), tile_(tile), head_size_(static_cast<int>(plan.args.forward.heads.size)) {}

  KERNELGATE_DEVICE void Run() {
    Load(shared_.rows, tile_.of_keys, tile_.first_row, tile_.row_head, tile_.rows);
    const Interval columns = tile_.Columns();
#pragma unroll 1
    for (int head = tile_.column_heads.begin; head < tile_.column_heads.end; ++head) {
#pragma unroll 1
      for (int first = columns.begin; first < columns.end; first += kColumns) {
        const int count = min(kColumns, columns.end - first);
        Load(shared_.columns, !tile_.of_keys, tile_.column_tokens.begin + first, head, count);
        __syncthreads();
        ComputeFactors(first, count);
        __syncthreads();
        Accumulate(0, count);
        if (tile_.of_keys) Accumulate(1, count);
        __syncthreads();
      }
    }
    Store(0, tile_.of_keys ? plan_.key_results[0] : plan_.args.dq, plan_.args.forward.heads.scale);
    if (tile_.of_keys) Store(1, plan_.key_results[1], 1);
  }

 private:
  static constexpr int kAtomDepth = Atom::kDepthBytes / sizeof(T);
  static constexpr int kHeadPitch = sizeof(typename Shared::Head);
  static constexpr int kFactorPitch = sizeof(Shared::factors[0][0]);
  static constexpr int kRowAtoms = kRows / kAtomSize;
  static constexpr int kChannelAtoms = kMaxBackwardHeadBytes / sizeof(T) / kAtomSize / kWaves;
  // A product may read this far past the last channel or column, and finds zeros there.
  static constexpr int kPadding = kAtomDepth > kAtomSize ? kAtomDepth : kAtomSize;

  static KERNELGATE_DEVICE int Lane() { return threadIdx.x % Atom::kLanes; }
  static KERNELGATE_DEVICE int Wave() { return threadIdx.x / Atom::kLanes; }
  static KERNELGATE_DEVICE int FirstChannel(int j) { return (j * kWaves + Wave()) * kAtomSize; }
  static KERNELGATE_DEVICE int Padded(int count) { return (count + kPadding - 1) & -kPadding; }
  static KERNELGATE_DEVICE const char* Bytes(const T* at) {
    return reinterpret_cast<const char*>(at);
  }

  // Loads `count` tokens of k and v, or of q and dy with their statistics.
  template <int kTokens>
  KERNELGATE_DEVICE void Load(typename Shared::Head (&tiles)[kOperands][kTokens], bool keys,
                              int first, int head, int count) {
    constexpr int kRowVectors = kMaxBackwardHeadBytes / kVectorBytes;
    const ForwardArgs& args = plan_.args.forward;
    const int channel = threadIdx.x % kRowVectors * kVectorWidth<T>;
    const auto load = [&](const HeadTensor<const void>& tensor, int token) {
      if (token >= count || channel >= head_size_) return Vector<T>{};
      return Vector<T>::Load(HeadAt<const T>(tensor, tile_.sequence, first + token, head) +
                             channel);
    };
#pragma unroll 1
    for (int token = threadIdx.x / kRowVectors; token < kTokens && channel < Padded(head_size_);
         token += kThreads / kRowVectors) {
      const Vector<T> a = load(keys ? args.k : args.q, token);
      const Vector<T> b = load(keys ? args.v : plan_.args.dy, token);
      a.Store(&tiles[0][token][channel]);
      b.Store(&tiles[1][token][channel]);
    }
    const int token = threadIdx.x;
    if (keys || token >= kTokens) return;
    shared_.queries[token] =
        token < count ? plan_.statistics[QueryNumber(args, tile_.sequence, first + token, head)]
                      : QueryStatistics();
  }

  // The waves take turns at the atoms of the scores.
  KERNELGATE_DEVICE void ComputeFactors(int first, int count) {
    const float scale = Log2Scale(plan_.args.forward.heads);
#pragma unroll 1
    for (int atom = Wave(); atom < Padded(count) / kAtomSize * kRowAtoms; atom += kWaves) {
      const int top = atom % kRowAtoms * kAtomSize, left = atom / kRowAtoms * kAtomSize;
      float products[kOperands][Atom::kResults] = {};
#pragma unroll 1
      for (int channel = 0; channel < head_size_; channel += kAtomDepth) {
#pragma unroll
        for (int i = 0; i < kOperands; ++i) {
          Atom::Multiply(
              products[i], Atom::LoadA(Bytes(&shared_.rows[i][top][channel]), kHeadPitch, Lane()),
              Atom::LoadB(Bytes(&shared_.columns[i][left][channel]), kHeadPitch, Lane()));
        }
      }
#pragma unroll
      for (int slot = 0; slot < Atom::kResults; ++slot) {
        const int row = top + Atom::ResultRow(Lane(), slot);
        const int column = left + Atom::ResultColumn(Lane(), slot);
        const QueryStatistics query = shared_.queries[tile_.of_keys ? column : row];
        const Interval visible = tile_.mask.Visible(row);
        const bool seen = first + column >= visible.begin && first + column < visible.end;
        const float weight = seen ? query.Weight(products[0][slot], scale) : 0;
        layers::Write<T>(shared_.factors[0][row], column,
                         query.ScoreGradient(weight, products[1][slot]));
        if (tile_.of_keys) layers::Write<T>(shared_.factors[1][row], column, weight);
      }
    }
  }

  // The waves take turns at the channels.
  KERNELGATE_DEVICE void Accumulate(int operand, int count) {
#pragma unroll 1
    for (int column = 0; column < count; column += kAtomDepth) {
#pragma unroll
      for (int j = 0; j < kChannelAtoms; ++j) {
        if (FirstChannel(j) >= head_size_) break;
        const auto b = LoadTransposedB<Atom>(
            Bytes(&shared_.columns[operand][column][FirstChannel(j)]), kHeadPitch, Lane());
#pragma unroll
        for (int i = 0; i < kRowAtoms; ++i) {
          const char* a = Bytes(&shared_.factors[operand][i * kAtomSize][column]);
          Atom::Multiply(results_[operand][j][i], Atom::LoadA(a, kFactorPitch, Lane()), b);
        }
      }
    }
  }

  KERNELGATE_DEVICE void Store(int operand, const HeadTensor<void>& to, float factor) const {
    const bool partial = tile_.of_keys && plan_.splits > 1;
    const int64_t start = OffsetOf(to, tile_.sequence, tile_.first_row, tile_.result_head);
#pragma unroll
    for (int j = 0; j < kChannelAtoms; ++j) {
#pragma unroll
      for (int i = 0; i < kRowAtoms; ++i) {
#pragma unroll
        for (int slot = 0; slot < Atom::kResults; ++slot) {
          const int row = i * kAtomSize + Atom::ResultRow(Lane(), slot);
          const int channel = FirstChannel(j) + Atom::ResultColumn(Lane(), slot);
          if (row >= tile_.rows || channel >= head_size_) continue;
          const int64_t at = start + row * to.token_stride + channel;
          const float result = results_[operand][j][i][slot] * factor;
          partial ? layers::Write<float>(to.data, at, result)
                  : layers::Write<T>(to.data, at, result);
        }
      }
    }
  }

  const BackwardPlan& plan_;
  const GradientTile tile_;
  const int head_size_;
  Shared& shared_ = *reinterpret_cast<Shared*>(device::DynamicShared());
  float results_[kOperands][kChannelAtoms][kRowAtoms][Atom::kResults] = {};
};

}  // namespace kernelgate::kernels::attention

#endif  // KERNELGATE_KERNELS_ATTENTION_BACKWARD_MAINLOOP_H_
