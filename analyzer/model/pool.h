// A framework's cache on one device, and what is known of its contents.
#pragma once

#include "analyzer/model/site.h"
#include "analyzer/model/time_series.h"

namespace cudaledger::analyzer {

// When some memory in use was highest.
struct PeakUse {
  uint64_t time_us = 0;
  uint64_t bytes = 0;
  std::vector<CallAmount> holders;  // The largest first.
};

// One buffer of a cache, or adjacent pieces that it has mapped.
struct Segment {
  struct Run {
    uint64_t offset;
    uint64_t bytes;
  };

  uint64_t address = 0;
  uint64_t bytes = 0;
  std::vector<Run> used;  // Adjacent blocks are one run.
};

struct Pool {
  const KindInfo* blocks = nullptr;  // Null if the cache cannot be seen into.
  std::string held_by;  // Such as "PyTorch allocator"; empty for a pool in the program's own buffers.
  int device = -1;      // -1 for pinned memory.
  // Each `latest` is as of the reading of the ledger.
  TimeSeries reserved;
  TimeSeries used;
  TimeSeries other_use;  // Constants and temporaries, if the framework tells of those.
  std::optional<uint64_t> largest_free;
  std::optional<PeakUse> peak;
  std::map<std::string_view, uint64_t> own_uses;  // The bytes that the framework uses itself, by purpose.
  std::vector<Segment> segments;                  // Empty if the blocks' addresses are unknown.
  bool grows_on_demand = false;                   // Until the device is full.
  bool may_have_piled_up = true;                  // For pinned memory: it has many buffers of one size.
  // Its buffers kept growing, and that is no finding: no blocks piled up, or none need have.
  bool grew_without_leak = false;
  // Why nothing can be said about a leak inside it. Empty if it can.
  std::string why_no_verdict;
};

// A pool at the moment when it could not give a block.
struct PoolFailure {
  uint64_t free() const { return reserved - std::min(reserved, used); }

  uint64_t used = 0;
  uint64_t reserved = 0;  // 0 if unknown, like the next.
  uint64_t largest_free = 0;
  std::vector<CallAmount> pins;  // Blocks in partly free segments, with their share of the free bytes there.
  std::optional<CallAmount> pile;          // The blocks of one stack, if they were most of what was in use.
  std::string_view against_fragmentation;  // The framework's remedy.
};

}  // namespace cudaledger::analyzer
