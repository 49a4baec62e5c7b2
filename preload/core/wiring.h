// What the lower layers need from the top one, which defines these. The linker binds them, and no constructor
// registers them, since another library's constructor may call CUDA before ours has run.
#pragma once

#include <optional>

#include "preload/elf/real_loader.h"
#include "preload/ledger/ledger.h"

namespace cudaledger::preload {

// Opens the process's ledger, unless that has been tried. Null if there is none.
Ledger* OpenLedger();
// After the first handle has been recorded, outside any LedgerAccess.
void OnFirstCreate(Ledger& ledger);
// After a lack of memory has been recorded, outside any LedgerAccess.
void OnOutOfMemory();
// On the sampler's thread, when `cudaledger holders` has asked. False if it must be called again later.
bool OnSearchRequest(Ledger& ledger, uint32_t request);
// On the same thread, again and again. True if it has ended the recording that `cudaledger attach` began.
bool StopRecordingIfDue(Ledger& ledger);
// In the copy of the process that is searched: makes the frameworks' objects tell the values of their blocks.
void RevealFrameworkBlocks();
// Sees each name that the program looks up in a library. Returns what is to answer in place of dlsym, or
// null.
DlsymFunction* RouteFrameworkLookUp(const char* name);
// The freed bytes that the host's allocator keeps, if a source can tell.
std::optional<uint64_t> ReadAllocatorCache(uint64_t now_us);

}  // namespace cudaledger::preload
