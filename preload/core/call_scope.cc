// Looks on the stack for the hooked calls that a thread has entered and has not been seen to leave.
#include "preload/core/call_scope.h"

#include "config/settings.h"
#include "preload/core/tracking_gaps.h"
#include "preload/elf/address_range.h"
#include "preload/elf/object_list.h"

namespace cudaledger::preload {
namespace {

// Whether the stack shows that no hook is running on behalf of a caller whose stack pointer is `frame`.
bool WasLeft(const Trace& trace, uintptr_t frame) {
  // A signal's own stack may lie anywhere, so one frame above `frame` settles nothing by itself.
  const std::span<const uintptr_t> pointers = trace.stack_pointers;
  const AddressRange preload = AddressRange::Of(OwnBase());
  for (size_t i = 1; i < pointers.size(); ++i) {
    // An unwind by frame pointers knows only a lower bound of each stack pointer, and so is one frame late.
    if (pointers[i - 1] < frame && pointers[i] >= frame)
      return !preload.Contains(trace.addresses[i - 1]) &&
             (i < 2 || !preload.Contains(trace.addresses[i - 2]));
  }
  return trace.whole || pointers.back() >= frame;
}

}  // namespace

void NoteAbandonedCall() { NoteOwnGap(format::TrackingGap::kAbandonedCall); }

void ForgetAbandonedCalls(const Caller& caller) {
  const LedgerAccess access(LedgerAccess::kIfOpen);
  if (!access || !InsideHookedCall()) return;
  StackCache& stack_cache = access.thread().stack_cache;
  // This readies it for the unwind.
  stack_cache.Find(caller, UnloadEpoch::Get());
  const Trace trace = stack_cache.Unwind(caller, kMaxFrames);
  if (!WasLeft(trace, nesting.call_frame)) return;

  NoteAbandonedCall();
  if (nesting.owner.id != 0 && WasLeft(trace, nesting.owner_frame))
    nesting.owner = {{}, nesting.reason_before_owner};
  nesting.call = {0, 0};
  nesting.handed_out_by = nullptr;
  nesting.call_frame = nesting.owner.id != 0 ? nesting.owner_frame : 0;
}

}  // namespace cudaledger::preload
