// What a process held over time, as the rest of the analyzer sees it.
#pragma once

#include "analyzer/ledger/ledger.h"

namespace cudaledger::analyzer {

// What is alive, as a number of handles and as the bytes asked for.
struct Holdings {
  TimeSeries count;
  TimeSeries bytes;
};

struct DeviceHistory {
  uint64_t capacity = 0;  // 0 if unknown.
  bool shares_host_memory = false;
  // Its memory is a NUMA node, as on GH200. `used` then includes file cache and other pages that the
  // operating system put there, and pages of processes that have ended, so a rise need not be any CUDA
  // process's.
  bool managed_by_os = false;
  TimeSeries process;                         // NVML's value for this process.
  TimeSeries used;                            // By all processes and the driver.
  TimeSeries pools_reserved;                  // By the stream-ordered and graph pools, in use or not.
  TimeSeries kernel_stacks;                   // Reserved for them, beyond what a new context has.
  TimeSeries vmm;                             // Behind VMM handles and mappings, counted once. Empty if none.
  std::vector<OtherProcess> other_processes;  // At the latest sample, the largest first.
};

// Every series that was measured has `buckets` points. Point i covers the time from i * bucket_us.
struct History {
  // Zeros for a site that is not in `sites`; empty series if its history could not be kept. `latest` is what
  // the site holds in the ledger as it was read, which for an exited process is after its clean-up.
  Holdings Site(format::SiteId site) const;

  uint64_t bucket_us = 0;
  size_t buckets = 0;  // 0 if the ledger has no history, or the run was shorter than one bucket.
  uint64_t latest_us = 0;

  // In order. A site that is not here was empty for most of every bucket, unless `sites_complete` is false.
  std::vector<format::SiteId> sites;
  bool sites_complete = true;
  // By kind's name and device, owned handles included.
  std::map<std::pair<std::string, int>, Holdings> kinds;
  std::map<int, DeviceHistory> devices;
  // By the pool's name and device: what a framework says about its own pool.
  std::map<std::pair<std::string, int>, TimeSeries> pool_other_use;
  std::map<std::pair<std::string, int>, TimeSeries> pool_largest_free;
  std::map<std::pair<std::string, int>, TimeSeries> pool_reserved;

  TimeSeries resident;            // Host memory that no file backs, swap, and what live contexts map.
  TimeSeries allocator_kept;      // Freed, and kept by the host's allocator. Only with the heap's samples.
  TimeSeries descriptors;         // Open ones.
  TimeSeries available;           // The system's memory.
  TimeSeries cgroup_used;         // Without the file cache that the kernel can drop.
  uint64_t cgroup_limit = 0;      // 0 if there is none.
  uint64_t descriptor_limit = 0;  // The same.

  std::optional<format::Peak> peak;  // When the tracked device memory was highest.

  // What Site reads. Curves are made on demand, since most sites have only a small record.
  std::shared_ptr<const struct SiteRecords> site_records;
};

// The result does not refer to the ledger.
History ReadHistory(const Ledger& ledger);

// The time of the latest sample, or 0. Cheaper than ReadHistory.
uint64_t LatestSampleTime(const Ledger& ledger);

}  // namespace cudaledger::analyzer
