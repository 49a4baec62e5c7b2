// Records the blocks of the program's own pools as handles.
#include "preload/core/fast_path.h"
#include "preload/sources/api/calls.h"

namespace cudaledger::preload::api {
void PoolAlloc(uint64_t address, uint64_t bytes) {
  static constexpr Api kApi{"cudaledger_pool_alloc"};
  const Call call{kApi, CUDALEDGER_CALLER()};
  if (address == 0 || CurrentLedger() == nullptr) return;
  if (InsideHookedCall()) ForgetAbandonedCalls(call.caller);
  if (FastRecordCreate(call, Kind::kPoolBlock, address, bytes, {0, 0})) return;
  if (Recorder recorder(call, Recorder::kIfOpen); recorder)
    recorder.Created({Kind::kPoolBlock, address, bytes, recorder.CurrentContext()});
}

int PoolFree(uint64_t address) {
  const LedgerAccess access(LedgerAccess::kIfOpen);
  if (!access) return 0;
  Handles& handles = access.ledger().handles;
  const uint32_t slot = handles.Take(handles.PositionToTake(HandleKey(Kind::kPoolBlock, address)), {},
                                     format::LookupMethod::kExport);
  if (slot != 0) handles.Retire(access.thread().own, slot);
  return slot != 0 ? 1 : 0;
}

void PoolClear(uint64_t start, uint64_t bytes) {
  if (const LedgerAccess access(LedgerAccess::kIfOpen); access)
    access.ledger().handles.RetireRange(access.thread().own, Kind::kPoolBlock, start, bytes);
}

}  // namespace cudaledger::preload::api
