// The call that an event comes from. Every source describes its calls in this way.
#pragma once

#include "format/records.h"
#include "preload/cuda/runtime_detection.h"
#include "preload/unwind/caller.h"

namespace cudaledger::preload {

// A function that creates or releases. Its address identifies it, so it must have static storage.
struct Api {
  // Whose result codes it returns.
  enum Family : uint8_t { kLibrary, kDriver, kRuntime };

  const char* name;  // Without _v2 or _ptsz.
  Family family = kLibrary;
};

struct Call {
  const Api& api;
  Caller caller;
  // The rest matter only for interposed calls.
  uint32_t library_copy = 0;  // Tells loaded copies of one library apart; 24 bits.
  format::LookupMethod lookup = format::LookupMethod::kExport;
  bool startup = false;  // Looked up in the way that a CUDA runtime does when it starts.
};

// The call's lookup method, or kRuntime if a CUDA runtime made it. Calls the loader.
inline format::LookupMethod ClassifyCaller(const Call& call) {
  return call.startup && IsInRuntime(call.caller.return_address, call.lookup) ? format::LookupMethod::kRuntime
                                                                              : call.lookup;
}

}  // namespace cudaledger::preload
