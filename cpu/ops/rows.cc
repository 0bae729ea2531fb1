// Ops along the last axis. A reduction's 1x32x32x16 tensor is 1,024 rows, and softmax's 1x32x64
// is 32.

#include "kernelgate/cpu/ops/problem.h"

namespace kernelgate::cpu {
namespace {

// Each row of the output has `width` elements.
void RunRows(Kernels::Rows Kernels::* kernel, const float* x, int64_t rows, int64_t cols,
             int64_t width, Problem& q) {
  float* y = q.Out({rows, width});
  q.run = [=](Engine& engine) {
    engine.Split(rows, width == 1 ? kLine : 1, [=, each = engine.kernels().*kernel](Share share) {
      each(x + share.first * cols, y + share.first * width, share.count, cols);
    });
  };
  q.flops = static_cast<double>(rows * cols);
}

Bounded Total(const float* row, int64_t cols) {
  return Sum(cols, [=](int64_t i) { return row[i]; });
}

Bounded Largest(const float* row, int64_t cols) {
  Bounded most = row[0];
  for (int64_t i = 1; i < cols; ++i) most = Max(most, row[i]);
  return most;
}

void DeclareReduction(Op& op, Kernels::Rows Kernels::* kernel,
                      Bounded (*reference)(const float*, int64_t)) {
  constexpr char kTimed[] = "rows=1024 cols=16";
  op.Size("rows").Size("cols");
  op.Test("rows=1,50 cols=1,3,8,17,67").Test("rows=3 cols=4099").Test(kTimed);
  Define(op, kTimed, [=](const Params& p, Problem& q) {
    const int64_t rows = p["rows"], cols = p["cols"];
    const float* x = q.In({rows, cols});
    RunRows(kernel, x, rows, cols, 1, q);
    q.expect = [=](int64_t row) { return reference(x + row * cols, cols); };
    q.terms = cols;
    q.exact = true;
  });
}

// The logits lie within `range` of 0.
void DefineSoftmax(const Params& p, Problem& q) {
  const int64_t rows = p["rows"], cols = p["cols"];
  const auto range = static_cast<double>(p["range"]);
  const float* x = q.In({rows, cols}, -range, range);
  RunRows(&Kernels::softmax, x, rows, cols, cols, q);
  std::vector<Bounded> largest(rows), total(rows);
  for (int64_t row = 0; row < rows; ++row) {
    largest[row] = Largest(x + row * cols, cols);
    total[row] = Sum(cols, [&](int64_t i) { return Exp(x[row * cols + i] - largest[row]); });
  }
  q.expect = [=](int64_t i) { return Exp(x[i] - largest[i / cols]) / total[i / cols]; };
}

}  // namespace

KERNELGATE_OP(reduce_sum) { DeclareReduction(op, &Kernels::row_sum, Total); }
KERNELGATE_OP(reduce_max) { DeclareReduction(op, &Kernels::row_max, Largest); }

KERNELGATE_OP(softmax) {
  constexpr char kTimed[] = "rows=32 cols=64 range=4";
  op.Size("rows").Size("cols").Size("range");
  op.Test("rows=1,7 cols=1,3,8,17,67,1031 range=4,200,100000").Test(kTimed);
  Define(op, kTimed, DefineSoftmax);
}

}  // namespace kernelgate::cpu
