// When a search runs: as the program ends, when it runs out of memory, and when `cudaledger holders` asks.
#pragma once

#include "preload/holders/native/threads.h"
#include "preload/ledger/ledger.h"

namespace cudaledger::preload::holders {

// Asks Python, if it runs, for a call before it shuts down. Needs no GIL.
void WatchPython();

// When main returns or exit is called.
void BeforeExit(const OwnPosition& position);
void AfterOutOfMemory(const OwnPosition& position);
// False if another search is under way.
bool BeginRequestedSearch(Ledger& ledger, uint32_t request);

// Before the ledger is read for the last time.
void WaitForSearch();
void AfterUnload();
void AfterForkInChild();

}  // namespace cudaledger::preload::holders
