// Ties VMM handles and mappings to the physical memory behind them.
#include "preload/sources/interpose/actions/shared_memory_actions.h"

namespace cudaledger::preload {
namespace {

std::optional<format::Handle> FirstMappingIn(Recorder& recorder, uint64_t start, uint64_t size) {
  if (auto mapping = recorder.Find(Kind::kVmmMapping, start)) return mapping;
  return recorder.ledger().handles.FindOverlapping(Kind::kVmmMapping, start, size);
}

}  // namespace

CUresult CreatesVmmReference::Run(const Call& call, PFN_cuMemRetainAllocationHandle_v11000 real,
                                  CUmemGenericAllocationHandle* handle, void* address) {
  const CallScope scope(call, Kind::kVmmHandle, Word(handle));
  const CUresult result = real(handle, address);
  // Libraries call this to find out whether an address is VMM memory, so a failure is no error.
  if (scope.IsReentrantDuplicate() || result != CUDA_SUCCESS) return result;
  RecordCreate(call, result, [&](Recorder& recorder, bool) {
    auto known = recorder.Find(Kind::kVmmHandle, *handle);
    if (!known) known = FirstMappingIn(recorder, Word(address), 1);
    if (!known) return CreateEvent{Kind::kVmmHandle, *handle, 0, {}, recorder.ledger().NewId()};
    return CreateEvent{Kind::kVmmHandle, *handle, known->bytes, recorder.WhereIs(*known), known->shared_id()};
  });
  return result;
}

CUresult CreatesMapping::Run(const Call& call, PFN_cuMemMap_v10020 real, CUdeviceptr address, size_t size,
                             size_t offset, CUmemGenericAllocationHandle handle, unsigned long long flags) {
  const CallScope scope(call, Kind::kVmmMapping, address);
  const CUresult result = real(address, size, offset, handle, flags);
  if (scope.IsReentrantDuplicate()) return result;
  RecordCreate(call, result, [&](Recorder& recorder, bool) {
    const auto memory = recorder.Find(Kind::kVmmHandle, handle);
    return CreateEvent{Kind::kVmmMapping, address, size, memory ? recorder.WhereIs(*memory) : ContextRef{},
                       memory ? memory->shared_id() : recorder.ledger().NewId()};
  });
  return result;
}

CUresult ReleasesMappings::Run(const Call& call, PFN_cuMemUnmap_v10020 real, CUdeviceptr address,
                               size_t size) {
  const CallScope scope(call, Kind::kVmmMapping, address);
  if (scope.IsReentrantDuplicate()) return real(address, size);
  const PendingRelease first = BeginRelease(call, Kind::kVmmMapping, address);
  PrivateVector<PendingRelease> others;
  if (Recorder recorder(call, Recorder::kIfOpen); recorder) {
    uint64_t done = first.slot != 0 ? recorder.ledger().handles[first.slot].bytes : 0;
    while (done < size) {
      const auto next = FirstMappingIn(recorder, address + done, size - done);
      if (!next || next->value < address + done || next->bytes == 0) break;
      const PendingRelease pending = recorder.Take(Kind::kVmmMapping, next->value);
      if (pending.slot != 0 && !others.Push(pending))
        recorder.ledger().file.NoteGap(format::TrackingGap::kOutOfMemory);
      done = next->value + next->bytes - address;
    }
  }
  const CUresult result = real(address, size);
  if (Recorder recorder(call, Recorder::kIfOpen); recorder && first.key.tag != 0) {
    const bool gone = (result == CUDA_SUCCESS && first.slot == 0) || recorder.CommitRelease(first, result);
    for (const PendingRelease& pending : others) {
      if (gone) recorder.CommitRelease(pending, 0);
      if (!gone) recorder.ledger().handles.PutBack(pending.key, pending.slot);
    }
  }
  others.Free();
  return result;
}

CreateEvent DescribeImport(Recorder& recorder, CUdeviceptr address, bool counted) {
  CreateEvent event{Kind::kIpcMemory, address, 0, recorder.CurrentContext()};
  if (address == 0) return event;
  size_t size = 0;
  if (Driver::Get().query_cuMemGetAddressRange_v2(nullptr, &size, address) == CUDA_SUCCESS)
    event.bytes = size;
  // Memory imported into a pool outlives the context, as the pool does.
  if (!counted) event.where.id = {};
  const auto known = recorder.Find(Kind::kIpcMemory, address);
  event.id = known && known->shared_id() != 0 && known->context() == event.where.id
                 ? known->shared_id()
                 : recorder.ledger().NewId();
  return event;
}

}  // namespace cudaledger::preload
