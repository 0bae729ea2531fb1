// Compiled with instrument = False.

#include "kernelgate/runtime/emu/tests/fixture.h"

namespace kernelgate::emu {
namespace {

using TrustedTest = EmulatorTest;

__global__ void Store(int* out) { *out = 7; }

TEST_F(TrustedTest, RunsUncountedAndStillSurvivesACrash) {
  int* out = New<int>(1);
  const uint64_t before = ReadCounts().global_bytes_written;
  Store<<<1, 1>>>(out);
  EXPECT_EQ(*out, 7);
  EXPECT_EQ(ReadCounts().global_bytes_written, before);
  Store<<<1, 1>>>(nullptr);
  EXPECT_TRUE(FailedWith({"kernel Store", "illegal"}));
}

}  // namespace
}  // namespace kernelgate::emu
