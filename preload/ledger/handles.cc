// Adds, takes out and retires handles.
#include "preload/ledger/handles.h"

namespace cudaledger {
namespace {

// Keeps a sum of sizes within a counter's range. Only address ranges come near it.
uint64_t CountedBytes(const format::Handle& handle) { return std::min(handle.bytes, uint64_t{1} << 42); }

}  // namespace

uint32_t Handles::Add(SpareSlots& spare, Kind kind, const Key& key, const format::Handle& handle) {
  if (spare.count == 0 && handle.site != 0) spare.count = table_.Take({spare.slots, SpareSlots::kMost / 2});
  if (spare.count == 0 || handle.site == 0) {
    file_.status().unrecorded_creates.Add(1);
    if (handle.site != 0) sites_[handle.site].counters.unrecorded.Add(1);
    return 0;
  }
  const uint32_t slot = spare.slots[--spare.count];
  format::Site::Counters& totals = sites_[handle.site].counters;
  totals.made.Add(1);
  if (handle.bytes != 0) totals.live_bytes.Add(CountedBytes(handle));
  Publish(table_[slot], handle);
  if (Peak::Concerns(handle)) peak_.Add(handle);

  const auto inserted = index_.Insert(key, slot, [&](uint32_t older) {
    // A new context or allocation may be given the value of one that is being destroyed.
    const bool same_object =
        kind == Kind::kPrimaryContext || (table_[older].id == handle.id && handle.id != 0);
    return Info(kind).Is(kCounted) && same_object;
  });
  if (inserted.ok) return inserted.displaced;
  // Its release could never be matched, so a record would become a false leak.
  Retire(spare, slot);
  file_.status().unrecorded_creates.Add(1);
  totals.unrecorded.Add(1);
  file_.NoteGap(format::Gap::kOutOfMemory);
  return 0;
}

uint32_t Handles::Take(const Key& key, format::StackId release, format::Door door) {
  // A release cancels the reference that is most like it: from the same module, through the same door,
  // and under the same callers.
  const auto score = [&](uint32_t slot) {
    const format::Site& site = sites_[table_[slot].site];
    const bool same_module =
        release != 0 && site.stack != 0 && stacks_[site.stack].module == stacks_[release].module;
    return uint64_t{same_module} << 33 | uint64_t{site.door == door} << 32 |
           stacks_.Shared(site.stack, release);
  };
  return index_.Take(key, release, score, [&](uint32_t slot) { return table_[slot].site; });
}

void Handles::Retire(SpareSlots& spare, uint32_t slot, bool reclaimed) {
  format::Handle& handle = table_[slot];
  Unpublish(handle);
  format::Site::Counters& totals = sites_[handle.site].counters;
  totals.gone.Add(1);
  if (handle.bytes != 0) totals.live_bytes.Subtract(CountedBytes(handle));
  if (Peak::Concerns(handle)) peak_.Remove(handle);
  if (reclaimed) {
    totals.reclaimed.Add(1);
    totals.reclaimed_bytes.Add(CountedBytes(handle));
  }
  if (spare.count == SpareSlots::kMost) {
    spare.count /= 2;
    table_.GiveBack({spare.slots + spare.count, spare.count});
  }
  spare.slots[spare.count++] = slot;
}

void Handles::PutBack(const Key& key, uint32_t slot) {
  if (!index_.Insert(key, slot, [](uint32_t) { return true; }).ok) file_.NoteGap(format::Gap::kOutOfMemory);
}

void Handles::Reclaim(SpareSlots& spare, uint32_t context, format::StackId release) {
  const auto kind_of = [&](uint32_t slot) { return sites_.KindOf(table_[slot].site); };
  index_.TakeAll(
      release,
      [&](uint32_t slot) {
        return table_[slot].context == context && Info(kind_of(slot)).Is(kEndsWithContext);
      },
      [&](uint32_t slot) { return table_[slot].site; },
      // Further references to the context itself were released with it.
      [&](uint32_t slot) { Retire(spare, slot, kind_of(slot) != Kind::kContext); });
}

void Handles::GiveBack(SpareSlots& spare) {
  table_.GiveBack({spare.slots, spare.count});
  spare.count = 0;
}

std::optional<format::Handle> Handles::Find(const Key& key) {
  std::optional<format::Handle> found;
  index_.Show(key, [&](uint32_t slot) { found = table_[slot]; });
  return found;
}

std::optional<format::Handle> Handles::FindOverlapping(Kind kind, uint64_t start, uint64_t size) {
  std::optional<format::Handle> found;
  const uint32_t space = HandleKey(kind, 0).tag;
  index_.ShowAll([&](const Key& key, uint32_t slot) {
    if (key.tag != space) return;
    const format::Handle& handle = table_[slot];
    const bool overlaps = start - handle.value < handle.bytes || handle.value - start < size;
    if (overlaps && (!found || handle.value < found->value)) found = handle;
  });
  return found;
}

}  // namespace cudaledger
