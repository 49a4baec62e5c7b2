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

  // An answer of Contexts::Find, valid for one version.
  struct RecentContext {
    uint64_t value = 0;
    uint32_t version = 0;
    ContextRef where;
  };
  // One thread may serve all the devices of a machine in turn.
  static constexpr size_t kRecentContexts = 16;

  const ContextRef* KnownContext(uint64_t value, const Contexts& contexts) const {
    for (const RecentContext& recent : recent_contexts) {
      if (recent.value == value) return recent.version == contexts.version() ? &recent.where : nullptr;
    }
    return nullptr;
  }
  void RememberContext(const RecentContext& context);
  CachedContext& CacheEntryOf(const Key& key) { return contexts_of_handles[key.Hash() >> 60]; }
  const ContextRef* KnownContextOf(const Key& key) {
    const CachedContext& known = CacheEntryOf(key);
    return known.key == key && known.watch.Holds() ? &known.where : nullptr;
  }

  // Holds the context's ID if the thread has marked it as having device memory, or any other handle.
  uint32_t& MarkFor(Kind kind, format::ContextId context) {
    return marked_contexts[context % kRecentContexts][Info(kind).Is(kOnDevice)];
  }

  // A cached stack has room for one site. These are for its others, such as on other devices.
  static WideKey FurtherSiteKey(uint32_t stack, const WideKey& site_key) {
    return {format::Mix(site_key.word, stack), site_key.more, site_key.tag | 1U << 31};
  }
  uint32_t KnownSite(const StackCache::CachedStack& cached, const WideKey& site_key) const {
    if (cached.site_key == site_key) [[likely]]
      return cached.site;
    const uint32_t* site = further_sites.Find(FurtherSiteKey(cached.stack, site_key));
    return site != nullptr ? *site : 0;
  }

  uint32_t thread = 0;
  uint32_t slot = 0;
  ThreadState* next_idle = nullptr;

  RecentContext recent_contexts[kRecentContexts];
  size_t contexts_remembered = 0;
  uint32_t marked_contexts[kRecentContexts][2] = {};
  FlatMap<WideKey, uint32_t> further_sites;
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
