#include "kernelgate/kernels/gemm/scheduler.h"

#include <cstdint>
#include <set>
#include <utility>

#include "gtest/gtest.h"

namespace kernelgate::kernels::gemm {
namespace {

TEST(TileScheduler, CoversEveryTileOnceWithAllOfK) {
  for (const int64_t m : {1, 64, 65, 1023, 1024, 1025, 2500}) {
    for (const int64_t n : {1, 128, 129, 3000}) {
      const TileScheduler scheduler(m, n, 77, 64, 128);
      std::set<std::pair<int64_t, int64_t>> left;
      for (int64_t row = 0; row < m; row += 64) {
        for (int64_t column = 0; column < n; column += 128) left.emplace(row, column);
      }
      for (uint32_t block = 0; block < scheduler.blocks(); ++block) {
        const Work work = scheduler.WorkOf(block);
        ASSERT_EQ(left.erase({work.row, work.column}), 1) << m << " x " << n << ", block " << block;
        ASSERT_EQ(work.k_begin, 0);
        ASSERT_EQ(work.k_end, 77);
      }
      EXPECT_TRUE(left.empty()) << m << " x " << n;
    }
  }
}

TEST(TileScheduler, BlocksThatRunTogetherShareOperands) {
  const TileScheduler scheduler(8192, 8192, 1, 128, 128);
  std::set<int64_t> rows;
  std::set<int64_t> columns;
  for (uint32_t block = 0; block < 256; ++block) {
    rows.insert(scheduler.WorkOf(block).row);
    columns.insert(scheduler.WorkOf(block).column);
  }
  EXPECT_LE(rows.size() + columns.size(), 40);
}

TEST(TileScheduler, ReachesRowsAndColumnsPast32Bits) {
  constexpr int64_t kHuge = int64_t{1} << 33;
  const TileScheduler tall(kHuge, 1, 1, 128, 128);
  EXPECT_EQ(tall.WorkOf(tall.blocks() - 1).row, kHuge - 128);
  const TileScheduler wide(1, kHuge, 1, 128, 128);
  EXPECT_EQ(wide.WorkOf(wide.blocks() - 1).column, kHuge - 128);
}

}  // namespace
}  // namespace kernelgate::kernels::gemm
