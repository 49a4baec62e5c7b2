// The functions behind cudaledger/cudaledger.h. None opens a ledger: only the use of CUDA does.
#pragma once

#include "cudaledger/cudaledger.h"
#include "preload/ledger/ledger.h"

namespace cudaledger::preload::api {

cudaledger_moment Checkpoint(const char* name);
// Writes those that came before the ledger, also in a parent before it forked.
void FlushEarlyCheckpoints(Ledger& ledger);

void AliveSince(cudaledger_moment since, cudaledger_alive* alive, char* text, size_t text_size);
void AliveSinceWithTensors(cudaledger_moment since, cudaledger_alive* alive, char* text, size_t text_size);

int Name(const char* kind, uint64_t value, const char* name);
int Keep(const char* kind, uint64_t value, const char* reason);
void BeginKeeping(const char* reason);
void EndKeeping();
int DescribeCell(const char* text);

void PoolAlloc(uint64_t address, uint64_t bytes);
int PoolFree(uint64_t address);
void PoolClear(uint64_t start, uint64_t bytes);

}  // namespace cudaledger::preload::api
