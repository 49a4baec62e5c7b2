// What the hooks and the life of the process mean for its history.
#pragma once

#include "preload/monitor/devices.h"

namespace cudaledger::preload {

// The first use of CUDA starts the sampling. That loads NVML, which may call the driver, so neither is for
// use under a LedgerAccess.
void BeforeUsingDevice(int device);
void AfterFirstCreate(Ledger& ledger);

// Null until one of those has been called.
Devices* KnownDevices();

// As of the last sample. See RiseDetector and HostReadings::Headroom.
bool MayBeGrowing();
uint64_t HostHeadroom();

// At exit. Safe in a signal handler and in a vforked child.
void StopHistory();
// For when the end of a context or a pool may have gone unrecorded, so that their values are not safe to use.
void StopQueryingDriver();
void ForgetHistoryInChild();

// Spans a call that may end a context or a pool, during which the driver is asked about neither.
class ScopedPausePolling : NonCopyable {
 public:
  ScopedPausePolling();
  ~ScopedPausePolling();

 private:
  Devices* devices_ = KnownDevices();
};

}  // namespace cudaledger::preload
