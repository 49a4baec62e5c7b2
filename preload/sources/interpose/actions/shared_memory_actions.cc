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
  if (scope.echo() || result != CUDA_SUCCESS) return result;
  RecordCreate(call, result, [&](Recorder& recorder, bool) {
    auto known = recorder.Find(Kind::kVmmHandle, *handle);
    if (!known) known = FirstMappingIn(recorder, Word(address), 1);
    if (!known) return Made{Kind::kVmmHandle, *handle, 0, {}, recorder.ledger().NewId()};
    return Made{Kind::kVmmHandle, *handle, known->bytes, recorder.WhereIs(*known), known->shared_id()};
  });
  return result;
}

CUresult CreatesMapping::Run(const Call& call, PFN_cuMemMap_v10020 real, CUdeviceptr address, size_t size,
                             size_t offset, CUmemGenericAllocationHandle handle, unsigned long long flags) {
  const CallScope scope(call, Kind::kVmmMapping, address);
  const CUresult result = real(address, size, offset, handle, flags);
  if (scope.echo()) return result;
  RecordCreate(call, result, [&](Recorder& recorder, bool) {
    const auto memory = recorder.Find(Kind::kVmmHandle, handle);
    return Made{Kind::kVmmMapping, address, size, memory ? recorder.WhereIs(*memory) : ContextRef{},
                memory ? memory->shared_id() : recorder.ledger().NewId()};
  });
  return result;
}

CUresult ReleasesMappings::Run(const Call& call, PFN_cuMemUnmap_v10020 real, CUdeviceptr address,
                               size_t size) {
  const CallScope scope(call, Kind::kVmmMapping, address);
  if (scope.echo()) return real(address, size);
  const Taken first = BeginRelease(call, Kind::kVmmMapping, address);
  PrivateVector<Taken> others;
  if (Recorder recorder(call, Recorder::kIfOpen); recorder) {
    uint64_t done = first.slot != 0 ? recorder.ledger().handles[first.slot].bytes : 0;
    while (done < size) {
      const auto next = FirstMappingIn(recorder, address + done, size - done);
      if (!next || next->value < address + done || next->bytes == 0) break;
      const Taken taken = recorder.Take(Kind::kVmmMapping, next->value);
      if (taken.slot != 0 && !others.Push(taken))
        recorder.ledger().file.NoteGap(format::TrackingGap::kOutOfMemory);
      done = next->value + next->bytes - address;
    }
  }
  const CUresult result = real(address, size);
  if (Recorder recorder(call, Recorder::kIfOpen); recorder && first.key.tag != 0) {
    const bool gone = (result == CUDA_SUCCESS && first.slot == 0) || recorder.Settle(first, result);
    for (const Taken& taken : others) {
      if (gone) recorder.Settle(taken, 0);
      if (!gone) recorder.ledger().handles.PutBack(taken.key, taken.slot);
    }
  }
  others.Free();
  return result;
}

Made DescribeImport(Recorder& recorder, CUdeviceptr address, bool counted) {
  Made made{Kind::kIpcMemory, address, 0, recorder.CurrentContext()};
  if (address == 0) return made;
  size_t size = 0;
  if (Driver::Get().query_cuMemGetAddressRange_v2(nullptr, &size, address) == CUDA_SUCCESS) made.bytes = size;
  // Memory imported into a pool outlives the context, as the pool does.
  if (!counted) made.where.id = 0;
  const auto known = recorder.Find(Kind::kIpcMemory, address);
  made.id = known && known->shared_id() != 0 && known->context() == made.where.id ? known->shared_id()
                                                                                  : recorder.ledger().NewId();
  return made;
}

}  // namespace cudaledger::preload
