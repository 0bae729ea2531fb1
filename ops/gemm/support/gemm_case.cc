#include "kernelgate/ops/gemm/support/gemm_case.h"

#include <algorithm>

#include "kernelgate/kernels/peers/cublas.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/testing/tabulate.h"

namespace kernelgate::ops {
namespace {

// Vectors that share a matrix are the rows of one product, which reads the matrix once.
void StackVectors(kernels::GemmProblem& problem) {
  const bool plain = std::ranges::all_of(problem.epilogue, [](const kernels::GemmEpilogueOp& op) {
    return op.combine == kernels::GemmCombine::kNone;
  });
  if (problem.m != 1 || problem.batches < 2 || problem.b.batch_stride != 0 || !problem.a.k_major ||
      problem.b.scales.block_mn != 0 || !plain) {
    return;
  }
  problem.m = std::exchange(problem.batches, 1);
  problem.a.leading_dimension = problem.a.batch_stride;
  problem.c.row_stride = problem.c.batch_stride;
}

}  // namespace

ProductSizes SizesOf(const Params& p, GemmFeatures features) {
  ProductSizes sizes = {{}, p["m"], p["n"], p["k"], p["lda"], p["ldb"], p["ldc"], p["misalign"]};
  if (features.batches) {
    sizes.batches = p["batches"];
    sizes.batches_share_b = p["share_b"] != 0;
  }
  return sizes;
}

GemmCase::GemmCase(const Params& p, Problem& q, GemmFeatures features)
    : p_(p),
      q_(q),
      product_(p, q, SizesOf(p, features), features.operands || features.activation),
      c_(q.Out("c", product_.types().c, ResultLayout(true).shape(), ResultLayout(true).options())) {
  if (product_.types().a == kF64) q.ComputeType(kF64);
}

MatrixLayout GemmCase::ResultLayout(bool row_major) const {
  const ProductSizes& sizes = product_.sizes();
  return {sizes.batches, sizes.m, sizes.n, row_major, row_major ? sizes.ldc : 0, sizes.misalign};
}

Tensor GemmCase::Operand(const std::string& name, std::optional<DType> type, bool row_major) {
  const int64_t broadcast = p_["broadcast"];
  if (broadcast > 2) q_.Invalid("broadcast must be 0, 1 or 2");
  const MatrixLayout layout = ResultLayout(row_major);
  TensorOptions options = layout.options();
  if (broadcast == 1) options.strides.end()[-2] = 0;
  if (broadcast == 2) options.strides.back() = 0;
  if (type.value_or(c_.type()) == kI8) options.range = {-3, 3};
  return q_.In(name, type.value_or(c_.type()), layout.shape(), options);
}

Tensor GemmCase::Bias(const std::string& name) {
  Shape strides(c_.shape().size(), 0);
  strides.back() = 1;
  return q_.In(name, c_.type(), c_.shape(),
               {.strides = strides, .misalign = product_.sizes().misalign});
}

Tensor GemmCase::RowOutput(const std::string& name) {
  return q_.Out(name, kF32, Shape(c_.shape().begin(), c_.shape().end() - 1));
}

GemmCase::Describe GemmCase::With(const Epilogue& epilogue) const {
  return [product = product_, c = c_, epilogue](Pointers pointers) {
    kernels::GemmProblem problem = product.Describe(pointers);
    problem.c = AsResult(c, pointers);
    epilogue.Describe(pointers, problem);
    StackVectors(problem);
    return problem;
  };
}

void GemmCase::Complete(const Describe& describe, const Epilogue& epilogue, const Formula& formula,
                        const kernels::GemmOptions& options) {
  if (!epilogue.Fits()) q_.Invalid("the epilogue has too many ops");
  if (!q_.ok()) return;
  if (p_.variant() == "cublas") {
    const Tensor workspace = q_.Workspace(kernels::kCublasWorkspaceBytes);
    q_.Launch([=](Stream stream) {
      return CublasGemm(describe(Pointers::kReal), workspace.device(), stream);
    });
  } else {
    const kernels::GemmProblem problem = describe(Pointers::kNull);
    int64_t bytes = 0;
    if (!Accepted(QueryGemmWorkspace({&problem, 1}, WithVariant(p_, options), bytes), q_)) return;
    const LaunchOptions launch(q_, WithVariant(p_, options), bytes);
    q_.Launch([=, next = next_](Stream stream) {
      const LaunchStatus status = Gemm(describe(Pointers::kReal), launch.options(), stream);
      return status.ok() && next ? next(stream) : status;
    });
  }
  q_.Expect(c_,
            [product = product_, formula](const Index& at) { return formula(at, product(at)); });
  if (epilogue.IsExact() && !next_) q_.Exact();
  q_.Flops(product_.flops());
}

void GemmCase::Run(const Epilogue& epilogue, const Formula& formula,
                   const kernels::GemmOptions& options) {
  Complete(With(epilogue), epilogue, formula, options);
}

void GemmCase::RunPlain(const kernels::GemmOptions& options) {
  Run(
      Epilogue(),
      [accumulator = product_.accumulator()](const Index&, Bounded sum) {
        return accumulator.Stored(sum);
      },
      options);
}

void GemmCase::RunPreshuffled(const Epilogue& epilogue, const Formula& formula) {
  if (!q_.ok()) return;
  const int64_t n = product_.sizes().n, k = product_.sizes().k;
  const int64_t panel = n * kernels::kGemmPanelBytes;
  const Tensor panels = q_.Workspace(kernels::CeilDiv(k, kernels::kGemmPanelBytes) * panel);
  const Describe plain = With(epilogue);
  q_.Setup([=](Stream stream) {
    return PreshuffleGemmOperand(plain(Pointers::kReal).b, n, k, panels.device(), stream);
  });
  const auto shuffled = [=](Pointers pointers) {
    kernels::GemmProblem problem = plain(pointers);
    problem.b = {.type = problem.b.type,
                 .data = DataOf(panels, pointers),
                 .leading_dimension = panel,
                 .packing = kernels::GemmPacking::kPanels};
    return problem;
  };
  Complete(shuffled, epilogue, formula, {});
}

void GemmCase::ExpectRowSums(const Tensor& of_values, const Tensor& of_squares, double factor,
                             const Formula& formula) {
  if (!q_.ok()) return;
  for (const bool squares : {false, true}) {
    q_.Expect(squares ? of_squares : of_values, [=, product = product_](const Index& row) {
      const std::vector<Bounded> terms = Tabulate(product.sizes().n, [&](int64_t column) {
        const Index at = row.rank() == 2 ? Index(row[0], row[1], column) : Index(row[0], column);
        const Bounded value = formula(at, product(at));
        return squares ? value * value : value;
      });
      return Factor(factor) *
             RoundedSum(std::ssize(terms), [&](int64_t column) { return terms[column]; });
    });
  }
}

}  // namespace kernelgate::ops
