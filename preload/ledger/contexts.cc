// Opens, finds and closes context records.
#include "preload/ledger/contexts.h"

namespace cudaledger::preload {
namespace {

Key DeviceKey(int device) { return {static_cast<uint64_t>(device)}; }

}  // namespace

ContextRef Contexts::OpenLocked(format::Context context) {
  context.id = format::ContextId{++last_id_};
  by_id_.Set({context.id}, {context.value, context.device, table_.Add(context)});
  if (context.primary == 0) {
    device_of_primary_value_.Erase({context.value});
    created_by_value_.Set({context.value}, context.id);
  } else if (Primary* primary = primary_by_device_.Insert(DeviceKey(context.device))) {
    primary->id = context.id;
  }
  ++version_;
  return {context.id, context.device};
}

ContextRef Contexts::Open(const format::Context& context) {
  const LockGuard locked(lock_);
  return locked ? OpenLocked(context) : ContextRef{};
}

ContextRef Contexts::OpenOnce(const format::Context& context) {
  const LockGuard locked(lock_);
  if (!locked) return {};
  if (context.primary != 0 && FindLocked(context.value).device != context.device) ++version_;
  if (context.primary != 0) device_of_primary_value_.Set({context.value}, context.device);
  const ContextRef known = FindLocked(context.value);
  return known.id != 0 ? known : OpenLocked(context);
}

void Contexts::Close(format::ContextId id) {
  const LockGuard locked(lock_);
  if (!locked) return;
  const Entry* entry = by_id_.Find({id});
  if (entry == nullptr) return;
  if (const format::ContextId* newest = created_by_value_.Find({entry->value});
      newest != nullptr && *newest == id) {
    created_by_value_.Erase({entry->value});
  }
  if (entry->slot != 0) table_.Remove(entry->slot);
  mapped_bytes_ -= entry->mapped_bytes;
  by_id_.Erase({id});
  ++version_;
}

ContextRef Contexts::RefOf(format::ContextId id) const {
  const Entry* entry = by_id_.Find({id});
  return entry == nullptr ? ContextRef{} : ContextRef{id, entry->device};
}

ContextRef Contexts::PrimaryLocked(int device) const {
  const Primary* primary = primary_by_device_.Find(DeviceKey(device));
  return RefOf(primary == nullptr ? format::ContextId{} : primary->id);
}

ContextRef Contexts::FindLocked(uint64_t value) const {
  if (const int* device = device_of_primary_value_.Find({value})) return PrimaryLocked(*device);
  const format::ContextId* id = created_by_value_.Find({value});
  return RefOf(id == nullptr ? format::ContextId{} : *id);
}

ContextRef Contexts::Find(uint64_t value) {
  const LockGuard locked(lock_);
  return locked ? FindLocked(value) : ContextRef{};
}

ContextRef Contexts::FindPrimary(int device) {
  const LockGuard locked(lock_);
  return locked ? PrimaryLocked(device) : ContextRef{};
}

std::optional<format::Context> Contexts::AnyOn(int device) {
  const LockGuard locked(lock_);
  if (!locked) return std::nullopt;
  std::optional<format::Context> found;
  by_id_.ForEach([&](const Key& id, const Entry& entry) {
    if (entry.device == device && entry.slot != 0 && (!found || id.word < found->id))
      found = table_[entry.slot];
  });
  return found;
}

bool Contexts::IsPrimary(uint64_t value) {
  const LockGuard locked(lock_);
  return locked && device_of_primary_value_.Find({value}) != nullptr;
}

int Contexts::CountReferences(int device, int change) {
  const LockGuard locked(lock_);
  if (!locked) return 0;
  Primary* primary = primary_by_device_.Insert(DeviceKey(device));
  return primary == nullptr ? 0 : primary->references += change;
}

void Contexts::ChargeMapped(format::ContextId id, uint64_t bytes) {
  const LockGuard locked(lock_);
  if (!locked) return;
  Entry* entry = by_id_.Find({id});
  if (entry != nullptr && entry->mapped_bytes == 0) mapped_bytes_ += entry->mapped_bytes = bytes;
}

void Contexts::MarkUsed(format::ContextId id, format::ContextUse use) {
  const LockGuard locked(lock_);
  if (!locked) return;
  const Entry* entry = by_id_.Find({id});
  if (entry == nullptr || entry->slot == 0) return;
  format::Counter& used = table_[entry->slot].counters.used;
  if (used.Get() == 0 || use == format::ContextUse::kDeviceMemory) used.Set(static_cast<uint64_t>(use));
}

}  // namespace cudaledger::preload
