// What is known about the devices in use, and about the pools on them.
#pragma once

#include "preload/cuda/cuda_types.h"
#include "preload/cuda/nvml.h"
#include "preload/ledger/ledger.h"
#include "preload/monitor/gate.h"

namespace cudaledger::preload {

struct Device {
  // In a PID namespace NVML may list the host's IDs, and the one that equals ours is then another process's.
  enum Listing : uint8_t { kUntested, kUnderOwnId, kNotUnderOwnId };
  static constexpr size_t kMaxCandidates = 8;

  std::atomic<bool> claimed;
  std::atomic<bool> described;  // The next four are set.
  NvmlDevice nvml;
  uint64_t total;  // By the driver; 0 if unknown.
  bool integrated;
  bool numa_node;  // The operating system manages its memory, as on GH200.

  std::atomic<Listing> listing;
  // The IDs that NVML began to list while we opened a context. One of them may be this process.
  std::atomic<uint32_t> candidate_pids[kMaxCandidates];
};

// Must be made in zeroed memory.
class Devices {
 public:
  explicit Devices(Ledger& ledger) : ledger_(ledger) {}

  // Null if the device cannot be measured.
  Device* Find(int ordinal) { return ordinal >= 0 && ordinal < kMaxDevices ? &devices_[ordinal] : nullptr; }

  // Asks the driver and NVML about the device, once, and adds its metadata to the ledger.
  void Describe(int ordinal);
  // Adds the versions of the driver and the system. It opens files, so it is for the program's threads.
  void DescribeSystem();

  void AddPool(CUmemoryPool pool, int ordinal);
  // The pool's device, or -1 if it is not known. The gate must be closed.
  int RemovePool(CUmemoryPool pool);
  // The `index`th pool that the program made, if there is one.
  struct Pool {
    CUmemoryPool handle;
    int ordinal;
  };
  std::optional<Pool> PoolAt(size_t index);

  // Closed during every call that may end a context or a pool.
  Gate gate;

 private:
  Ledger& ledger_;
  Device devices_[kMaxDevices];
  Lock lock_;
  PrivateVector<Pool> pools_;
};

}  // namespace cudaledger::preload
