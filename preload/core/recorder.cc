// Records creations and releases: the path that every tracked call can take.
#include "preload/core/recorder.h"

#include "catalog/libraries.h"
#include "preload/core/keep_reasons.h"
#include "preload/core/tracking_gaps.h"
#include "preload/cuda/driver.h"
#include "preload/elf/object_list.h"

namespace cudaledger::preload {

Recognizer::Memo& Recorder::Memo() {
  if (memo_ != nullptr) return *memo_;
  const uint32_t given_up = Lock::TimesGivenUp();
  memo_ = thread().recognizer.Find(call_.caller, UnloadEpoch::Get());
  if (memo_ != nullptr && memo_->shape != 0)
    memo_ = thread().weaver.Find(memo_->shape, ledger().depth, ledger().strings);
  if (memo_ == nullptr) [[unlikely]]
    memo_ = LearnStack();
  // A stack that was read without one of the tables may lack names, so it serves only this call.
  if (Lock::TimesGivenUp() != given_up) [[unlikely]] {
    thread().partial_memo = *memo_;
    memo_ = &thread().partial_memo;
    thread().recognizer.Forget(UnloadEpoch::Get());
    thread().weaver.Forget();
  }
  return *memo_;
}

Recognizer::Memo* Recorder::LearnStack() {
  Recognizer& recognizer = thread().recognizer;
  python::Weaver& weaver = thread().weaver;
  const size_t depth = ledger().depth;
  const uint64_t epoch = UnloadEpoch::Refresh();
  const uint32_t modules = ledger().modules.end();
  weaver.Update(epoch, modules);
  const bool known = recognizer.Find(call_.caller, epoch) != nullptr;
  const Trace trace = recognizer.Unwind(call_.caller, weaver.NativeDepth(depth));
  const uint64_t shape = weaver.ShapeOf(trace);
  Recognizer::Memo* memo = nullptr;
  if (shape != 0 && weaver.interpreter().layout != nullptr) {
    if (!known) recognizer.Remember(call_.caller, trace, 0, shape);
    memo = weaver.Find(shape, depth, ledger().strings);
    if (memo == nullptr) memo = weaver.Weave(trace, depth, ledger().stacks, epoch);
  } else {
    if (shape != 0) ledger().strings.AddFact(format::kMetadataUnreadPython, weaver.interpreter().name.view());
    const format::StackId stack = ledger().stacks.Intern(trace, depth, epoch);
    // This stack may be the first to lead through an interpreter that was loaded late.
    memo = weaver.Update(epoch, ledger().modules.end()) ? LearnStack()
                                                        : recognizer.Remember(call_.caller, trace, stack);
  }
  if (ledger().modules.end() != modules) NoteOutsideLibraries();
  return memo;
}

format::SiteId InternSite(Ledger& ledger, SiteSpec spec, Ownership owner) {
  spec.flags = owner.id != 0 ? format::Site::kOwned : owner.reason() != 0 ? format::Site::kKept : 0;
  spec.owner_stack = owner.reason() != 0 ? ledger.strings.Intern(Reason(owner.reason())) : owner.stack;
  return ledger.sites.Intern(spec);
}

format::SiteId Recorder::Site(Kind kind, int device) {
  // Every library's runtime shares the primary context, whichever call happens to retain it.
  const Ownership owner =
      kind == Kind::kPrimaryContext ? Ownership{0, nesting.owner.reason()} : nesting.owner;
  Recognizer::Memo& memo = Memo();
  const WideKey key = SiteKey(call_, kind, device, owner);
  if (memo.site == 0 || memo.site_key != key) [[unlikely]] {
    memo.site =
        InternSite(ledger(), {memo.stack, kind, call_.api.name, device, ClassifyCaller(call_), 0, 0}, owner);
    memo.site_key = key;
  }
  return memo.site;
}

ContextRef Recorder::CurrentContext() {
  const Driver& driver = Driver::Get();
  CUcontext current = nullptr;
  if (driver.query_cuCtxGetCurrent(&current) != CUDA_SUCCESS || current == nullptr) return {};
  const auto value = reinterpret_cast<uintptr_t>(current);
  ThreadState& state = thread();
  Contexts& contexts = ledger().contexts;
  if (const ContextRef* known = state.KnownContext(value, contexts)) return *known;

  const uint32_t version = contexts.version();
  ContextRef context = contexts.Find(value);
  if (context.id == 0) {
    // Opened in a way that no hook sees; or destroyed, and still current.
    CUdevice device = -1;
    const CUresult result = driver.query_cuCtxGetDevice(&device);
    int active = 1;
    unsigned flags = 0;
    const bool primary = contexts.IsPrimary(value);
    if (primary) driver.query_cuDevicePrimaryCtxGetState(device, &flags, &active);
    if ((result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_FOUND) || active == 0) return {};
    context = contexts.OpenOnce(
        {0, 0, value, ledger().Now(), 0, 0, 0, static_cast<int16_t>(device), primary, {}, {}});
    if (context.id == 0) return {};
  }
  state.context_value = value;
  state.context_version = version;
  state.context = context;
  return context;
}

std::optional<ContextRef> Recorder::PlaceOf(const Key& key) {
  if (const ContextRef* known = thread().KnownPlaceOf(key)) return *known;
  Handles::Watch watch{};
  const std::optional<format::Handle> handle = ledger().handles.Find(key, watch);
  if (!handle) return std::nullopt;
  thread().WhereaboutsOf(key) = {key, watch, WhereIs(*handle)};
  return WhereIs(*handle);
}

Key Recorder::KeyOf(Kind kind, uint64_t value) {
  if (kind == Kind::kPrimaryContext) [[unlikely]] {
    // References are netted by party: each copy of the runtime is one, and everyone else another.
    const bool runtime = ClassifyCaller(call_) == format::LookupMethod::kRuntime && Stack() != 0;
    return HandleKey(kind, value, runtime ? ledger().stacks[Stack()].module : 0);
  }
  if (!Info(kind).Is(kSmallInteger)) return HandleKey(kind, value);
  return HandleKey(kind, value, Info(kind).Is(kLibraryHandle) ? call_.library_copy : CurrentContext().id);
}

void Recorder::Created(const Made& made) {
  const bool primary = made.kind == Kind::kPrimaryContext;
  Handles& handles = ledger().handles;
  // The primary context is released by its device's number.
  const Key key = KeyOf(made.kind, primary ? static_cast<uint32_t>(made.where.device) : made.value);
  const format::Handle handle{0,
                              made.site != 0 ? made.site : Site(made.kind, made.where.device),
                              made.value,
                              made.bytes,
                              ledger().Now(),
                              thread().thread,
                              made.where.id,
                              primary ? 0 : nesting.owner.id,
                              made.id};
  if (const uint32_t slot = handles.Add(thread().own, handle, handles.PlaceToAdd(key), made.kind))
      [[unlikely]]
    Displace(ledger(), thread(), slot, made.where.id);
  if (Info(made.kind).Is(kCounted) && (primary || made.id != 0))
    ledger().references.CountRetain(made.kind, primary ? made.where.device : made.id, handle.site);
  MarkContextUsed(made);
}

void Recorder::MarkContextUsed(const Made& made) {
  if (made.kind == Kind::kContext || made.kind == Kind::kPrimaryContext) return;
  // A kernel library is in no context. But the runtime loads one just before the first launch of its
  // kernels, which no hook sees.
  const uint32_t context = made.kind == Kind::kLibrary ? CurrentContext().id : made.where.id;
  if (std::exchange(thread().MarkedFor(made.kind), context) == context) return;
  ledger().contexts.MarkUsed(context, Info(made.kind).Is(kOnDevice) ? format::ContextUse::kDeviceMemory
                                                                    : format::ContextUse::kHandles);
}

void Recorder::CountRelease(const format::Handle& handle) {
  const Kind kind = ledger().sites.KindOf(handle.site);
  if (!Info(kind).Is(kCounted)) return;
  const int device = WhereIs(handle).device;
  ledger().references.CountRelease(kind, kind == Kind::kPrimaryContext ? device : handle.shared_id(),
                                   Site(kind, device));
}

// A library's was leaked with an unloaded copy of that library, and keeps its record. The driver's went
// with its context.
void Displace(Ledger& ledger, ThreadState& thread, uint32_t slot, uint32_t new_context) {
  const format::Handle& old = ledger.handles[slot];
  const KindInfo& kind = Info(ledger.sites.KindOf(old.site));
  const bool reclaimed =
      kind.Is(kEndsWithContext) && (old.context() != new_context || ledger.contexts.ending != 0);
  if (reclaimed) {
    ledger.handles.RetireReclaimed(thread.own, slot);
  } else if (!kind.Is(kLibraryHandle) || old.owner != 0) {
    ledger.handles.Retire(thread.own, slot);
  }
}

Taken Recorder::Take(Kind kind, uint64_t value) {
  const Key key = KeyOf(kind, value);
  const Handles::Place place = ledger().handles.PlaceToTake(key);
  const format::StackId stack = Stack();
  return {kind, value, key, ledger().handles.Take(place, stack, call_.lookup), stack};
}

// Whether a call comes from one of NVIDIA's libraries, which make some handles through tables of functions
// that the driver gives only to them. What they release unseen is their own.
static bool UsesPrivateTables(const Ledger& ledger, format::StackId stack) {
  const uint32_t module = stack == 0 ? 0 : ledger.stacks[stack].module;
  const std::string_view file = module == 0 ? "" : BaseName(ledger.strings[ledger.modules[module].path]);
  const Library* library = FindLibrary(file);
  return library != nullptr && library->role != Library::kRuntime;
}

bool Recorder::Settle(const Taken& taken, int code) {
  // A library's code for "the driver has shut down" is its own.
  if (code != 0 && !(call_.api.family == Api::kLibrary ? Driver::Get().HasShutDown()
                                                       : code == kDeinitialised)) [[unlikely]] {
    ReleaseFailed(taken, code);
    if (taken.slot != 0) ledger().handles.PutBack(taken.key, taken.slot);
    return false;
  }
  if (taken.slot != 0) {
    CountRelease(ledger().handles[taken.slot]);
    ledger().handles.Retire(thread().own, taken.slot);
  } else if (code == 0 && taken.value != 0 && taken.kind != Kind::kPrimaryContext &&
             !UsesPrivateTables(ledger(), taken.stack)) {
    ledger().file.status().unmatched_releases.Add(1);
  }
  return true;
}

void Recorder::EndContext(uint32_t context, format::StackId release) {
  if (context == 0) return;
  ledger().contexts.Close(context);
  ledger().handles.Reclaim(thread().own, context, release);
}

Taken BeginRelease(const Call& call, Kind kind, uint64_t value) {
  if (call.api.family == Api::kDriver) ++nesting.driver_releases;
  Recorder recorder(call, Recorder::kIfOpen);
  return recorder ? recorder.Take(kind, value) : Taken{kind, value};
}

void EndRelease(const Call& call, const Taken& taken, int code) {
  if (taken.key.tag == 0) return;
  if (Recorder recorder(call, Recorder::kIfOpen); recorder) recorder.Settle(taken, code);
}

}  // namespace cudaledger::preload
