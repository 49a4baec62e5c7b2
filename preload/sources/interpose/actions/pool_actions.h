// What the rows for memory pools do: they also tell the history which pools it may ask about.
#pragma once

#include "preload/monitor/monitor.h"
#include "preload/sources/interpose/actions/regular_actions.h"

namespace cudaledger::preload {

struct CreatesPool {
  static CUresult Run(const Call& call, auto real, CUmemoryPool* pool, const auto* properties) {
    const CUresult result =
        Creates<Kind::kMemoryPool, Out<0>, NoBytes, AtLocation<1>>::Run(call, real, pool, properties);
    Devices* devices = result == CUDA_SUCCESS ? KnownDevices() : nullptr;
    if (devices != nullptr && properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE) {
      if (const LedgerAccess access(LedgerAccess::kIfOpen); access)
        devices->AddPool(*pool, properties->location.id);
    }
    return result;
  }
};

struct ReleasesPool {
  static CUresult Run(const Call& call, auto real, CUmemoryPool pool) {
    const ScopedPausePolling hold;
    Devices* devices = KnownDevices();
    int device = -1;
    if (const LedgerAccess access(LedgerAccess::kIfOpen); access && devices != nullptr)
      device = devices->RemovePool(pool);
    const CUresult result = Releases<Kind::kMemoryPool>::Run(call, real, pool);
    if (result != CUDA_SUCCESS && device >= 0) devices->AddPool(pool, device);
    return result;
  }
};

}  // namespace cudaledger::preload
