// The launchers of attention and of a language model's other steps refuse bad arguments by name,
// and bad indices on the device never reach outside a tensor.

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "gtest/gtest.h"
#include "kernelgate/kernels/attention/attention.h"
#include "kernelgate/kernels/llm/llm.h"
#include "kernelgate/kernels/refusals.h"

namespace kernelgate::kernels::llm {
namespace {

using attention::BackwardArgs;
using attention::ForwardArgs;
using attention::PagedArgs;

// These stand in for device memory, in the calls that launch nothing.
alignas(16) float memory[16];
int32_t indices[2];

LaunchStatus Call(const ForwardArgs& args) { return attention::Forward(args, {}); }
LaunchStatus Call(const BackwardArgs& args) { return attention::Backward(args, {}); }
LaunchStatus Call(const PagedArgs& args) { return attention::Paged(args, {}); }
LaunchStatus Call(const RmsNormArgs& args) { return RmsNorm(args, {}); }
LaunchStatus Call(const RopeArgs& args) { return Rope(args, {}); }
LaunchStatus Call(const SiluMulArgs& args) { return SiluMul(args, {}); }

TEST_F(Arguments, Attention) {
  const attention::Heads heads = {kF16, 4, 2, 8, 1};
  const ForwardArgs forward = {heads, 1, 1, 1, {memory}, {memory}, {memory}, {memory}};
  EXPECT_REFUSED(forward, a.heads.type = kI8, "f32, f16 or bf16");
  EXPECT_REFUSED(forward, a.heads.key_count = 3, "multiple of the key heads");
  EXPECT_REFUSED(forward, a.heads.size = 264, "up to 256");
  EXPECT_REFUSED(forward, a.heads.scale = 0, "scale");
  EXPECT_REFUSED(forward, a.keys = -1, "from 0 to 2^29");
  EXPECT_REFUSED(forward, a.window = 1, "causal");
  EXPECT_REFUSED(forward, a.query_offsets = indices, "both need");
  EXPECT_REFUSED(forward, a.v.token_stride = 4, "16 bytes");

  BackwardArgs backward = {forward, {memory}, {memory}, {memory}, {memory}, memory, 1 << 20};
  backward.forward.log_sums = memory;
  EXPECT_REFUSED(backward.forward, a.sequences = a.queries = 1 << 15, "2^32");
  EXPECT_REFUSED(backward, a.forward.heads.size = 136, "up to 128");
  EXPECT_REFUSED(backward, a.forward.keys = 1 << 27, "2^28");
  EXPECT_REFUSED(backward, a.forward.log_sums = nullptr, "log_sums");
  EXPECT_REFUSED(backward, a.dk.data = nullptr, "null");
  EXPECT_REFUSED(backward, a.workspace_bytes = 4, "workspace");

  const PagedArgs paged = {heads,  1,     memory,  memory,  1, 16,     memory,
                           memory, false, nullptr, indices, 1, indices};
  EXPECT_REFUSED(paged, a.page_size = 12, "power of two");
  EXPECT_REFUSED(paged, a.f8 = true, "16 divides");
  EXPECT_REFUSED(paged, a.lengths = nullptr, "null");
  EXPECT_REFUSED(paged, a.table_width = 1 << 20, "workspace");
}

TEST_F(Arguments, StepsOfALanguageModel) {
  const RmsNormArgs norm = {kF32, 1, 4, memory, memory, {memory}};
  EXPECT_REFUSED(norm, a.n = 8193, "32 KiB");
  EXPECT_REFUSED(norm, a.epsilon = -1, "epsilon");
  EXPECT_REFUSED(norm, a.residual = memory, "null");

  const RopeArgs rope = {kF32, {}, 1, 1, 4, memory, 4, memory, nullptr, 1, memory, memory};
  EXPECT_REFUSED(rope, a.head_size = 6, "multiple of 4");
  EXPECT_REFUSED(rope, a.x_stride = 5, "pair of elements");
  EXPECT_REFUSED(rope, a.table_rows = 0, "no rows");

  const SiluMulArgs gate = {kF32, 1, 4, memory, {memory}};
  EXPECT_REFUSED(gate, a.m = -1, "from 0 to 2^48");
  EXPECT_REFUSED(gate, a.y.data = nullptr, "null");
}

TEST_F(Arguments, APagePositionOrLengthOutsideItsTable) {
  constexpr uint16_t kOne = 0x3c00, kHalf = 0x3800;
  struct Buffers {
    uint16_t q[8] = {}, cache[8] = {}, y[8] = {};
    float x[4] = {}, rotated[4] = {};
    int32_t table[2] = {0, 1}, length = 1000;
  };
  // The emulator's memory is the host's.
  const runtime::Memory device = runtime::Allocate(sizeof(Buffers)).value();
  Buffers& b = *static_cast<Buffers*>(device.get()) = Buffers();
  std::ranges::fill(b.cache, kOne);
  // The table holds two tokens, and the second is on a page that does not exist.
  ASSERT_TRUE(Call(PagedArgs{{kF16, 1, 1, 8, 1},
                             1,
                             b.q,
                             b.y,
                             1,
                             1,
                             b.cache,
                             b.cache,
                             false,
                             nullptr,
                             b.table,
                             2,
                             &b.length})
                  .ok());
  EXPECT_EQ(std::ranges::count(b.y, kHalf), 8);
  ASSERT_TRUE(Call(RopeArgs{kF32, {}, 1, 1, 4, b.x, 4, b.rotated, &b.length, 1, b.x, b.x}).ok());
  EXPECT_TRUE(std::isnan(b.rotated[0]) && std::isnan(b.rotated[3]));
  EXPECT_TRUE(runtime::Synchronize({}).ok());
}

}  // namespace
}  // namespace kernelgate::kernels::llm
