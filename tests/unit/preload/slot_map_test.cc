// Holds the handle index's hash map to a plain set, through growth and colliding hashes.
#include "preload/base/slot_map.h"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace cudaledger::preload {
namespace {

// Every hash is shared by three slots, and some lie at the very end, where probing wraps around.
uint32_t HashOf(uint32_t slot) { return slot % 50 == 0 ? UINT32_MAX - slot : slot / 3 * 0x9E3779B1; }

TEST(SlotMap, AgreesWithASet) {
  constexpr uint32_t kSlots = 8000;
  std::mt19937 random(1);
  SlotMap map;
  std::vector<bool> present(kSlots + 1);
  for (int step = 0; step < 60'000; ++step) {
    const uint32_t slot = 1 + random() % kSlots;
    const auto matches = [slot](uint32_t other) { return other == slot; };
    SlotMap::Entry* found = map.Find(HashOf(slot), matches);
    ASSERT_EQ(found != nullptr, present[slot]) << step;
    present[slot] = random() % 3 != 0;
    if (present[slot]) {
      SlotMap::Entry* entry = map.Insert(HashOf(slot), matches);
      ASSERT_EQ(entry->slot, found != nullptr ? slot : 0) << step;
      entry->slot = slot;
    } else if (found != nullptr) {
      map.Erase(found);
    }
  }

  map.EraseIf([](SlotMap::Entry entry) { return entry.slot % 4 == 0; });
  for (uint32_t slot = 0; slot <= kSlots; slot += 4) present[slot] = false;
  std::vector<bool> left(kSlots + 1);
  map.ForEach([&](SlotMap::Entry entry) { left[entry.slot] = true; });
  EXPECT_EQ(left, present);
}

}  // namespace
}  // namespace cudaledger::preload
