#include "kernelgate/kernels/gemm/scheduler.h"

#include <set>
#include <tuple>
#include <vector>

#include "gtest/gtest.h"

namespace kernelgate::kernels::gemm {
namespace {

constexpr int kDepth = 32;

// Every step of every tile is taken once, and a tile's parts fill just the slots that are added up.
void ExpectExactCover(const Schedule& schedule, int64_t k, uint32_t blocks) {
  const auto steps = static_cast<uint32_t>(CeilDiv(k, kDepth));
  std::vector<std::vector<int>> taken(schedule.tiles, std::vector<int>(steps));
  std::vector<std::set<int>> slots(schedule.tiles);
  std::set<int> all_slots;
  for (uint32_t block = 0; block < blocks; ++block) {
    PieceList pieces(block, blocks);
    for (Piece piece; pieces.Next(schedule, piece);) {
      ASSERT_LT(piece.tile, schedule.tiles);
      const bool whole = piece.slot == Piece::kWhole;
      for (uint32_t step = whole ? 0 : piece.step_begin;
           step < (whole ? steps : std::min(steps, piece.step_end)); ++step) {
        ++taken[piece.tile][step];
      }
      if (whole) continue;
      ASSERT_LT(piece.step_begin, steps) << "an empty piece";
      ASSERT_LT(piece.slot, schedule.slots());
      ASSERT_TRUE(all_slots.insert(piece.slot).second);
      slots[piece.tile].insert(piece.slot);
    }
  }
  for (uint32_t tile = 0; tile < schedule.tiles; ++tile) {
    ASSERT_EQ(taken[tile], std::vector<int>(steps, 1));
    std::set<int> added;
    if (tile < schedule.shared_tiles && schedule.FirstSlot(tile) != schedule.LastSlot(tile)) {
      for (uint32_t slot = schedule.FirstSlot(tile); slot <= schedule.LastSlot(tile); ++slot)
        added.insert(static_cast<int>(slot));
    }
    ASSERT_EQ(slots[tile], added);
  }
}

TEST(ScheduleTest, CoversEveryStepOnce) {
  for (const uint32_t tiles : {1, 2, 7, 12, 13, 40}) {
    for (const int64_t k : {0, 1, 32, 33, 100, 1000}) {
      for (const uint32_t blocks : {1, 4, 12, 132}) {
        SCOPED_TRACE(testing::Message()
                     << tiles << " tiles, k " << k << ", " << blocks << " blocks");
        const Schedule whole = {64, 64, kDepth, tiles};
        ExpectExactCover(whole, k, blocks);
        for (const int parts : {2, 3, 7, 1000}) {
          Schedule split = whole;
          for (const uint32_t count : {1u, tiles}) {
            ASSERT_TRUE(split.Split(count, k, parts));
            ExpectExactCover(split, k, blocks);
          }
        }
        for (const int waves : {0, 1}) {
          Schedule streamed = whole;
          ASSERT_TRUE(streamed.Stream(k, blocks, waves));
          EXPECT_LE(streamed.shares, blocks);
          ExpectExactCover(streamed, k, blocks);
        }
      }
    }
  }
}

TEST(ScheduleTest, ReallyPartitionsK) {
  Schedule split = {64, 64, kDepth, 5};
  ASSERT_TRUE(split.Split(5, 1024, 4));
  EXPECT_EQ(std::tie(split.shares, split.share_steps), std::tuple(20, 8));

  Schedule one_tile = {64, 64, kDepth, 27}, two_tiles = one_tile;
  ASSERT_TRUE(one_tile.Stream(1024, 12, 0) && two_tiles.Stream(1024, 12, 1));
  EXPECT_EQ(std::tie(one_tile.shared_tiles, one_tile.shares, one_tile.share_steps),
            std::tuple(3, 12, 8));
  EXPECT_EQ(std::tie(two_tiles.shared_tiles, two_tiles.shares, two_tiles.share_steps),
            std::tuple(15, 12, 40));
}

TEST(ScheduleTest, RefusesStepsThatOverflow) {
  Schedule schedule = {64, 64, kDepth, 1 << 20};
  EXPECT_FALSE(schedule.Split(schedule.tiles, 1 << 20, 2));
  EXPECT_EQ(schedule.shares, 0);
}

TEST(TileOrderTest, VisitsEveryTileOnce) {
  const Schedule schedule = {128, 256};
  for (const int m : {1, 128, 129, 2048, 2049, 5000}) {
    for (const int n : {1, 256, 1000}) {
      const int64_t tiles = 3 * CeilDiv(m, 128) * CeilDiv(n, 256);
      std::set<std::tuple<int, int, int>> places;
      for (uint32_t tile = 0; tile < tiles; ++tile) {
        const Place at = TileOrder(schedule, m, n).PlaceOf(schedule, tile);
        ASSERT_TRUE(at.batch < 3 && at.row < m && at.column < n && at.row % 128 == 0 &&
                    at.column % 256 == 0);
        places.emplace(at.batch, at.row, at.column);
      }
      EXPECT_EQ(std::ssize(places), tiles);
    }
  }
}

TEST(TileOrderTest, KeepsAWaveNearlySquare) {
  const Schedule schedule = {128, 256};
  const Place last = TileOrder(schedule, 8192, 8192).PlaceOf(schedule, 127);
  EXPECT_EQ(std::tie(last.row, last.column), std::tuple(2048 - 128, 2048 - 256));
}

}  // namespace
}  // namespace kernelgate::kernels::gemm
