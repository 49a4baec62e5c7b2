// Tells a CUDA runtime's own calls from the program's, where no symbol does.
//
// Every runtime since 10.0 starts alike: it looks up cuInit first, then hundreds of other names with
// cuGetExportTable among them, and calls nothing that we hook in between. A call is the runtime's if its
// function was looked up in such a burst, and its module asked for cuGetExportTable through the same lookup
// method. Through dlsym, a burst counts only from cuDeviceGetP2PAttribute on, which programs do not ask for.
#pragma once

#include <string_view>

#include "format/records.h"
#include "preload/base/scoped_guards.h"

namespace cudaledger::preload {

enum class LookUpPhase : uint8_t { kIdle, kBegun, kBurst, kOther };
inline CUDALEDGER_THREAD_LOCAL LookUpPhase look_up_phase = LookUpPhase::kIdle;

// Notes a look-up of a driver name, and says whether it is part of a burst.
bool NoteLookUp(std::string_view name, format::LookupMethod lookup, const void* caller);
// Notes a hooked call by this thread, which ends a burst.
inline void EndLookUpBurst() { look_up_phase = LookUpPhase::kIdle; }

// For a module whose look-ups were made before attaching.
void NoteRuntime(const void* address, format::LookupMethod lookup);

// Whether the module at `address` has asked for cuGetExportTable by this method. Calls the loader.
bool IsInRuntime(uintptr_t address, format::LookupMethod lookup);

}  // namespace cudaledger::preload
