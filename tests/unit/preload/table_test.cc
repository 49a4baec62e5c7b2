// A table numbers its records from 1, reuses freed slots, and keeps every published record whole.
#include "preload/storage/table.h"

#include <set>
#include <thread>

#include "format/history.h"
#include "tests/unit/preload/ledger_file_fixture.h"

namespace cudaledger::preload {
namespace {

using TableTest = WithLedgerFile;
using Threads = Table<format::Thread>;

bool IsWhole(const format::Thread& record) {
  return record.checksum == format::ChecksumOf(&record, sizeof record);
}

TEST_F(TableTest, NumbersRecordsFromOneAcrossBlocks) {
  Start();
  auto& table = Make<Threads>(file_);
  for (uint32_t number = 1; number < 3 * Threads::kPerBlock; ++number)
    ASSERT_EQ(table.Add({0, number, 0}), number);
  EXPECT_EQ(table.end(), 3 * Threads::kPerBlock);
  for (uint32_t number = 1; number < table.end(); ++number)
    ASSERT_TRUE(table[number].thread == number && IsWhole(table[number])) << number;
}

TEST_F(TableTest, ARemovedSlotIsEmptyAndIsUsedAgain) {
  Start();
  auto& table = Make<Threads>(file_);
  const uint32_t first = table.Add({0, 10, 0});
  table.Add({0, 20, 0});
  table.Remove(first);
  EXPECT_EQ(table[first].checksum, 0U);
  EXPECT_EQ(table.Add({0, 30, 0}), first);
  EXPECT_EQ(table.end(), 3U);
}

TEST_F(TableTest, ARunDoesNotCrossABlock) {
  Start();
  auto& table = Make<Threads>(file_);
  EXPECT_EQ(table.TakeRun(Threads::kPerBlock - 3), 1U);
  EXPECT_EQ(table.TakeRun(3), Threads::kPerBlock);
}

TEST_F(TableTest, AFullTableGivesZeroUntilASlotIsFreed) {
  Start(kMiB);
  auto& table = Make<Threads>(file_);
  while (table.Add({}) != 0) {
  }
  EXPECT_TRUE(HasGap(format::TrackingGap::kSizeLimit));
  table.Remove(5);
  uint32_t numbers[4];
  ASSERT_EQ(table.Take(numbers), 1U);
  EXPECT_EQ(numbers[0], 5U);
}

TEST_F(TableTest, ThreadsNeverShareASlot) {
  constexpr uint32_t kEach = 5000;
  Start();
  auto& table = Make<Threads>(file_);
  std::set<uint32_t> kept[2];
  const auto churn = [&](std::set<uint32_t>& own) {
    for (uint32_t round = 0; round < kEach; ++round) {
      table.Remove(table.Add({}));
      own.insert(table.Add({}));
    }
  };
  std::thread other(churn, std::ref(kept[1]));
  churn(kept[0]);
  other.join();
  kept[0].merge(kept[1]);
  EXPECT_EQ(kept[0].size(), 2 * kEach);
}

TEST(DoubleBuffering, ReplacesTheOlderRecord) {
  format::Peak first{}, second{};
  for (const uint64_t bytes : {10, 20, 30}) PublishDoubleBuffered(first, second, {0, 0, 0, bytes, {}});
  EXPECT_EQ(first.bytes, 30U);
  EXPECT_EQ(second.bytes, 20U);
  EXPECT_GT(first.version, second.version);
}

}  // namespace
}  // namespace cudaledger::preload
