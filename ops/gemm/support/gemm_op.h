// Declares the parameters, variants and tests that GEMM ops have in common.
#ifndef KERNELGATE_OPS_GEMM_SUPPORT_GEMM_OP_H_
#define KERNELGATE_OPS_GEMM_SUPPORT_GEMM_OP_H_

#include <string>
#include <vector>

#include "kernelgate/ops/gemm/support/shapes.h"
#include "kernelgate/testing/op.h"

namespace kernelgate::ops {

struct GemmFeatures {
  // The op has the sizes "batches" and "share_b".
  bool batches = false;
  // The epilogue reads inputs, so the op has the size "broadcast".
  bool operands = false;
  // The epilogue has an activation.
  bool activation = false;
  // The op takes only the layouts in which B is column-major.
  bool b_k_major = false;
};

// Adds cases of the default variant alone.
class DefaultCases {
 public:
  explicit DefaultCases(Op& op) : op_(op) {}

  DefaultCases& Test(const std::string& cases, Op::Where where = Op::Where::current());
  DefaultCases& GpuTest(const std::string& cases, Op::Where where = Op::Where::current());
  DefaultCases& Perf(const std::string& cases, Op::Where where = Op::Where::current());
  DefaultCases& Suite(const std::string& name, const std::string& cases, Cache cache = Cache::kCold,
                      Op::Where where = Op::Where::current());
  DefaultCases& Counted(const std::string& cases, Op::Where where = Op::Where::current());
  DefaultCases& Full(const std::string& cases, const Shapes& shapes,
                     Op::Where where = Op::Where::current());

 private:
  Op& op_;
};

// `types` are as ProductTypes names them. `more` gives values, in the tests, to the op's own
// parameters.
DefaultCases DeclareGemm(Op& op, const std::vector<std::string>& types,
                         GemmFeatures features = {.operands = true}, const std::string& more = "");

void DeclareTypesAndLayouts(Op& op, const std::vector<std::string>& types, bool b_k_major = false);

// Returns Composable Kernel's seven universal types, followed by `more`.
std::vector<std::string> UniversalTypes(const std::vector<std::string>& more = {});

}  // namespace kernelgate::ops

#endif  // KERNELGATE_OPS_GEMM_SUPPORT_GEMM_OP_H_
