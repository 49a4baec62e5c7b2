// Recognises the stacks of allocations as the core does those of CUDA calls, but with a cache of their own.
#include "preload/holders/heap/origins.h"

#include "preload/core/call_scope.h"
#include "preload/elf/object_list.h"

namespace cudaledger::preload::holders {
namespace {

// The loader allocates while its list is changing, and pthread_getattr_np, which a thread's first recorded
// call needs, while it holds that thread's lock.
AddressRange loader;
AddressRange thread_library;

}  // namespace

bool Origins::Start() {
  loader = AddressRange::Of(_r_debug.r_ldbase);
  for (const link_map* map = _r_debug.r_map; map != nullptr; map = map->l_next) {
    if (DynamicSection(map->l_addr, map->l_ld).FindFunction("pthread_getattr_np") != nullptr)
      thread_library = AddressRange::Of(map->l_addr);
  }
  tables_ = static_cast<Tables*>(MapPrivate(sizeof(Tables), MAP_NORESERVE));
  return tables_ != nullptr;
}

uint32_t Origins::Intern(std::span<const uintptr_t> addresses) {
  uint64_t hash = 0;
  for (const uintptr_t address : addresses) hash = format::Mix(hash, address);
  for (uint32_t fresh = 0;; ++hash) {
    std::atomic<uint32_t>& place = tables_->by_hash[hash % std::size(tables_->by_hash)];
    uint32_t known = place.load(std::memory_order_acquire);
    if (known == 0) {
      if (fresh == 0 && (end_ >= kCapacity || (fresh = end_++) >= kCapacity)) return 0;
      std::ranges::copy(addresses, tables_->stacks[fresh]);
      if (place.compare_exchange_strong(known, fresh)) return fresh;
    }
    const uintptr_t* stack = tables_->stacks[known];
    if (std::equal(addresses.begin(), addresses.end(), stack) &&
        (addresses.size() == kDepth || stack[addresses.size()] == 0))
      return known;
  }
}

uint32_t Origins::Unwound(const Caller& caller) {
  const bool is_first_call = thread_link.ledger == nullptr;
  if (is_first_call &&
      (thread_link.left || CurrentLedger() == nullptr || thread_library.Contains(caller.return_address)))
    return 0;
  if (InsideLedger() || InsideHookedCall() || loader.Contains(caller.return_address)) return 0;
  const LedgerAccess access(LedgerAccess::kIfOpen);
  if (!access) return 0;
  StackCache*& cache = access.thread().short_stack_cache;
  if (cache == nullptr && (!LibunwindIsLoaded() || (cache = NewPrivate<StackCache>()) == nullptr)) return 0;
  cache->AdoptLike(access.thread().stack_cache);
  if (const StackCache::CachedStack* cached = cache->Find(caller, UnloadEpoch::Get())) [[likely]]
    return cached->stack;
  // The other half is kept for single callers, by which the driver's blocks are known.
  if (end_ >= kCapacity / 2) return 0;
  const Trace trace = cache->Unwind(caller, kDepth);
  return cache->Remember(caller, trace, Intern(trace.addresses))->stack;
}

uint32_t Origins::Of(const Caller& caller) {
  if (const uint32_t origin = Unwound(caller)) return origin;
  const uintptr_t address = caller.return_address - 1;
  return Intern({&address, 1});
}

}  // namespace cudaledger::preload::holders
