// The launcher of the mixture of experts refuses bad arguments by name.

#include <cstdint>

#include "gtest/gtest.h"
#include "kernelgate/kernels/moe/moe.h"
#include "kernelgate/kernels/refusals.h"

namespace kernelgate::kernels::moe {
namespace {

LaunchStatus Call(const MoeArgs& args) { return FusedMoe(args, {}); }

TEST_F(Arguments, MixtureOfExperts) {
  // This stands in for device memory, as no call launches anything.
  alignas(256) static float memory[2];
  MoeArgs good = {kBF16, 3, 4, 2, 8, 8, memory, memory, memory, memory, memory, memory};
  ASSERT_TRUE(QueryWorkspace(good, good.workspace_bytes).ok());
  EXPECT_REFUSED(good, a.type = kF32, "f16 or bf16");
  EXPECT_REFUSED(good, a.tokens = -1, "at least 0");
  EXPECT_REFUSED(good, a.tokens = INT64_MAX, "2^24 choices");
  EXPECT_REFUSED(good, a.top_k = 0, "top_k");
  EXPECT_REFUSED(good, a.top_k = 5, "top_k");
  EXPECT_REFUSED(good, a.experts = 1025, "1024 experts");
  EXPECT_REFUSED(good, a.hidden = 12, "multiples of 8");
  EXPECT_REFUSED(good, a.intermediate = 1 << 18, "up to 2^17");
  EXPECT_REFUSED(good, a.tile_m = 32, "64 or 128");
  EXPECT_REFUSED(good, a.logits = nullptr, "null");
  EXPECT_REFUSED(good, a.down = memory + 1, "misaligned");
  EXPECT_REFUSED(good, --a.workspace_bytes, "too small");
}

}  // namespace
}  // namespace kernelgate::kernels::moe
