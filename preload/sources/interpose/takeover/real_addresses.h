// The addresses of the real functions that have hooks.
#pragma once

#include "preload/base/flat_map.h"
#include "preload/elf/loaded_object.h"
#include "preload/sources/interpose/binding/hook.h"

namespace cudaledger::preload {

// It keeps them inverted, so that a search for them does not find its own.
class RealAddresses : NonCopyable {
 public:
  ~RealAddresses() { hooks_.Clear(); }

  void AddThoseOf(const LoadedObject& object);
  Hook* HookAt(uintptr_t address) const {
    Hook* const* hook = address - lowest_ <= span_ ? hooks_.Find({~address}) : nullptr;
    return hook != nullptr ? *hook : nullptr;
  }
  // Only a CUDA runtime looks up both of these.
  uintptr_t export_table() const { return ~export_table_; }
  uintptr_t peer_attribute() const { return ~peer_attribute_; }

 private:
  FlatMap<Key, Hook*> hooks_;
  uintptr_t lowest_ = UINTPTR_MAX;
  uintptr_t span_ = 0;
  uintptr_t export_table_ = 0;
  uintptr_t peer_attribute_ = 0;
};

// Notes a gap for each of them that is on the heap, where a store could meet memory that was just freed.
void NoteAddressesOnHeap(const RealAddresses& addresses);

}  // namespace cudaledger::preload
