// What a ledger says about the frameworks' pools, beyond their blocks, which are handles.
#pragma once

#include "format/records.h"

namespace cudaledger::format {

inline constexpr char kMetadataPoolWatched[] =
    "pool_watched";  // The name of a pool whose blocks are recorded.
inline constexpr char kMetadataPoolProblem[] = "pool_problem";  // "<pool> <why they are not, or no longer>".
// The time at which the first round of the program's work last made a block from a new stack.
inline constexpr char kMetadataPoolsWarm[] = "pools_warm_us";
inline constexpr char kMetadataNoPools[] = "no_pools";
inline constexpr char kMetadataNoCaching[] = "no_caching";

// Who held a pool's memory on one device: at its peak, or at the latest failure at one site. Each has two
// records, written in turn.
struct PoolSnapshot {
  static constexpr char kTable[] = "pool_snapshots";
  struct Entry {
    SiteId site;
    uint32_t count;
    uint64_t bytes;
  };
  static constexpr int kHolders = 236;
  static constexpr int kPins = 8;

  uint32_t checksum;
  uint32_t version;
  StringId kind;
  int32_t device;
  SiteId failed_site;  // 0 for the peak.
  uint32_t unused;
  uint64_t time_us;
  uint64_t used_bytes;
  // The next three, and `pins`, are for a failure. 0 stands for unknown.
  uint64_t requested_bytes;
  uint64_t reserved_bytes;
  uint64_t largest_free_bytes;
  Entry holders[kHolders];  // The largest first.
  Entry pins[kPins];        // Blocks in partly free segments. `bytes` is their share of the free space there.
};

}  // namespace cudaledger::format
