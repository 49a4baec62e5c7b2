// NCCL stores some results after their calls have returned: at the end of a group, or in the background.
#pragma once

#include "preload/core/recorder.h"

namespace cudaledger::preload {

struct LateResult {
  Kind kind;
  uintptr_t place;
  Kind parent_kind;  // If it is not `kind`, the result ends with its parent.
  uint64_t parent;
  format::ObjectId id = {};
};

// After a call that succeeded and has left `place` null.
void AwaitResult(const Call& call, const LateResult& result);

// These record the results that have come, and forget those that no longer can.
void StartGroup();
void EndGroup(const Call& call, bool succeeded);
void NoteProgress(const Call& call, uint64_t communicator, int state);
void StopAwaiting(const Call& call, uint64_t communicator);

// 0 if the address cannot be read.
uintptr_t ReadSafely(uintptr_t address);

}  // namespace cudaledger::preload
