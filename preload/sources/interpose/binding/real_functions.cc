// Hands out the wrappers that stand for functions which were looked up.
#include "preload/sources/interpose/binding/real_functions.h"

#include "preload/core/tracking_gaps.h"
#include "preload/elf/object_list.h"

namespace cudaledger::preload {
namespace {

bool StillProvides(const Hook& hook, const Binding& binding) {
  void* function = CallThrough(hook, static_cast<int>(&binding - hook.bindings), {}).real_function;
  const LoadedObject object = ObjectAt(function);
  return object && LibraryId(object) == binding.library;
}

}  // namespace

void* Bind(Hook& hook, void* function, format::LookupMethod lookup, bool startup) {
  const uint64_t word = reinterpret_cast<uintptr_t>(function) |
                        static_cast<uint64_t>(lookup) << Binding::kLookupShift |
                        uint64_t{startup} << Binding::kStartupShift;
  const uint32_t library = LibraryId(ObjectAt(function));
  // The second round takes over bindings to libraries that have been unloaded.
  for (const bool recycle : {false, true}) {
    for (int number = 0; number < kBindings; ++number) {
      Binding& binding = hook.bindings[number];
      uint64_t old = binding.function_and_lookup.load();
      const bool vacant =
          old == 0 || (recycle && (old & Binding::kUnfinished) == 0 && !StillProvides(hook, binding));
      const bool claimed =
          vacant && binding.function_and_lookup.compare_exchange_strong(old, word | Binding::kUnfinished);
      if (!claimed && (old & ~Binding::kUnfinished) != word) continue;
      binding.library = library;
      binding.function_and_lookup = word;
      return hook.wrapper(hook, number);
    }
  }
  NoteGap(format::TrackingGap::kTooManyLibraryCopies, hook.symbol);
  return function;
}

}  // namespace cudaledger::preload
