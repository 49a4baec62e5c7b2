// The list of loaded objects, walked in a way that is safe around fork and dlclose.
#pragma once

#include <atomic>
#include <cstdint>

#include "preload/base/scoped_guards.h"
#include "preload/elf/loaded_object.h"

namespace cudaledger::preload {

void VisitObjects(bool (*visit)(const LoadedObject&, void* context), void* context);

// Calls `visit(object)` in load order until it returns true. It must not call the loader. An object is listed
// from the moment that it is mapped, which is before its functions can be called.
template <class Visitor>
void ForEachObject(Visitor visit) {
  VisitObjects(
      [](const LoadedObject& object, void* context) { return (*static_cast<Visitor*>(context))(object); },
      &visit);
}

// False if no object is there.
LoadedObject ObjectAt(const void* address);

// Returns once every object that was listed before the call is ready to be called, or is gone. A constructor
// or destructor may be waiting for the calling thread, so do this only where the loader is needed anyway.
void WaitForLoader();

// Answers without waiting. Before glibc 2.35 the loader does not tell, and the answer is yes.
bool IsRelocated(const LoadedObject& object);

// Counts unloads. What was learned about an address holds only while this stays the same.
class UnloadEpoch {
 public:
  static uint64_t Get() {
    return closing_.load(std::memory_order_acquire) == 0 ? epoch_.load(std::memory_order_acquire) : Refresh();
  }
  // Asks the loader, which also knows of unloads that did not pass the preload's dlclose.
  static uint64_t Refresh();

  // While a dlclose is under way, its addresses may be reused at any moment.
  static void BeginClose() {
    ++own_closing_;
    ++closing_;
  }
  static void EndClose() {
    Refresh();
    --closing_;
    --own_closing_;
  }
  // Other threads' calls of dlclose never end in a child, and may or may not have unloaded something.
  static void AfterForkInChild() {
    if (closing_.exchange(own_closing_) == own_closing_) return;
    ++presumed_unloads_;
    ++epoch_;
  }

 private:
  static inline std::atomic<uint64_t> epoch_{0};
  static inline std::atomic<int> closing_{0};
  static inline CUDALEDGER_THREAD_LOCAL int own_closing_ = 0;
  static inline uint64_t presumed_unloads_ = 0;  // Beyond the loader's count.
};

}  // namespace cudaledger::preload
