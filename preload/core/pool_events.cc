// A block is a handle in no context. Its release needs no stack, since a framework never misuses its own
// pool.
#include "preload/core/pool_events.h"

#include "preload/base/environment.h"
#include "preload/base/text.h"
#include "preload/core/recorder.h"
#include "preload/core/tracking_gaps.h"

namespace cudaledger::preload {
namespace {

enum State : uint8_t { kUnknown, kWanted, kWatched, kOff };
std::atomic<State> states[kKindCount - kFirstPoolKind];

std::atomic<State>& StateOf(Kind kind) { return states[static_cast<size_t>(kind) - kFirstPoolKind]; }

bool IsMeasured(int device) { return device >= 0 && device < kMaxDevices; }

// Returns the block's device.
int Retire(const LedgerAccess& access, Kind kind, uint32_t slot) {
  Ledger& ledger = access.ledger();
  const format::Handle& block = ledger.handles[slot];
  // A framework's own work pushes all of these out of the cache, so they are fetched side by side.
  __builtin_prefetch(access.thread().own.counters.Find(block.site), 1);
  const format::Site& site = ledger.sites[block.site];
  __builtin_prefetch(&site.counters.longest_life_us);
  ledger.pools.CountEnded(kind, site.device, block.bytes);
  ledger.handles.Retire(access.thread().own, slot);
  return site.device;
}

}  // namespace

bool ShouldWatch(Kind kind) {
  State state = StateOf(kind).load(std::memory_order_relaxed);
  if (state == kUnknown && ProcessHasStarted()) [[unlikely]]
    StateOf(kind).compare_exchange_strong(state, NumberSetting(Setting::kNoPools) != 0 ? kOff : kWanted);
  return StateOf(kind).load(std::memory_order_relaxed) != kOff;
}

bool IsAnyPoolUnwatched() {
  return NumberSetting(Setting::kNoPools) != 0 ||
         std::ranges::any_of(states, [](State state) { return state == kOff; });
}

void StartWatching(Kind kind) {
  State state = StateOf(kind).load(std::memory_order_relaxed);
  if (state < kWatched && StateOf(kind).compare_exchange_strong(state, kWatched)) [[unlikely]]
    NoteMetadata(format::kMetadataPoolWatched, Info(kind).pool);
}

void StopWatching(Kind kind, std::string_view reason) {
  if (StateOf(kind).exchange(kOff) == kOff) return;
  NoteMetadata(format::kMetadataPoolProblem,
               Text<256>().Format("%s ", Info(kind).pool).Append(reason).view());
  RecordRangeRelease(kind, 0, UINT64_MAX);
}

void RecordBlocks(const Call& call, Kind kind, std::span<const Block> blocks) {
  Recorder recorder(call, Recorder::kIfOpen);
  if (!recorder) return;
  Ledger& ledger = recorder.ledger();
  for (const Block& block : blocks) {
    if (!IsMeasured(block.device)) continue;
    const Handles::Position position = ledger.handles.PositionToAdd(HandleKey(kind, block.value));
    const format::SiteId site = recorder.Site(kind, block.device);
    __builtin_prefetch(recorder.thread().own.counters.Find(site), 1);
    const format::Handle handle{0, site, block.value, block.bytes, ledger.Now(), recorder.thread().thread,
                                0, {},   {}};
    const bool needs_look = handle.site != 0 && ledger.pools.CountCreated(kind, block.device, block.bytes);
    if (const uint32_t displaced = ledger.handles.Add(recorder.thread().own, handle, position, kind))
        [[unlikely]]
      Retire(recorder, kind, displaced);
    if (needs_look) [[unlikely]]
      ledger.pools.AfterAdding(handle);
  }
}

int RecordBlockRelease(Kind kind, uint64_t value) {
  const LedgerAccess access(LedgerAccess::kIfOpen);
  if (!access) return -1;
  Handles& handles = access.ledger().handles;
  const Handles::Position position = handles.PositionToAdd(HandleKey(kind, value));
  uint32_t slot = handles.TakeSole(position, {});
  if (slot == 0) slot = handles.Take(position, {}, format::LookupMethod::kExport);
  if (slot == 0) return -1;
  return Retire(access, kind, slot);
}

void RecordRangeRelease(Kind kind, uint64_t start, uint64_t bytes) {
  PrivateVector<uint64_t> values;
  if (const LedgerAccess access(LedgerAccess::kIfOpen); access) {
    Ledger& ledger = access.ledger();
    ledger.handles.VisitAll([&](uint32_t slot) {
      const format::Handle& block = ledger.handles[slot];
      if (block.value - start < bytes && ledger.sites.KindOf(block.site) == kind && !values.Push(block.value))
        ledger.file.NoteGap(format::TrackingGap::kOutOfMemory);
    });
  }
  for (const uint64_t value : values) RecordBlockRelease(kind, value);
  values.Free();
}

void RecordPoolFailure(const Call& call, Kind kind, int device, uint64_t requested, const PoolTotals& totals,
                       uint64_t waited_us) {
  if (Recorder recorder(call, Recorder::kIfOpen); recorder) {
    if (device < 0) device = std::max(recorder.CurrentContext().device, 0);
    const format::SiteId site = IsMeasured(device) ? recorder.Site(kind, device) : format::SiteId{};
    if (site == 0) return;
    const uint64_t now_us = recorder.ledger().Now();
    recorder.ledger().pools.RecordFailure(site, now_us - std::min(now_us, waited_us), requested, totals);
    recorder.CreateFailed({kind, 0, requested, {{}, device}}, kDriverOutOfMemory);
  }
  OnOutOfMemory();
}

void RecordPoolTotals(Kind kind, int device, const PoolTotals& totals) {
  if (const LedgerAccess access(LedgerAccess::kIfOpen); access && IsMeasured(device))
    access.ledger().pools.SetTotals(kind, device, totals);
}

int DeviceOfAddress(uint64_t address) {
  const LedgerAccess access(LedgerAccess::kIfOpen);
  if (!access) return -1;
  Ledger& ledger = access.ledger();
  for (const Kind kind : {Kind::kDeviceMemory, Kind::kVmmMapping}) {
    const std::optional<format::Handle> buffer = ledger.handles.FindOverlapping(kind, address, 1);
    if (buffer && Info(ledger.sites.KindOf(buffer->site)).Is(kOnDevice))
      return ledger.sites[buffer->site].device;
  }
  return -1;
}

}  // namespace cudaledger::preload
