// Keeps each part's parent in private memory, since no report needs it.
#include "preload/sources/interpose/actions/object_parts.h"

#include "preload/cuda/nvml.h"
#include "preload/monitor/monitor.h"

namespace cudaledger::preload {
namespace {

Lock parts_lock;
FlatMap<Key, Key> parents_of_parts;
std::atomic<bool> has_parts{false};

// It changes when a measured call begins or ends. Calls that overlap would each be charged for both.
std::atomic<uint32_t> measurements{0};

}  // namespace

void AddPart(const Call& call, Kind parent_kind, uint64_t parent, Kind kind, uint64_t value) {
  Recorder recorder(call, Recorder::kIfOpen);
  if (!recorder) return;
  const Key key = recorder.KeyOf(kind, value);
  has_parts = true;
  if (const LockGuard locked(parts_lock); locked) parents_of_parts.Set(key, HandleKey(parent_kind, parent));
}

void EndParts(const Call& call, Kind kind, uint64_t value) {
  if (!has_parts.load(std::memory_order_relaxed)) return;
  Recorder recorder(call, Recorder::kIfOpen);
  if (!recorder) return;
  const Key key = recorder.KeyOf(kind, value);
  PrivateVector<Key> ended;
  if (const LockGuard locked(parts_lock); locked) {
    if (parents_of_parts.Find(key) != nullptr) return parents_of_parts.Erase(key);
    parents_of_parts.ForEach([&](const Key& part, const Key& parent) {
      if (parent == key) static_cast<void>(ended.Push(part));
    });
    for (const Key& part : ended) parents_of_parts.Erase(part);
  }
  Handles& handles = recorder.ledger().handles;
  for (const Key& part : ended) {
    if (const uint32_t slot = handles.Take(handles.PositionToTake(part), recorder.Stack(), call.lookup))
      handles.Retire(recorder.thread().own, slot);
  }
  ended.Free();
}

UnseenMemory::UnseenMemory(const Call& call, Kind kind) : call_(call), kind_(kind) {
  if (!Info(kind).Is(kMeasured)) return;
  if (Recorder recorder(call, Recorder::kIfOpen); recorder) where_ = recorder.CurrentContext();
  ticket_ = ++measurements;
  before_ = UntrackedBytes();
}

std::optional<int64_t> UnseenMemory::UntrackedBytes() const {
  const ErrnoSaver keep;
  const Device* device = KnownDevices() == nullptr ? nullptr : KnownDevices()->Find(where_.device);
  const Scratch<NvmlProcesses> processes;
  if (device == nullptr || device->listing != Device::kUnderOwnId || !processes) return std::nullopt;
  {
    const ScopedBlockSignals blocked;
    if (!NvmlDevice(where_.device).List(NvmlDevice::kCompute, *processes)) return std::nullopt;
  }
  const std::optional<uint64_t> used = processes->UseOf(static_cast<uint32_t>(getpid()));
  const LedgerAccess access(LedgerAccess::kIfOpen);
  if (!used || !access) return std::nullopt;
  uint64_t untracked = *used;
  const Sites& sites = access.ledger().sites;
  for (format::SiteId site{1}, end = sites.end(); site < end; ++site) {
    if (Info(sites.KindOf(site)).Is(kOnDevice) && sites[site].device == where_.device)
      untracked -= sites.LiveBytes(site);
  }
  return static_cast<int64_t>(untracked);
}

void UnseenMemory::Charge(Ownership owner, uint64_t object) const {
  const std::optional<int64_t> after = before_ ? UntrackedBytes() : std::nullopt;
  if (!before_ || !after || measurements++ != ticket_ || *after <= *before_ || owner.id == 0) return;
  const OwnerScope scope(owner);
  RecordCreate(call_, 0, [&](Recorder&, bool) {
    return CreateEvent{Kind::kDriverMemory, ticket_, static_cast<uint64_t>(*after - *before_), where_};
  });
  AddPart(call_, kind_, object, Kind::kDriverMemory, ticket_);
}

}  // namespace cudaledger::preload
