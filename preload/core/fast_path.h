// Records a call that is like an earlier one of its thread. For any other, these leave it to the Recorder.
#pragma once

#include "preload/core/recorder.h"
#include "preload/cuda/driver.h"

namespace cudaledger::preload {

constexpr bool HasFastPath(Kind kind) { return !Info(kind).Is(kCounted | kSmallInteger | kLibraryHandle); }

// The place of the handle `related`, or without one the current context; null unless the thread knows it.
[[gnu::always_inline]] inline const ContextRef* KnownContext(const LedgerAccess& access, const Key& related) {
  if (related.tag != 0) return access.thread().KnownContextOf(related);
  CUcontext current = nullptr;
  if (Driver::Get().query_cuCtxGetCurrent(&current) != CUDA_SUCCESS) [[unlikely]]
    return nullptr;
  return access.thread().KnownContext(reinterpret_cast<uintptr_t>(current), access.ledger().contexts);
}

[[gnu::always_inline]] inline bool FastRecordCreate(const Call& call, Kind kind, uint64_t value,
                                                    uint64_t bytes, const Key& related) {
  const LedgerAccess access(LedgerAccess::kIfReady);
  if (!access || value == 0) [[unlikely]]
    return false;
  Ledger& ledger = access.ledger();
  ThreadState& thread = access.thread();
  const Handles::Position position = ledger.handles.PositionToAdd(HandleKey(kind, value));
  static constexpr ContextRef kNowhere;
  const ContextRef* where = Info(kind).Is(kDescriptor) ? &kNowhere : KnownContext(access, related);
  if (where == nullptr || !ledger.has_created.load(std::memory_order_relaxed)) [[unlikely]]
    return false;
  if (!Info(kind).Is(kDescriptor) && thread.MarkFor(kind, where->id) != where->id) [[unlikely]]
    return false;
  // A stack with Python frames has no site in this cache.
  const StackCache::CachedStack* cached = thread.stack_cache.Find(call.caller, UnloadEpoch::Get());
  if (cached == nullptr || cached->shape != 0) [[unlikely]]
    return false;
  const uint32_t site = thread.KnownSite(*cached, SiteKey(call, kind, where->device, nesting.owner));
  if (site == 0) [[unlikely]]
    return false;
  // Field by field, or else the compiler clears it first, with an instruction that is slow to start.
  format::Handle handle;
  handle.time_and_flag = ledger.Now();
  handle.site = format::SiteId{site};
  handle.value = value;
  handle.bytes = bytes;
  handle.thread = thread.thread;
  handle.context_or_weight = where->id;
  handle.owner = nesting.owner.id;
  handle.object = {};
  handle.checksum = 0;
  if (const uint32_t slot = ledger.handles.Add(thread.own, handle, position, kind)) [[unlikely]]
    RetireDisplaced(ledger, thread, slot, handle.context());
  return true;
}

// The slot is 0 if nothing was done.
template <Kind kKind>
[[gnu::always_inline]] inline PendingRelease FastBeginRelease(const Call& call, uint64_t value) {
  const LedgerAccess access(LedgerAccess::kIfReady);
  if (!access) [[unlikely]]
    return {kKind, value};
  Handles& handles = access.ledger().handles;
  const Key key = HandleKey(kKind, value);
  const Handles::Position position = handles.PositionToTake(key);
  const StackCache::CachedStack* cached = access.thread().stack_cache.Find(call.caller, UnloadEpoch::Get());
  if (cached == nullptr || cached->shape != 0) [[unlikely]]
    return {kKind, value};
  const format::StackId stack{cached->stack};
  return {kKind, value, key, handles.TakeSole(position, stack), stack};
}

[[gnu::always_inline]] inline bool FastCommitRelease(uint32_t slot) {
  const LedgerAccess access(LedgerAccess::kIfReady);
  if (access) access.ledger().handles.Retire(access.thread().own, slot);
  return static_cast<bool>(access);
}

}  // namespace cudaledger::preload
