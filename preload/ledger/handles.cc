// Adds, takes out and retires handles.
#include "preload/ledger/handles.h"

namespace cudaledger::preload {
namespace {

// Keeps a sum of sizes within a counter's range. Only address ranges come near it.
uint64_t CountedBytes(const format::Handle& handle) { return std::min(handle.bytes, uint64_t{1} << 42); }

// As Publish, but by whole words, which the processor can hash without reading them back from memory.
[[gnu::always_inline]] inline void Fill(format::Handle& slot, const format::Handle& handle, bool per_thread) {
  const auto pair = [](uint64_t low, uint64_t high) { return high << 32 | low; };
  const uint64_t words[] = {pair(0, handle.site),
                            handle.value,
                            handle.bytes,
                            handle.time_and_flag | (per_thread ? format::Handle::kInThreadCounters : 0),
                            pair(handle.thread, handle.context_or_weight),
                            pair(handle.owner, handle.object)};
  static_assert(sizeof words == sizeof slot);
  slot.site = handle.site;
#pragma GCC unroll 6
  for (size_t i = 1; i < std::size(words); ++i)
    std::memcpy(reinterpret_cast<char*>(&slot) + 8 * i, &words[i], 8);
  __atomic_store_n(&slot.checksum, format::ChecksumOf(words, sizeof words), __ATOMIC_RELEASE);
}

}  // namespace

// If it was for want of a lock, that has been noted as a gap.
void Handles::NoteIndexFailure() {
  if (file_.gaps() == 0) file_.NoteGap(format::TrackingGap::kOutOfMemory);
}

void Handles::CountUnrecorded(format::SiteId site) {
  file_.status().unrecorded_creates.Add(1);
  if (site != 0) sites_[site].counters.unrecorded.Add(1);
}

[[gnu::noinline]] bool Handles::RefillSpareSlots(ThreadCache& own, format::SiteId site) {
  if (site != 0) own.spare_count = table_.Take({own.spare, ThreadCache::kMaxSpare / 2});
  if (site != 0 && own.spare_count != 0) return true;
  CountUnrecorded(site);
  return false;
}

uint32_t Handles::Add(ThreadCache& own, const format::Handle& handle, Position position, Kind kind) {
  if ((own.spare_count == 0 || handle.site == 0) && !RefillSpareSlots(own, handle.site)) [[unlikely]]
    return 0;
  const bool per_thread = sites_.CountCreated(own.counters, handle.site, CountedBytes(handle));
  if (PeakTracker::Follows(handle)) [[unlikely]]
    peak_.Add(handle);
  const uint32_t slot = own.spare[--own.spare_count];
  if (index_.InsertNew(position, slot, [&] { Fill(table_[slot], handle, per_thread); })) [[likely]]
    return 0;
  return InsertSlowly(own, slot, position, kind);
}

uint32_t Handles::AddUnindexed(ThreadCache& own, const format::Handle& handle) {
  if (own.spare_count == 0) own.spare_count = table_.Take({own.spare, ThreadCache::kMaxSpare / 2});
  if (own.spare_count == 0) return 0;
  const uint32_t slot = own.spare[--own.spare_count];
  Fill(table_[slot], handle, sites_.CountCreated(own.counters, handle.site, CountedBytes(handle)));
  return slot;
}

[[gnu::noinline]] uint32_t Handles::InsertSlowly(ThreadCache& own, uint32_t slot, Position position,
                                                 Kind kind) {
  const format::Handle& handle = table_[slot];
  const auto inserted = index_.Insert(position, slot, [&](uint32_t older) {
    // A new context or allocation may be given the value of one that is being destroyed.
    const bool same_object = kind == Kind::kPrimaryContext ||
                             (table_[older].shared_id() == handle.shared_id() && handle.shared_id() != 0);
    // cuBLASLt gives every caller the same handle.
    return (Info(kind).Is(kCounted) && same_object) || kind == Kind::kCublasLtHandle;
  });
  if (inserted.ok) return inserted.displaced;
  // Its release could never be matched, so a record would become a false leak.
  CountUnrecorded(handle.site);
  Retire(own, slot);
  NoteIndexFailure();
  return 0;
}

uint32_t Handles::Take(Position position, format::StackId release, format::LookupMethod lookup) {
  // A release cancels the reference that is most like it: from the same module, through the same lookup
  // method, and under the same callers.
  return index_.Take(position, release, [&](uint32_t slot) {
    const format::Site& site = sites_[table_[slot].site];
    const bool same_module =
        release != 0 && site.stack != 0 && stacks_[site.stack].module == stacks_[release].module;
    return uint64_t{same_module} << 33 | uint64_t{site.lookup == lookup} << 32 |
           stacks_.Shared(site.stack, release);
  });
}

uint32_t Handles::TakeSole(Position position, format::StackId release) {
  return index_.TakeSole(position, release);
}

void Handles::Retire(ThreadCache& own, uint32_t slot) {
  format::Handle& handle = table_[slot];
  Unpublish(handle);
  lifetimes_.CountEnded(handle, CountedBytes(handle));
  sites_.CountEnded(own.counters, handle.site, CountedBytes(handle), handle.in_thread_counters());
  if (PeakTracker::Follows(handle)) [[unlikely]]
    peak_.Remove(handle);
  if (own.spare_count == ThreadCache::kMaxSpare) [[unlikely]]
    GiveBackHalf(own);
  own.spare[own.spare_count++] = slot;
}

// The slot is the thread's own for a while yet, so its record can still be read.
void Handles::RetireReclaimed(ThreadCache& own, uint32_t slot) {
  Retire(own, slot);
  const format::Handle& handle = table_[slot];
  if (!labels_.IsKept(slot, handle))
    sites_.CountReclaimed(handle.site, CountedBytes(handle), handle.time_us());
}

void Handles::PutBack(const Key& key, uint32_t slot) {
  if (!index_.Insert(HandleIndex::Locate(key), slot, [](uint32_t) { return true; }).ok) NoteIndexFailure();
}

void Handles::Reclaim(ThreadCache& own, format::ContextId context, format::StackId release) {
  const auto kind_of = [&](uint32_t slot) { return sites_.KindOf(table_[slot].site); };
  index_.TakeAll(
      release,
      [&](uint32_t slot) {
        return table_[slot].context() == context && Info(kind_of(slot)).Is(kEndsWithContext);
      },
      // Further references to the context itself were released with it.
      [&](uint32_t slot) {
        kind_of(slot) == Kind::kContext ? Retire(own, slot) : RetireReclaimed(own, slot);
      });
}

void Handles::RetireRange(ThreadCache& own, Kind kind, uint64_t start, uint64_t size) {
  const auto inside = [&](uint32_t slot) {
    return table_[slot].value - start < size && sites_.KindOf(table_[slot].site) == kind;
  };
  index_.TakeAll({}, inside, [&](uint32_t slot) { Retire(own, slot); });
}

bool Handles::AnySince(uint64_t time_us, bool with_pools) {
  bool any = false;
  index_.VisitAll([&](uint32_t slot) {
    any |= table_[slot].time_us() >= time_us &&
           (with_pools || Info(sites_.KindOf(table_[slot].site)).pool == nullptr);
  });
  return any;
}

[[gnu::noinline]] void Handles::GiveBackHalf(ThreadCache& own) {
  own.spare_count = ThreadCache::kMaxSpare / 2;
  table_.GiveBack(std::span(own.spare).subspan(own.spare_count));
}

std::optional<format::Handle> Handles::Find(const Key& key) {
  Watch unused{};
  return Find(key, unused);
}

std::optional<format::Handle> Handles::Find(const Key& key, Watch& watch) {
  std::optional<format::Handle> found;
  index_.Visit(HandleIndex::Locate(key), [&](uint32_t slot) {
    found = table_[slot];
    watch = {&table_[slot], table_[slot].checksum};
  });
  return found;
}

std::optional<format::Handle> Handles::FindOverlapping(Kind kind, uint64_t start, uint64_t size) {
  std::optional<format::Handle> found;
  index_.VisitAll([&](uint32_t slot) {
    const format::Handle& handle = table_[slot];
    const bool overlaps = start - handle.value < handle.bytes || handle.value - start < size;
    if (!overlaps || HandleKey(sites_.KindOf(handle.site), 0) != HandleKey(kind, 0)) return;
    if (!found || handle.value < found->value) found = handle;
  });
  return found;
}

}  // namespace cudaledger::preload
