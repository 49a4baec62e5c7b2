// Finds the stack of an allocation, in whichever way is safe inside the allocator's caller.
#pragma once

#include "preload/sources/host_heap/sample_store.h"

namespace cudaledger::preload::host_heap {

// As for a CUDA call: recognised, and with Python's frames. Its site is 0 where that cannot be done.
Source CachedSource(const Caller& caller, heap::Function api);

// With libgcc, which needs neither a ledger nor a thread's state. `stack` is filled, and the source points to
// it.
Source UnwoundSource(const Caller& caller, heap::Function api, RawStack& stack);

// Calls the loader, so no lock may be held.
format::SiteId SiteOf(Ledger& ledger, const RawStack& stack, bool owned);

}  // namespace cudaledger::preload::host_heap
