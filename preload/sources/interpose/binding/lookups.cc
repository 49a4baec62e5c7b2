// Substitutes wrappers for the functions that dlsym and cuGetProcAddress find.
#include "preload/sources/interpose/binding/lookups.h"

#include <dlfcn.h>

#include "preload/base/private_memory.h"
#include "preload/base/text.h"
#include "preload/core/ledger_access.h"
#include "preload/core/wiring.h"
#include "preload/cuda/runtime_detection.h"
#include "preload/elf/object_list.h"
#include "preload/elf/real_loader.h"
#include "preload/sources/interpose/binding/bypass_detection.h"
#include "preload/sources/interpose/binding/hook_names.h"
#include "preload/sources/interpose/binding/real_functions.h"
#include "preload/sources/interpose/binding/unknown_variants.h"

namespace cudaledger::preload {
namespace {

constexpr uint64_t kPerThreadFlag = 2;

bool IsOurs(const void* function) {
  const LoadedObject object = ObjectAt(function);
  return object && object.IsPreload();
}

bool IsDriverName(const char* name) { return name[0] == 'c' && name[2] >= 'A' && name[2] <= 'Z'; }

void* NotFound(const void* caller, const char* name) {
  const LoadedObject object = ObjectAt(caller);
  const char* file = object && *object.name != '\0' ? object.name : program_invocation_name;
  if (const Scratch<Path> message; message)
    SetDlerror(message->Format("%s: undefined symbol: %s", file, name).c_str());
  return nullptr;
}

// The stub jumps here, so the return address is the program's.
void* DlsymOfTrackedName(void* handle, const char* name) {
  const void* caller = __builtin_return_address(0);
  const ErrnoSaver keep;
  if (handle == RTLD_NEXT) return NotFound(caller, name);
  const bool startup = IsDriverName(name) && NoteLookUp(name, format::LookupMethod::kDlsym, caller);

  void* function = LookUp(handle, name);
  const bool ours = function != nullptr && IsOurs(function);
  if (handle == RTLD_DEFAULT && (ours || function == nullptr)) {
    function = LookUpInScopeOf(caller, name);
    if (function == nullptr) return NotFound(caller, name);
  } else if (ours) {
    function = LookUp(RTLD_NEXT, name);
    if (function == nullptr) return NotFound(nullptr, name);
  }
  if (function == nullptr) return nullptr;
  if (Hook* hook = FindHook(name)) return Bind(*hook, function, format::LookupMethod::kDlsym, startup);
  return WatchUnknownVariant(name, function);
}

// Whether dlsym(RTLD_NEXT) would give `caller` our export where it would otherwise have found nothing.
bool OnlyOursIsNext(const void* caller, const char* name) {
  bool past_caller = false;
  bool ours = false;
  ForEachObject([&](const LoadedObject& object) {
    const bool defines = past_caller && object.Dynamic().FindFunction(name) != nullptr;
    ours = defines && object.IsPreload();
    past_caller |= object.Contains(caller);
    return defines;
  });
  return ours && LookUp(RTLD_NEXT, name) == nullptr;
}

DlsymFunction* RouteCudaName(void* handle, const char* name, const void* caller) {
  const ErrnoSaver keep;
  if (FindHook(name) == nullptr && !IsTrackedApi(name)) {
    if (IsDriverName(name)) NoteLookUp(name, format::LookupMethod::kDlsym, caller);
    return RealDlsym();
  }
  // Another interposer is looking for what it wraps. If it comes before us it gets our export, and if it
  // comes after us, we have seen its calls already. But our export must not pass for a missing library.
  if (handle == RTLD_NEXT && (is_attached || !OnlyOursIsNext(caller, name))) return RealDlsym();
  return DlsymOfTrackedName;
}

}  // namespace

void* WrapResolved(const Call& call, const char* name, void* answer, uint64_t flags) {
  const ErrnoSaver keep;
  const auto* caller = reinterpret_cast<const void*>(call.caller.return_address);
  // No runtime links against the driver.
  const bool startup = call.lookup != format::LookupMethod::kExport &&
                       NoteLookUp(name, format::LookupMethod::kResolver, caller);
  if (answer == nullptr || !IsTrackedApi(name)) return answer;

  const LoadedObject object = ObjectAt(answer);
  Hook* match = nullptr;
  for (Hook* hook : DriverHooks()) {
    if (!object || ApiOf(name) != hook->name || object.Dynamic().FindFunction(hook->symbol) != answer)
      continue;
    // Two variants may be one function.
    if (match == nullptr || hook->per_thread == ((flags & kPerThreadFlag) != 0)) match = hook;
  }
  if (match == nullptr) return WatchUnknownVariant(name, answer);
  // A driver that takes its functions' addresses through its GOT answers with our exports.
  void* real = object.IsPreload()
                   ? NextDefinition(match->symbol, nullptr, call.caller.return_address).function
                   : answer;
  return real == nullptr ? answer : Bind(*match, real, format::LookupMethod::kResolver, startup);
}

}  // namespace cudaledger::preload

// Tells the dlsym stub where to jump. For most names it runs before anything is initialised.
extern "C" CUDALEDGER_EARLY cudaledger::preload::DlsymFunction* CudaledgerRouteDlsym(void* handle,
                                                                                     const char* name,
                                                                                     const void* caller) {
  if (cudaledger::preload::MayBeHooked(name)) return cudaledger::preload::RouteCudaName(handle, name, caller);
  if (handle != RTLD_DEFAULT && handle != RTLD_NEXT && cudaledger::preload::ProcessHasStarted()) {
    cudaledger::preload::InspectPlugin(handle);
    if (auto* route = cudaledger::preload::RouteFrameworkLookUp(name)) return route;
  }
  return cudaledger::preload::RealDlsym();
}
