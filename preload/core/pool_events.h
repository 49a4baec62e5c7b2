// Records what happens inside a framework's pool. `kind` is the kind of that pool's blocks.
#pragma once

#include <span>

#include "preload/core/call.h"
#include "preload/ledger/pools.h"

namespace cudaledger::preload {

struct Block {
  uint64_t value;  // Its address, where the framework tells that.
  uint64_t bytes;
  int device;
};

// False with --no-pools, and after StopWatching.
bool ShouldWatch(Kind kind);
bool IsAnyPoolUnwatched();
// Says that all of the pool's blocks are recorded from here on.
void StartWatching(Kind kind);
// Drops the pool's blocks from the ledger, and says why. The report then gives no verdict on them.
void StopWatching(Kind kind, std::string_view reason);

void RecordBlocks(const Call& call, Kind kind, std::span<const Block> blocks);
// Returns the device that the block was on, or -1 if the ledger did not have it.
int RecordBlockRelease(Kind kind, uint64_t value);
// For all the blocks that begin in a range. Slow.
void RecordRangeRelease(Kind kind, uint64_t start, uint64_t bytes);

// The framework has given up on an allocation. A device of -1 stands for the current one. The failure is
// dated to when the framework began to wait for memory.
void RecordPoolFailure(const Call& call, Kind kind, int device, uint64_t requested, const PoolTotals& totals,
                       uint64_t waited_us = 0);
void RecordPoolTotals(Kind kind, int device, const PoolTotals& totals);

// The device of the tracked buffer that an address lies in, or -1. Slow.
int DeviceOfAddress(uint64_t address);

}  // namespace cudaledger::preload
