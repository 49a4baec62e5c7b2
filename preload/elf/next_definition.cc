// Chooses among the libraries that define a name, as the loader would have.
#include "preload/elf/next_definition.h"

#include <dlfcn.h>

#include <algorithm>

#include "format/checksum.h"
#include "preload/elf/fork_safety.h"
#include "preload/elf/object_list.h"
#include "preload/elf/real_loader.h"

namespace cudaledger::preload {
namespace {

constexpr size_t kMaxCandidates = 16;
constexpr size_t kCacheSize = 1024;

// Written and read without a lock. `check` ties the other two to their question, so that a torn entry
// is only a miss.
struct CacheEntry {
  std::atomic<uint64_t> check;
  std::atomic<void*> function;
  std::atomic<uint32_t> library;
};
CacheEntry cache[kCacheSize];

uint64_t CheckOf(uint64_t question, const RealFunction& target) {
  return format::Mix(question ^ target.library, reinterpret_cast<uintptr_t>(target.function));
}

size_t FindCandidates(const char* name, const char* version, std::span<RealFunction> candidates) {
  size_t count = 0;
  bool past_preload = is_attached;
  ForEachObject([&](const LoadedObject& object) {
    void* function =
        past_preload && !object.IsPreload() ? object.Dynamic().FindFunction(name, version) : nullptr;
    if (function != nullptr) candidates[count++] = {function, LibraryId(object)};
    past_preload |= object.IsPreload();
    return count == candidates.size();
  });
  return count;
}

// Passes `use` a handle for the library that holds `address`, unless that is the program.
template <class Function>
void* WithHandleOf(const void* address, Function use) {
  const LoadedObject object = ObjectAt(address);
  if (!object || *object.name == '\0') return nullptr;
  const PinnedObject pinned(object.name);
  return pinned ? use(pinned.handle()) : nullptr;
}

RealFunction Resolve(const char* name, const char* version, const void* caller) {
  const ErrnoSaver keep_errno;
  RealFunction found[kMaxCandidates];
  const std::span candidates(found, FindCandidates(name, version, found));
  if (candidates.empty()) return {};
  if (candidates.size() == 1 || LoaderIsStuck()) return candidates.front();

  // Only the loader knows which of them are in the global scope, or among the caller's dependencies.
  const DlerrorSaver keep_dlerror;
  const auto in = [&](void* handle) -> void* {
    for (void* function :
         {LookUp(handle, name), version != nullptr ? dlvsym(handle, name, version) : nullptr}) {
      if (std::ranges::count(candidates, function, &RealFunction::function) != 0) return function;
    }
    return nullptr;
  };
  void* chosen = in(is_attached ? RTLD_DEFAULT : RTLD_NEXT);
  if (chosen == nullptr) chosen = WithHandleOf(caller, in);
  // A tail call hides the caller.
  return chosen == nullptr ? candidates.front()
                           : *std::ranges::find(candidates, chosen, &RealFunction::function);
}

}  // namespace

uint32_t LibraryId(const LoadedObject& object) { return object ? format::Mix(0, object.Start()) >> 40 : 0; }

RealFunction NextDefinition(const char* symbol, const char* version, uintptr_t return_address) {
  const uint64_t name = reinterpret_cast<uintptr_t>(symbol) ^ reinterpret_cast<uintptr_t>(version) << 20;
  const uint64_t question = format::Mix(format::Mix(name, UnloadEpoch::Get() << 48), return_address);
  CacheEntry* const ways[] = {&cache[question % kCacheSize], &cache[(question >> 32) % kCacheSize]};
  for (const CacheEntry* entry : ways) {
    const RealFunction target{entry->function.load(std::memory_order_relaxed),
                              entry->library.load(std::memory_order_relaxed)};
    if (entry->check.load(std::memory_order_relaxed) == CheckOf(question, target)) [[likely]]
      return target;
  }
  const RealFunction target = Resolve(symbol, version, reinterpret_cast<const void*>(return_address));
  if (target.function == nullptr) return target;
  static std::atomic<unsigned> turn{0};
  CacheEntry& entry = *ways[format::Mix(0, ++turn) >> 63];
  entry.function.store(target.function, std::memory_order_relaxed);
  entry.library.store(target.library, std::memory_order_relaxed);
  entry.check.store(CheckOf(question, target), std::memory_order_relaxed);
  return target;
}

void* LookUpInScopeOf(const void* caller, const char* name) {
  if (void* function = LookUp(RTLD_NEXT, name)) return function;
  return LoaderIsStuck() ? nullptr : WithHandleOf(caller, [&](void* handle) { return LookUp(handle, name); });
}

}  // namespace cudaledger::preload
