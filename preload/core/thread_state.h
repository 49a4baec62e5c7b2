// What the core keeps for each thread.
#pragma once

#include "preload/core/mixed_stack_builder.h"
#include "preload/ledger/ledger.h"
#include "preload/unwind/stack_cache.h"

namespace cudaledger::preload {

// Too large for thread-local storage, which comes out of every thread's stack.
struct ThreadState {
  // Where a stream or pool is that the thread has used.
  struct CachedContext {
    Key key{0, 0};
    Handles::Watch watch{};
    ContextRef where;
  };

  const ContextRef* KnownContext(uint64_t value, const Contexts& contexts) const {
    return context_value == value && context_version == contexts.version() ? &context : nullptr;
  }
  CachedContext& CacheEntryOf(const Key& key) { return contexts_of_handles[key.Hash() >> 60]; }
  const ContextRef* KnownContextOf(const Key& key) {
    const CachedContext& known = CacheEntryOf(key);
    return known.key == key && known.watch.Holds() ? &known.where : nullptr;
  }

  uint32_t& MarkedFor(Kind kind) { return Info(kind).Is(kOnDevice) ? marked_for_memory : marked_for_handles; }

  uint32_t thread = 0;
  uint32_t slot = 0;
  ThreadState* next_idle = nullptr;

  // The last answer of Contexts::Find, valid for one version.
  uint64_t context_value = 0;
  uint32_t context_version = 0;
  ContextRef context;
  // The last context that it marked as having device memory, and as having any other handle.
  uint32_t marked_for_memory = 0;
  uint32_t marked_for_handles = 0;
  CachedContext contexts_of_handles[16];

  ThreadCache own;
  StackCache::CachedStack partial_stack{};
  StackCache stack_cache;
  StackCache* short_stack_cache = nullptr;  // For heap blocks; made when first needed.
  python::MixedStackBuilder mixed_stacks;
};

// Zeroed, it is empty.
class ThreadStatePool {
 public:
  // Both run on the thread concerned. Null if memory ran out.
  ThreadState* Enter(Ledger& ledger);
  void Leave(Ledger& ledger, ThreadState& state);
  // Their caches are of one ledger.
  void ForgetIdle();

 private:
  Lock lock_;
  ThreadState* idle_ = nullptr;
};

}  // namespace cudaledger::preload
