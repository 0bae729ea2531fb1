// The layers' launchers refuse bad arguments by name, and bad ids never reach outside a table.

#include <cmath>
#include <cstdint>

#include "gtest/gtest.h"
#include "kernelgate/kernels/layers/direct.h"
#include "kernelgate/kernels/layers/rowwise.h"
#include "kernelgate/kernels/layers/skinny_gemm.h"
#include "kernelgate/kernels/refusals.h"

namespace kernelgate::kernels::layers {
namespace {

// This stands in for device memory, in the calls that launch nothing.
alignas(16) float memory[16];

LaunchStatus Call(const DenseArgs& args) { return Dense(args, {}); }
LaunchStatus Call(const DirectConvArgs& args) { return DirectConv(args, {}); }
LaunchStatus Call(const SkinnyGemmArgs& args) { return SkinnyGemm(args, {}); }

TEST_F(Arguments, Layers) {
  const DenseArgs dense = {kF32, 2, 2, 4, memory, memory, memory};
  EXPECT_REFUSED(dense, a.type = kBF16, "f32 or f16");
  EXPECT_REFUSED(dense, a.k = 0, "below 1");
  EXPECT_REFUSED(dense, a.m = int64_t{1} << 62, "2^30");
  EXPECT_REFUSED(dense, a.w = nullptr, "null");

  const DirectConvArgs conv = {kF32, 1, 4, 4,      false,         2,      2,
                               3,    1, 0, memory, {32, 8, 2, 1}, memory, memory};
  EXPECT_REFUSED(conv, a.stride = 0, "stride");
  EXPECT_REFUSED(conv, a.depthwise = true, "channels");
  EXPECT_REFUSED(conv, a.height = 2, "below 1");

  const SkinnyGemmArgs few = {2, 2, 4096, memory, memory, nullptr, memory};
  EXPECT_REFUSED(few, a.k = 6, "multiple of 16 bytes");
  EXPECT_REFUSED(few, a.x = memory + 1, "misaligned");
  EXPECT_REFUSED(few, a.workspace = nullptr, "workspace");
}

TEST_F(Arguments, AnIdOutsideItsTable) {
  struct Buffers {
    float table[2][4] = {{1, 1, 1, 1}, {2, 2, 2, 2}};
    float y[3][4] = {};
    int32_t ids[3] = {-1, 1, 2};
  };
  // The emulator's memory is the host's.
  const runtime::Memory device = runtime::Allocate(sizeof(Buffers)).value();
  Buffers& b = *static_cast<Buffers*>(device.get()) = Buffers();
  const Rows rows = {kF32, 3, 4};
  const Lookup lookup = {b.ids, 1, 2};
  ASSERT_TRUE(Embed(rows, lookup, b.table, nullptr, 1, b.y, {}).ok());
  EXPECT_TRUE(std::isnan(b.y[0][0]) && b.y[1][3] == 2 && std::isnan(b.y[2][3]));
  ASSERT_TRUE(EmbedGradient(rows, lookup, b.y, 3, b.table, {}).ok());
  EXPECT_TRUE(b.table[0][0] == 0 && b.table[1][3] == 6 && std::isnan(b.y[0][0]));
  EXPECT_TRUE(runtime::Synchronize({}).ok());
}

}  // namespace
}  // namespace kernelgate::kernels::layers
