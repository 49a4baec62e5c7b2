// Follows each thread's look-ups, and remembers which modules hold a runtime.
#include "preload/cuda/runtime_detection.h"

#include <algorithm>

#include "preload/elf/object_list.h"

namespace cudaledger::preload {
namespace {

using Phase = LookUpPhase;

// Each is a module's address plus a lookup method. The oldest is overwritten.
std::atomic<uintptr_t> runtimes[256];
std::atomic<size_t> runtime_count{0};

uintptr_t RuntimeKey(const void* caller, format::LookupMethod lookup) {
  const LoadedObject object = ObjectAt(caller);
  return (object ? object.Start() : 0) + static_cast<uintptr_t>(lookup);
}

bool IsRuntime(uintptr_t key) {
  return std::ranges::any_of(runtimes, [key](uintptr_t known) { return known == key; });
}

}  // namespace

void NoteRuntime(const void* address, format::LookupMethod lookup) {
  const uintptr_t key = RuntimeKey(address, lookup);
  if (!IsRuntime(key)) runtimes[runtime_count++ % std::size(runtimes)] = key;
}

bool NoteLookUp(std::string_view name, format::LookupMethod lookup, const void* caller) {
  Phase& phase = look_up_phase;
  // The runtime asks its resolver for these two before anything else.
  const bool preamble = name.empty() || name.starts_with("cuGetProcAddress");
  if (name == "cuGetExportTable" || (preamble && lookup == format::LookupMethod::kResolver))
    NoteRuntime(caller, lookup);
  if (preamble && phase != Phase::kBurst) phase = Phase::kIdle;
  if (!preamble && phase == Phase::kIdle) phase = name == "cuInit" ? Phase::kBegun : Phase::kOther;
  // Many programs load the driver with dlsym and begin with cuInit too, but have no use for this call.
  const bool unmistakable = lookup == format::LookupMethod::kResolver || name == "cuDeviceGetP2PAttribute";
  if (phase == Phase::kBegun && unmistakable) phase = Phase::kBurst;
  return phase == Phase::kBurst;
}

bool IsInRuntime(uintptr_t address, format::LookupMethod lookup) {
  return IsRuntime(RuntimeKey(reinterpret_cast<const void*>(address), lookup));
}

}  // namespace cudaledger::preload
