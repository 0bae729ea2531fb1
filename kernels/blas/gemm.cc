// BLAS's gemm runs on the real, row-major kernels of kernels/gemm.
//
// A complex matrix of m by n is also a real one of 2m by n. So with each element of A written out
// as a 2 x 2 square, one real product of 2m by n by 2k does the same 8mnk operations.
#include "kernelgate/kernels/gemm/gemm.h"

#include <cstdint>
#include <vector>

#include "kernelgate/kernels/blas/blas.h"
#include "kernelgate/kernels/blas/check.h"
#include "kernelgate/kernels/blas/complex_pack.h"
#include "kernelgate/kernels/sizes.h"

namespace kernelgate::kernels::blas {
namespace {

struct Steps {
  std::vector<ComplexPack> packs;
  // The packed operands take this much of the start of the workspace.
  int64_t packed_bytes = 0;
  GemmProblem product;
};

bool Multiplies(const Gemm& call) { return call.k > 0 && !call.alpha.Is(0, call.precision); }

// Read by rows, a column-major matrix is its transpose, and D' = op(B)' op(A)'.
GemmProblem RowMajor(const Gemm& call) {
  const DType type = call.precision.type;
  GemmProblem problem = {
      .m = call.n,
      .n = call.m,
      .k = Multiplies(call) ? call.k : 0,
      .a = {type, call.b.data, call.b.leading_dimension, call.transpose_b == Transpose::kNo},
      .b = {type, call.a.data, call.a.leading_dimension, call.transpose_a != Transpose::kNo},
      .alpha = call.alpha.re,
      .c = {type, call.d.data, call.d.leading_dimension}};
  if (call.beta.re != 0) {
    problem.epilogue[0] = {
        GemmCombine::kAdd, {type, call.c.data, call.c.leading_dimension}, call.beta.re};
  }
  return problem;
}

// Gives the packed matrix a place in the workspace, with every column aligned.
InMatrix AddPack(ComplexPack pack, void* workspace, Steps& steps) {
  const int64_t pitch = CeilDiv(pack.rows * (pack.layout == RealLayout::kRow ? 1 : 2), 4) * 4;
  const int64_t bytes = pitch * 2 * pack.columns * SizeOf(pack.precision.type);
  pack.to = {workspace ? static_cast<char*>(workspace) + steps.packed_bytes : nullptr, pitch};
  steps.packed_bytes += CeilDiv(bytes, 256) * 256;
  steps.packs.push_back(pack);
  return {pack.to.data, pitch};
}

Steps StepsOf(const Gemm& call) {
  Steps steps;
  Gemm real = call;
  if (call.precision.is_complex) {
    real.precision.is_complex = false;
    real.m *= 2;
    real.k = Multiplies(call) ? 2 * call.k : 0;
    real.alpha = {1};
    real.b.leading_dimension *= 2;
    real.c.leading_dimension *= 2;
    real.d.leading_dimension *= 2;
    if (real.k > 0) {
      const bool plain = call.transpose_a == Transpose::kNo;
      real.a = AddPack({call.precision, call.a_rows(), call.a_columns(), call.a,
                        call.transpose_a == Transpose::kConjugate, call.alpha,
                        plain ? RealLayout::kSquare : RealLayout::kTransposedSquare},
                       call.workspace.data, steps);
    }
    if (real.k > 0 && call.transpose_b != Transpose::kNo) {
      real.b = AddPack({call.precision, call.n, call.k, call.b,
                        call.transpose_b == Transpose::kConjugate, Scalar{1}, RealLayout::kRow},
                       call.workspace.data, steps);
    }
    // The product's epilogue takes only a real factor.
    if (call.beta.im != 0) {
      steps.packs.push_back(
          {call.precision, call.m, call.n, call.c, false, call.beta, RealLayout::kColumn, real.d});
      real.c = {real.d.data, real.d.leading_dimension};
      real.beta = {1};
    }
  }
  steps.product = RowMajor(real);
  return steps;
}

}  // namespace

int64_t WorkspaceBytes(const Gemm& call) {
  if (call.m == 0 || call.n == 0) return 0;
  const Steps steps = StepsOf(call);
  int64_t bytes = 0;
  // If the product is refused, Run() says so.
  if (!QueryGemmWorkspace({&steps.product, 1}, {}, bytes).ok()) bytes = 0;
  return steps.packed_bytes + bytes;
}

LaunchStatus Run(const Gemm& call, Stream stream) {
  LaunchStatus status = Check(call);
  if (!status.ok() || call.m == 0 || call.n == 0) return status;
  const Steps steps = StepsOf(call);
  const int bytes = call.precision.bytes();
  status = CheckMemory({{call.a.data, bytes, Multiplies(call)},
                        {call.b.data, bytes, Multiplies(call)},
                        {call.c.data, bytes, !call.beta.Is(0, call.precision)},
                        {call.d.data, bytes}},
                       call.workspace, steps.packed_bytes);
  for (const ComplexPack& pack : steps.packs) {
    if (status.ok()) status = LaunchComplexPack(pack, stream);
  }
  if (!status.ok()) return status;
  return kernels::Gemm(steps.product,
                       {.workspace = static_cast<char*>(call.workspace.data) + steps.packed_bytes,
                        .workspace_bytes = call.workspace.bytes - steps.packed_bytes},
                       stream);
}

}  // namespace kernelgate::kernels::blas
