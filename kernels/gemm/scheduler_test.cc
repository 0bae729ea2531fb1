#include "kernelgate/kernels/gemm/scheduler.h"

#include <set>
#include <tuple>
#include <vector>

#include "gtest/gtest.h"

namespace kernelgate::kernels::gemm {
namespace {

constexpr int kTileK = 32;

// Expects that every k-tile of every tile is computed once, and that a tile's partial sums fill
// exactly the slots that the reduction adds.
void ExpectExactCover(const Schedule& schedule, int64_t k, uint32_t blocks) {
  const auto k_tiles = static_cast<uint32_t>(CeilDiv(k, kTileK));
  std::vector<std::vector<int>> taken(schedule.tiles, std::vector<int>(k_tiles));
  std::vector<std::set<int>> slots(schedule.tiles);
  std::set<int> all_slots;
  for (uint32_t block = 0; block < blocks; ++block) {
    TileScheduler scheduler(block, blocks);
    for (Segment segment; scheduler.Next(schedule, segment);) {
      ASSERT_LT(segment.tile, schedule.tiles);
      const bool whole = segment.slot == Segment::kFullTile;
      for (uint32_t k_tile = whole ? 0 : segment.k_tile_begin;
           k_tile < (whole ? k_tiles : std::min(k_tiles, segment.k_tile_end)); ++k_tile) {
        ++taken[segment.tile][k_tile];
      }
      if (whole) continue;
      ASSERT_LT(segment.k_tile_begin, k_tiles) << "an empty segment";
      ASSERT_LT(segment.slot, schedule.slots());
      ASSERT_TRUE(all_slots.insert(segment.slot).second);
      slots[segment.tile].insert(segment.slot);
    }
  }
  for (uint32_t tile = 0; tile < schedule.tiles; ++tile) {
    ASSERT_EQ(taken[tile], std::vector<int>(k_tiles, 1));
    std::set<int> added;
    if (tile < schedule.split_tiles && schedule.FirstSlot(tile) != schedule.LastSlot(tile)) {
      for (uint32_t slot = schedule.FirstSlot(tile); slot <= schedule.LastSlot(tile); ++slot)
        added.insert(static_cast<int>(slot));
    }
    ASSERT_EQ(slots[tile], added);
  }
}

TEST(ScheduleTest, CoversEveryKTileOnce) {
  for (const uint32_t tiles : {1, 2, 7, 12, 13, 40}) {
    for (const int64_t k : {0, 1, 32, 33, 100, 1000}) {
      for (const uint32_t blocks : {1, 4, 12, 132}) {
        SCOPED_TRACE(testing::Message()
                     << tiles << " tiles, k " << k << ", " << blocks << " blocks");
        const Schedule whole = {64, 64, kTileK, tiles};
        ExpectExactCover(whole, k, blocks);
        for (const int parts : {2, 3, 7, 1000}) {
          Schedule split = whole;
          for (const uint32_t count : {1u, tiles}) {
            ASSERT_TRUE(split.SplitK(count, k, parts));
            ExpectExactCover(split, k, blocks);
          }
        }
        for (const int waves : {0, 1}) {
          Schedule stream_k = whole;
          ASSERT_TRUE(stream_k.StreamK(k, blocks, waves));
          EXPECT_LE(stream_k.split_units, blocks);
          ExpectExactCover(stream_k, k, blocks);
        }
      }
    }
  }
}

TEST(ScheduleTest, ReallyPartitionsK) {
  Schedule split = {64, 64, kTileK, 5};
  ASSERT_TRUE(split.SplitK(5, 1024, 4));
  EXPECT_EQ(std::tie(split.split_units, split.k_tiles_per_unit), std::tuple(20, 8));

  Schedule one_tile = {64, 64, kTileK, 27}, two_tiles = one_tile;
  ASSERT_TRUE(one_tile.StreamK(1024, 12, 0) && two_tiles.StreamK(1024, 12, 1));
  EXPECT_EQ(std::tie(one_tile.split_tiles, one_tile.split_units, one_tile.k_tiles_per_unit),
            std::tuple(3, 12, 8));
  EXPECT_EQ(std::tie(two_tiles.split_tiles, two_tiles.split_units, two_tiles.k_tiles_per_unit),
            std::tuple(15, 12, 40));
}

TEST(ScheduleTest, RefusesKTilesThatOverflow) {
  Schedule schedule = {64, 64, kTileK, 1 << 20};
  EXPECT_FALSE(schedule.SplitK(schedule.tiles, 1 << 20, 2));
  EXPECT_EQ(schedule.split_units, 0);
}

TEST(TileRasterTest, VisitsEveryTileOnce) {
  const Schedule schedule = {128, 256};
  for (const int m : {1, 128, 129, 2048, 2049, 5000}) {
    for (const int n : {1, 256, 1000}) {
      const int64_t tiles = 3 * CeilDiv(m, 128) * CeilDiv(n, 256);
      std::set<std::tuple<int, int, int>> coords;
      for (uint32_t tile = 0; tile < tiles; ++tile) {
        const Coord at = TileRaster(schedule, m, n).CoordOf(schedule, tile);
        ASSERT_TRUE(at.batch < 3 && at.row < m && at.column < n && at.row % 128 == 0 &&
                    at.column % 256 == 0);
        coords.emplace(at.batch, at.row, at.column);
      }
      EXPECT_EQ(std::ssize(coords), tiles);
    }
  }
}

TEST(TileRasterTest, KeepsAWaveNearlySquare) {
  const Schedule schedule = {128, 256};
  const Coord last = TileRaster(schedule, 8192, 8192).CoordOf(schedule, 127);
  EXPECT_EQ(std::tie(last.row, last.column), std::tuple(2048 - 128, 2048 - 256));
}

}  // namespace
}  // namespace kernelgate::kernels::gemm
