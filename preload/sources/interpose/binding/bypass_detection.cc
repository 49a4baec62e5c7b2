// Reads where loaded libraries' references to CUDA were bound.
#include "preload/sources/interpose/binding/bypass_detection.h"

#include "catalog/libraries.h"
#include "preload/core/ledger_access.h"
#include "preload/core/tracking_gaps.h"
#include "preload/cuda/driver.h"
#include "preload/elf/fork_safety.h"
#include "preload/elf/object_list.h"
#include "preload/elf/real_loader.h"
#include "preload/sources/interpose/binding/hook_names.h"

namespace cudaledger::preload {
namespace {

std::atomic<bool> driver_seen{false};

// Notes are made after the walk, since the loader's lock is held during it.
struct Suspect {
  format::TrackingGap gap;
  const void* target;
  Text<200> detail;
};

void FindSuspects(const LoadedObject& object, PrivateVector<Suspect>& candidate_pids) {
  if (object.IsPreload() || IsDriverFile(BaseName(object.name))) return;
  object.Dynamic().ForEachImport([&](const char* name, void* const* slot) {
    const bool is_dlsym = SameText(name, "dlsym");
    if (!is_dlsym && !(MayBeHooked(name) && IsTrackedApi(name))) return;
    const auto* target = reinterpret_cast<const void*>(Peek(reinterpret_cast<uintptr_t>(slot)));
    // Until its first call, a slot points into its own library.
    if (target == nullptr || object.Contains(target)) return;
    // A library that looks up the driver itself, as the runtime does, has these names in it.
    if (is_dlsym && (target != RealDlsym() || !object.HasConstantText("cuMemAlloc"))) return;
    Suspect candidate{is_dlsym || FindHook(name) != nullptr ? format::TrackingGap::kBypassed
                                                            : format::TrackingGap::kUnknownVariant,
                      target,
                      {}};
    if (candidate.gap == format::TrackingGap::kUnknownVariant) {
      candidate.detail.Assign(name);
    } else {
      candidate.detail.Assign(*object.name != '\0' ? BaseName(object.name) : program_invocation_short_name);
    }
    static_cast<void>(candidate_pids.Push(candidate));
  });
}

// What comes before the preload is another interposer, which will call us in turn. An address in no object
// is from a library that another thread has not finished loading.
bool IsPastPreload(const void* address) {
  bool past = false;
  bool found = false;
  ForEachObject([&](const LoadedObject& object) {
    found = object.Contains(address);
    // A CUDA library that was preloaded before us is no interposer.
    past |= found ? FindOwningLibrary(BaseName(object.name)) != nullptr : object.IsPreload();
    return found;
  });
  return found && past;
}

// Inspects the object that holds `first` and those loaded after it, its new dependencies among them; with
// null, all objects.
void InspectFrom(const void* first) {
  PrivateVector<Suspect> candidate_pids;
  bool reached = first == nullptr;
  ForEachObject([&](const LoadedObject& object) {
    reached = reached || object.Contains(first);
    if (reached) FindSuspects(object, candidate_pids);
    return false;
  });
  for (const Suspect& candidate : candidate_pids) {
    if (IsPastPreload(candidate.target)) NoteGap(candidate.gap, candidate.detail.view());
  }
  candidate_pids.Free();
  NoteOutsideLibraries();
}

// glibc's handles are link maps. They are compared, not followed, since the program's may be bad.
const void* DynamicOf(void* handle) {
  const void* dynamic = nullptr;
  ForEachObject([&](const LoadedObject&) {
    for (const link_map* map = _r_debug.r_map; map != nullptr; map = map->l_next) {
      if (map == handle) dynamic = map->l_ld;
    }
    return true;
  });
  return dynamic;
}

bool DriverMayBeUnseen() { return !driver_seen && CurrentLedger() == nullptr && !ParentUsedCuda(); }

// The driver must stay loaded meanwhile.
void CheckDriverWasSeen() {
  // Asked again, since another thread may have started it through a hook in between.
  if (!DriverMayBeUnseen() || !Driver::Get().WasInitialised() || driver_seen) return;
  const LedgerAccess opened(LedgerAccess::kOpen);
  NoteGap(format::TrackingGap::kDriverUnseen, "");
}

// The calling thread may have nothing to do with the driver, which another can unload at any moment.
void CheckDriverOfRunningProgram() {
  if (!DriverMayBeUnseen()) return;
  if (ObjectListIsStill()) return CheckDriverWasSeen();
  const Scratch<Path> name;
  if (!name || !Driver::IsListed(&*name)) return;
  const DlerrorSaver keep;
  if (const PinnedObject pinned(name->c_str()); pinned) CheckDriverWasSeen();
}

// The last chance to ask: after its own destructor, which follows ours, a driver that was never started
// answers like one that has shut down. The loader unloads nothing once destructors run at exit.
__attribute__((destructor)) void CheckBeforeDriverUnloads() {
  const ErrnoSaver keep;
  if (!InsideLedger()) CheckDriverWasSeen();
  driver_seen = true;
}

}  // namespace

void NoteDriverSeen() { driver_seen = true; }

void DetectBypasses(void* handle) {
  const ErrnoSaver keep;
  // While `attach` takes the calls over, there is no ledger, and some still go past the preload.
  if (InsideLedger() || (is_attached && CurrentLedger() == nullptr) || !Driver::IsListed()) return;
  CheckDriverOfRunningProgram();
  const void* first = handle == nullptr ? nullptr : DynamicOf(handle);
  if (handle == nullptr || first != nullptr) InspectFrom(first);
}

void InspectPlugin(void* handle) {
  // Whatever is loaded before there is a ledger is inspected at cuInit.
  if (CurrentLedger() == nullptr || InsideLedger()) return;
  static std::atomic<uint64_t> inspected[256];
  const uint64_t key = format::Mix(UnloadEpoch::Get() << 48, reinterpret_cast<uintptr_t>(handle));
  if (inspected[key % std::size(inspected)].exchange(key, std::memory_order_relaxed) == key) return;
  const ErrnoSaver keep;
  if (const void* dynamic = DynamicOf(handle)) InspectFrom(dynamic);
}

}  // namespace cudaledger::preload
