// The routines refuse bad arguments by name, and need no memory that they do not touch.

#include <cstdint>

#include "gtest/gtest.h"
#include "kernelgate/kernels/blas/blas.h"
#include "kernelgate/kernels/refusals.h"

namespace kernelgate::kernels::blas {
namespace {

constexpr int64_t kHuge = int64_t{1} << 62;
constexpr Precision kComplex = {kF32, true};

// This stands in for device memory, because no call here launches anything.
alignas(256) char memory[256];
constexpr InVector kIn = {memory};
constexpr OutVector kOut = {memory};

template <class Request>
LaunchStatus Call(const Request& call) {
  return blas::Run(call, {});
}

TEST_F(Arguments, Axpy) {
  const Axpy good = {kComplex, 4, {2}, kIn, kOut, {2, false, 4, 4}};
  EXPECT_REFUSED(good, a.precision.type = kF16, "precision");
  EXPECT_REFUSED(good, a.n = -1, "negative");
  EXPECT_REFUSED(good, a.x.increment = INT64_MIN, "2^48");
  EXPECT_REFUSED(good, a.y.increment = kHuge, "2^48");
  EXPECT_REFUSED(good, a.y.increment = 0, "overlap");
  EXPECT_REFUSED(good, a.batches.count = -1, "negative");
  EXPECT_REFUSED(good, a.batches.y_stride = 3, "overlap");
  EXPECT_REFUSED(good, a.batches.count = int64_t{1} << 40, "grid");
  EXPECT_REFUSED(good, a.x.data = nullptr, "null");
  EXPECT_REFUSED(good, a.y.data = memory + 4, "aligned");
}

TEST_F(Arguments, CopyScalAndSwap) {
  const Copy copy = {kComplex, 4, kIn, kOut};
  EXPECT_REFUSED(copy, a.precision = {kBF16}, "precision");
  EXPECT_REFUSED(copy, a.y.increment = 0, "overlap");
  const Scal scal = {kComplex, 4, {1, 1}, kOut};
  EXPECT_REFUSED(scal, a.x.data = nullptr, "null");
  const Swap swap = {kComplex, 4, kOut, kOut};
  EXPECT_REFUSED(swap, a.x.increment = 0, "overlap");
}

TEST_F(Arguments, Reductions) {
  const Dot dot = {kComplex, false, 4, kIn, kIn, memory, {memory, kHuge}};
  EXPECT_REFUSED(dot, a.result = nullptr, "null");
  EXPECT_REFUSED(dot, a.workspace.bytes = WorkspaceBytes(a) - 1, "workspace");
  EXPECT_REFUSED(dot, a.workspace.data = memory + 16, "workspace");
  const Nrm2 nrm2 = {kComplex, 4, kIn, memory, {memory, kHuge}};
  EXPECT_REFUSED(nrm2, a.n = kHuge, "2^48");
  const Iamax iamax = {kComplex, 4, kIn, memory, {memory, kHuge}};
  EXPECT_REFUSED(iamax, a.n = int64_t{1} << 31, "2^31");
}

TEST_F(Arguments, Level2) {
  const Gemv gemv = {kComplex, Transpose::kNo, 4, 3, {1}, {}, {memory, 4}, kIn, kOut};
  EXPECT_REFUSED(gemv, a.a.leading_dimension = 3, "leading dimension");
  EXPECT_REFUSED(gemv, a.a.leading_dimension = kHuge, "2^48");
  EXPECT_REFUSED(gemv, a.x.increment = 0, "increment");
  EXPECT_REFUSED(gemv, a.n = 100'000, "workspace");
  EXPECT_REFUSED(gemv, a.a.data = nullptr, "null");
  const Ger ger = {kComplex, false, 4, 3, {1}, kIn, kIn, {memory, 4}};
  EXPECT_REFUSED(ger, a.m = -1, "negative");
  EXPECT_REFUSED(ger, a.y.increment = 0, "increment");
  const Symv symv = {kComplex, false, 4, {1}, {}, {memory, 4}, kIn, kOut, {memory, kHuge}};
  EXPECT_REFUSED(symv, a.n = 5, "leading dimension");
  EXPECT_REFUSED(symv, a.workspace = {}, "workspace");
}

TEST_F(Arguments, Gemm) {
  const Gemm good = {.precision = kComplex,
                     .m = 4,
                     .n = 3,
                     .k = 5,
                     .alpha = {1},
                     .a = {memory, 4},
                     .b = {memory, 5},
                     .c = {nullptr, 4},
                     .d = {memory, 4},
                     .workspace = {memory, kHuge}};
  EXPECT_REFUSED(good, a.transpose_a = Transpose::kYes, "leading dimension");
  EXPECT_REFUSED(good, a.d.leading_dimension = 3, "leading dimension");
  EXPECT_REFUSED(good, a.n = int64_t{1} << 29, "2^29");
  EXPECT_REFUSED(good, a.beta.im = 1, "null");
  EXPECT_REFUSED(good, a.workspace = {}, "workspace");
}

TEST_F(Arguments, CallsWithNothingToDoNeedNoMemory) {
  EXPECT_TRUE(Call(Axpy{.n = 4, .alpha = {0, 1}}).ok());
  EXPECT_TRUE(Call(Copy{.n = 0}).ok());
  EXPECT_TRUE(Call(Scal{.n = 4, .alpha = {1}}).ok());
  EXPECT_TRUE(Call(Scal{.n = 4, .alpha = {2}, .x = {nullptr, -1}}).ok());
  EXPECT_TRUE(Call(Gemv{.m = 4, .n = 0, .alpha = {1}, .a = {nullptr, 4}}).ok());
  EXPECT_TRUE(Call(Gemv{.m = 4, .n = 3, .beta = {1}, .a = {nullptr, 4}}).ok());
  EXPECT_TRUE(Call(Ger{.m = 4, .n = 3, .a = {nullptr, 4}}).ok());
  EXPECT_TRUE(Call(Symv{.n = 4, .beta = {1}, .a = {nullptr, 4}}).ok());
}

}  // namespace
}  // namespace kernelgate::kernels::blas
