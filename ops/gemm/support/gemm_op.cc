#include "kernelgate/ops/gemm/support/gemm_op.h"

#include "kernelgate/ops/gemm/support/tiles.h"
#include "kernelgate/ops/gemm/support/types.h"

namespace kernelgate::ops {
namespace {

constexpr char kDefault[] = " variant=auto";

// Lists the types without int4, which are those that take every layout.
std::string WholeByteTypes(const std::vector<std::string>& types) {
  std::string list;
  for (const std::string& type : types) {
    if (!ProductTypes::Named(type).int4) list += (list.empty() ? "" : ",") + type;
  }
  return list;
}

}  // namespace

DefaultCases& DefaultCases::Test(const std::string& cases, Op::Where where) {
  op_.Test(cases + kDefault, where);
  return *this;
}

DefaultCases& DefaultCases::GpuTest(const std::string& cases, Op::Where where) {
  op_.GpuTest(cases + kDefault, where);
  return *this;
}

DefaultCases& DefaultCases::Perf(const std::string& cases, Op::Where where) {
  op_.Perf(cases + kDefault, Cache::kCold, where);
  return *this;
}

DefaultCases& DefaultCases::Suite(const std::string& name, const std::string& cases, Cache cache,
                                  Op::Where where) {
  op_.Suite(name, cases + kDefault, cache, where);
  return *this;
}

DefaultCases& DefaultCases::Counted(const std::string& cases, Op::Where where) {
  op_.Counted(cases + kDefault, where);
  return *this;
}

DefaultCases& DefaultCases::Full(const std::string& cases, const Shapes& shapes, Op::Where where) {
  for (const std::string& shape : shapes)
    op_.Full(cases + " " + shape + kDefault, Cache::kCold, where);
  return *this;
}

void DeclareTypesAndLayouts(Op& op, const std::vector<std::string>& types, bool b_k_major) {
  using Names = std::vector<std::string>;
  op.Choice("dtype", types, "one type, or those of A, B and C");
  op.Choice("layout", b_k_major ? Names{"rc", "cc"} : Names{"rr", "rc", "cr", "cc"},
            "whether A and B are row- or column-major");
  DeclareTiles(op);
}

DefaultCases DeclareGemm(Op& op, const std::vector<std::string>& types, GemmFeatures features,
                         const std::string& more) {
  DeclareTypesAndLayouts(op, types, features.b_k_major);
  if (features.batches) op.Size("batches", "products of the same sizes");
  op.Size("m", "rows of A and C")
      .Size("n", "columns of B and C")
      .Size("k", "length of each sum")
      .Size("lda", "leading dimension of A; 0 is packed", 0)
      .Size("ldb", "leading dimension of B; 0 is packed", 0)
      .Size("ldc", "leading dimension of C and of row-major operands; 0 is packed", 0)
      .Size("misalign", "elements by which each matrix starts off an aligned address", 0);
  if (features.batches) op.Size("share_b", "1 gives all batches one B", 0);
  if (features.operands)
    op.Size("broadcast", "1 gives the epilogue's operands one row, and 2 one column", 0);

  const std::string rest = (features.batches ? " batches=2 " : " ") + more;
  const std::string first = " dtype=" + types.front();
  const std::string mn_major =
      features.b_k_major ? " layout=cc" : " layout=rr dtype=" + WholeByteTypes(types);
  DefaultCases cases(op);
  cases.Test("m=1 n=1 k=1 layout=rc" + rest).Test("m=17 n=33 k=65" + mn_major + rest);
  // These have aligned rows with partial tiles, then odd rows, and then a misaligned start.
  cases.Test("m=72 n=136 k=160 layout=rc" + rest);
  cases.Test("m=37 n=71 k=79 lda=83 ldb=89 ldc=97 layout=cc" + first + rest);
  cases.Test("m=32 n=32 k=32 misalign=1 layout=rc" + first + rest);
  // The first runs every tile size, with more tiles than blocks for the smaller ones. The last has
  // operands that must be packed first.
  op.GpuTest("m=1100 n=1096 k=400 layout=rc" + first + rest);
  cases.GpuTest("m=1100 n=1096 k=416 layout=rc" + rest)
      .GpuTest("m=521 n=1031 k=523" + mn_major + rest);
  if (features.operands) {
    cases.Test("m=19 n=24 k=16 layout=rc broadcast=1,2" + first + rest);
    cases.GpuTest("m=300 n=520 k=64 layout=rc broadcast=1,2" + first + rest);
  }
  if (features.batches) {
    cases.Test("m=9 n=24 k=16 layout=rc batches=0,3 share_b=1 " + more + first);
    cases.GpuTest("m=300 n=520 k=640 layout=rc batches=5 share_b=1 " + more + first);
  }
  return cases;
}

std::vector<std::string> UniversalTypes(const std::vector<std::string>& more) {
  std::vector<std::string> types = {"f16",        "f32",        "bf16",     "i8",
                                    "f8_f16_f16", "f16_f8_f16", "f16_as_f8"};
  types.insert(types.end(), more.begin(), more.end());
  return types;
}

}  // namespace kernelgate::ops
