// What the rows for memory with counted references do: virtual memory management and IPC.
#pragma once

#include "preload/sources/interpose/actions/regular_actions.h"

namespace cudaledger::preload {

// Makes a VMM handle, and with it a new piece of physical memory.
template <class Size = NoBytes, class Place = OnNoDevice>
struct CreatesVmmHandle {
  static CUresult Run(const Call& call, auto real, CUmemGenericAllocationHandle* handle, auto... rest) {
    const CallScope scope(call, Kind::kVmmHandle, Word(handle));
    const CUresult result = real(handle, rest...);
    if (scope.IsReentrantDuplicate()) return result;
    RecordCreate(call, result, [&](Recorder& recorder, bool ok) {
      CreateEvent event{Kind::kVmmHandle, ok ? *handle : 0, Size::Get(ok, handle, rest...),
                        Place::Get(recorder, ok, handle, rest...)};
      // Importing a handle that the process has already gives another reference to it.
      const auto known = ok ? recorder.Find(event.kind, event.value) : std::nullopt;
      event.id = known ? known->shared_id() : recorder.ledger().NewId();
      return event;
    });
    return result;
  }
};

struct CreatesVmmReference {
  static CUresult Run(const Call& call, PFN_cuMemRetainAllocationHandle_v11000 real,
                      CUmemGenericAllocationHandle* handle, void* address);
};
struct CreatesMapping {
  static CUresult Run(const Call& call, PFN_cuMemMap_v10020 real, CUdeviceptr address, size_t size,
                      size_t offset, CUmemGenericAllocationHandle handle, unsigned long long flags);
};
// One call may undo several mappings.
struct ReleasesMappings {
  static CUresult Run(const Call& call, PFN_cuMemUnmap_v10020 real, CUdeviceptr address, size_t size);
};

CreateEvent DescribeImport(Recorder& recorder, CUdeviceptr address, bool counted);

// Memory from another process. If `kCounted`, opening it again gives the same address.
template <bool kCounted>
struct CreatesImport {
  static CUresult Run(const Call& call, auto real, CUdeviceptr* address, auto... rest) {
    const CallScope scope(call, Kind::kIpcMemory, Word(address));
    const CUresult result = real(address, rest...);
    if (scope.IsReentrantDuplicate()) return result;
    RecordCreate(call, result, [&](Recorder& recorder, bool ok) {
      return DescribeImport(recorder, ok ? *address : 0, kCounted);
    });
    return result;
  }
};

}  // namespace cudaledger::preload
