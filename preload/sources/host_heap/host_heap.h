// What the life of the process means for the samples of its host heap. Without libcudaledger_heap.so there
// are none.
#pragma once

#include <optional>

#include "preload/ledger/ledger.h"

namespace cudaledger::preload::host_heap {

// Writes those from before the first CUDA call into a new ledger.
void FlushEarlySamples(Ledger& ledger);

// Until then their stacks are bare addresses, which another library may come to have.
void AfterUnload();

void BeforeFork();
void AfterForkInChild();
void AfterForkInParent();

// The freed bytes that the allocator keeps. It locks its arenas meanwhile, so it is seldom asked.
std::optional<uint64_t> AllocatorCacheBytes(uint64_t now_us);

}  // namespace cudaledger::preload::host_heap
