// The list of loaded objects, walked in a way that is safe around fork and dlclose.
#pragma once

#include <atomic>
#include <cstdint>

#include "preload/loader/loaded_object.h"

namespace cudaledger {

void VisitObjects(bool (*visit)(const LoadedObject&, void* context), void* context);

// Calls `visit(object)` in load order until it returns true. It must not call the loader.
template <class Visitor>
void ForEachObject(Visitor visit) {
  VisitObjects(
      [](const LoadedObject& object, void* context) { return (*static_cast<Visitor*>(context))(object); },
      &visit);
}

// False if no object is there.
LoadedObject ObjectAt(const void* address);

// Counts unloads. What was learned about an address holds only while this stays the same.
class UnloadEpoch {
 public:
  static uint64_t Get() {
    return closing_.load(std::memory_order_acquire) == 0 ? epoch_.load(std::memory_order_acquire) : Refresh();
  }
  // Asks the loader, which also knows of unloads that did not pass the preload's dlclose.
  static uint64_t Refresh();

  // While a dlclose is under way, its addresses may be reused at any moment.
  static void BeginClose() { ++closing_; }
  static void EndClose() {
    Refresh();
    --closing_;
  }

 private:
  static inline std::atomic<uint64_t> epoch_{0};
  static inline std::atomic<int> closing_{0};
};

}  // namespace cudaledger
