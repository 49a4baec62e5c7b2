// The index finds a slot by its key, keeps each reference to a counted handle, and remembers releases.
#include "preload/ledger/handle_index.h"

#include <gmock/gmock.h>

#include <map>
#include <random>

#include "tests/unit/preload/ledger_file_fixture.h"

namespace cudaledger::preload {
namespace {

constexpr format::StackId kRelease{77};

class HandleIndexTest : public WithLedgerFile {
 protected:
  HandleIndexTest() {
    Start();
    site_ = sites_.Intern({{}, Kind::kEvent, "cuEventCreate", 3, {}});
  }

  uint32_t NewRecord(uint64_t value) { return records_.Add({0, site_, value, 0, 0, 0, 0, {}, {}}); }
  uint32_t Add(const Key& key, bool counted = false) {
    const uint32_t slot = NewRecord(key.word);
    displaced_ = index_.Insert(HandleIndex::Locate(key), slot, [=](uint32_t) { return counted; }).displaced;
    return slot;
  }
  // Among several references, takes `wanted`.
  uint32_t Take(const Key& key, uint32_t wanted = 0) {
    return index_.Take(HandleIndex::Locate(key), kRelease, [=](uint32_t slot) { return slot == wanted; });
  }

  Table<format::Handle>& records_ = Make<Table<format::Handle>>(file_);
  Sites& sites_ = Make<Sites>(file_, Make<Strings>(file_));
  HandleIndex& index_ = Make<HandleIndex>(records_, sites_);
  format::SiteId site_;
  uint32_t displaced_ = 0;
};

TEST_F(HandleIndexTest, AgreesWithAMap) {
  std::mt19937 random(1);
  std::map<std::tuple<Kind, uint64_t, uint32_t>, uint32_t> slots;
  for (int step = 0; step < 50'000; ++step) {
    const std::tuple name(random() % 2 == 0 ? Kind::kEvent : Kind::kStream, random() % 5000 * 512,
                          random() % 2);
    const Key key = std::apply(HandleKey, name);
    uint32_t& slot = slots[name];
    if (random() % 3 == 0) {
      ASSERT_EQ(Take(key), std::exchange(slot, 0)) << step;
    } else {
      const uint32_t older = std::exchange(slot, Add(key));
      ASSERT_EQ(displaced_, older) << step;
    }
  }
}

TEST_F(HandleIndexTest, AnyKindOfPointerFindsAnother) {
  const uint32_t slot = Add(HandleKey(Kind::kAsyncMemory, 0x1000));
  EXPECT_EQ(Take(HandleKey(Kind::kEvent, 0x1000)), 0U);
  EXPECT_EQ(Take(HandleKey(Kind::kDeviceMemory, 0x1000)), slot);
}

TEST_F(HandleIndexTest, APrimaryContextIsFoundByItsDevice) {
  const uint32_t slot = NewRecord(0xC000);
  const Key key = HandleKey(Kind::kPrimaryContext, 3);
  ASSERT_TRUE(index_.Insert(HandleIndex::Locate(key), slot, [](uint32_t) { return true; }).ok);
  EXPECT_EQ(Take(key), slot);
}

TEST_F(HandleIndexTest, ReferencesLeaveInAnyOrder) {
  const Key key = HandleKey(Kind::kVmmHandle, 0xA);
  size_t order[] = {0, 1, 2, 3};
  do {
    const uint32_t slots[] = {Add(key, true), Add(key, true), Add(key, true), Add(key, true)};
    for (const size_t each : order) ASSERT_EQ(Take(key, slots[each]), slots[each]);
    ASSERT_EQ(Take(key), 0U);
  } while (std::ranges::next_permutation(order).found);
}

TEST_F(HandleIndexTest, TheFastPathLeavesUnusualCasesAlone) {
  const Key key = HandleKey(Kind::kVmmHandle, 0xA);
  const HandleIndex::Position position = HandleIndex::Locate(key);
  const uint32_t first = Add(key);
  bool filled = false;
  EXPECT_FALSE(index_.InsertNew(position, NewRecord(key.word), [&] { filled = true; }));
  EXPECT_TRUE(filled);
  const uint32_t second = Add(key, true);
  EXPECT_EQ(index_.TakeSole(position, kRelease), 0U);
  EXPECT_EQ(Take(key), second);
  EXPECT_EQ(index_.TakeSole(position, kRelease), first);
}

TEST_F(HandleIndexTest, RemembersAReleaseOnlyOnceTheLastReferenceIsGone) {
  const Key key = HandleKey(Kind::kVmmHandle, 0xA);
  Add(key, true);
  Add(key, true);
  Take(key);
  EXPECT_FALSE(index_.FindRecentRelease(HandleIndex::Locate(key)));
  Take(key);
  const PastRelease past = index_.FindRecentRelease(HandleIndex::Locate(key)).value_or(PastRelease{});
  EXPECT_EQ(past.site, site_);
  EXPECT_EQ(past.release, kRelease);
}

TEST_F(HandleIndexTest, TakeAllTakesEveryReferenceOfWhatMatches) {
  const Key counted = HandleKey(Kind::kVmmHandle, 1), other = HandleKey(Kind::kEvent, 2);
  const uint32_t first = Add(counted, true), second = Add(counted, true), spared = Add(other);
  std::vector<uint32_t> taken;
  index_.TakeAll(
      kRelease, [&](uint32_t slot) { return records_[slot].value == 1; },
      [&](uint32_t slot) { taken.push_back(slot); });
  EXPECT_THAT(taken, testing::UnorderedElementsAre(first, second));
  EXPECT_EQ(Take(counted), 0U);
  EXPECT_EQ(Take(other), spared);
}

}  // namespace
}  // namespace cudaledger::preload
