// Records creations and releases: the path that every tracked call can take.
#include "preload/core/recorder.h"

#include "catalog/libraries.h"
#include "preload/core/keep_reasons.h"
#include "preload/core/tracking_gaps.h"
#include "preload/cuda/driver.h"
#include "preload/elf/object_list.h"

namespace cudaledger::preload {

StackCache::CachedStack& Recorder::CurrentStack() {
  if (cached_ != nullptr) return *cached_;
  const uint32_t given_up = Lock::TimesGivenUp();
  cached_ = thread().stack_cache.Find(call_.caller, UnloadEpoch::Get());
  if (cached_ != nullptr && cached_->shape != 0)
    cached_ = thread().mixed_stacks.Find(cached_->shape, ledger().depth, ledger().strings);
  if (cached_ == nullptr) [[unlikely]]
    cached_ = LearnStack();
  // A stack that was read without one of the tables may lack names, so it serves only this call.
  if (Lock::TimesGivenUp() != given_up) [[unlikely]] {
    thread().partial_stack = *cached_;
    cached_ = &thread().partial_stack;
    thread().stack_cache.Forget(UnloadEpoch::Get());
    thread().mixed_stacks.Forget();
  }
  return *cached_;
}

StackCache::CachedStack* Recorder::LearnStack() {
  StackCache& stack_cache = thread().stack_cache;
  python::MixedStackBuilder& mixed_stacks = thread().mixed_stacks;
  const size_t depth = ledger().depth;
  const uint64_t epoch = UnloadEpoch::Refresh();
  const uint32_t modules = ledger().modules.end();
  mixed_stacks.Update(epoch, modules);
  const bool known = stack_cache.Find(call_.caller, epoch) != nullptr;
  const Trace trace = stack_cache.Unwind(call_.caller, mixed_stacks.NativeDepth(depth));
  const uint64_t shape = mixed_stacks.ShapeOf(trace);
  StackCache::CachedStack* cached = nullptr;
  if (shape != 0 && mixed_stacks.interpreter().layout != nullptr) {
    if (!known) stack_cache.Remember(call_.caller, trace, 0, shape);
    cached = mixed_stacks.Find(shape, depth, ledger().strings);
    if (cached == nullptr) cached = mixed_stacks.Build(trace, depth, ledger().stacks, epoch);
  } else {
    if (shape != 0)
      ledger().strings.AddMetadata(format::kMetadataUnreadPython, mixed_stacks.interpreter().name.view());
    const format::StackId stack = ledger().stacks.Intern(trace, depth, epoch);
    // This stack may be the first to lead through an interpreter that was loaded late.
    cached = mixed_stacks.Update(epoch, ledger().modules.end())
                 ? LearnStack()
                 : stack_cache.Remember(call_.caller, trace, stack);
  }
  if (ledger().modules.end() != modules) NoteOutsideLibraries();
  return cached;
}

format::SiteId InternSite(Ledger& ledger, SiteSpec spec, Ownership owner) {
  spec.flags = owner.id != 0 ? format::Site::kOwned : owner.reason() != 0 ? format::Site::kKept : 0;
  spec.detail = owner.reason() != 0 ? uint32_t{ledger.strings.Intern(Reason(owner.reason()))} : owner.detail;
  return ledger.sites.Intern(spec);
}

format::SiteId Recorder::Site(Kind kind, int device) {
  // Every library's runtime shares the primary context, whichever call happens to retain it.
  const Ownership owner =
      kind == Kind::kPrimaryContext ? Ownership{{}, nesting.owner.reason()} : nesting.owner;
  StackCache::CachedStack& cached = CurrentStack();
  const WideKey key = SiteKey(call_, kind, device, owner);
  if (const uint32_t known = thread().KnownSite(cached, key)) [[likely]]
    return format::SiteId{known};
  const char* api =
      nesting.handed_out_by != nullptr && IsMemory(Info(kind)) ? nesting.handed_out_by : call_.api.name;
  const format::SiteId site =
      InternSite(ledger(), {StackWithWaiter(), kind, api, device, ClassifyCaller(call_)}, owner);
  if (cached.site == 0) {
    cached.site = site;
    cached.site_key = key;
  } else {
    thread().further_sites.Set(ThreadState::FurtherSiteKey(cached.stack, key), site);
  }
  return site;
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
        {0, {}, value, ledger().Now(), 0, 0, {}, static_cast<int16_t>(device), primary, {}, {}});
    if (context.id == 0) return {};
  }
  state.RememberContext({value, version, context});
  return context;
}

std::optional<ContextRef> Recorder::ContextOf(const Key& key) {
  if (const ContextRef* known = thread().KnownContextOf(key)) return *known;
  Handles::Watch watch{};
  const std::optional<format::Handle> handle = ledger().handles.Find(key, watch);
  if (!handle) return std::nullopt;
  thread().CacheEntryOf(key) = {key, watch, WhereIs(*handle)};
  return WhereIs(*handle);
}

Key Recorder::KeyOf(Kind kind, uint64_t value) {
  if (kind == Kind::kPrimaryContext) [[unlikely]] {
    // Each copy of the runtime has its own count of references, and all other callers share one.
    const bool runtime = ClassifyCaller(call_) == format::LookupMethod::kRuntime && Stack() != 0;
    return HandleKey(kind, value, runtime ? ledger().stacks[Stack()].module : format::ModuleId{});
  }
  if (!Info(kind).Is(kSmallInteger)) return HandleKey(kind, value);
  return HandleKey(kind, value,
                   Info(kind).Is(kLibraryHandle) ? call_.library_copy : uint32_t{CurrentContext().id});
}

void Recorder::Created(const CreateEvent& event) {
  const bool primary = event.kind == Kind::kPrimaryContext;
  Handles& handles = ledger().handles;
  // The primary context is released by its device's number.
  const Key key = KeyOf(event.kind, primary ? static_cast<uint32_t>(event.where.device) : event.value);
  const format::Handle handle{0,
                              event.site != 0 ? event.site : Site(event.kind, event.where.device),
                              event.value,
                              event.bytes,
                              ledger().Now(),
                              thread().thread,
                              event.where.id,
                              primary ? format::ObjectId{} : nesting.owner.id,
                              event.id};
  if (const uint32_t slot = handles.Add(thread().own, handle, handles.PositionToAdd(key), event.kind))
      [[unlikely]]
    RetireDisplaced(ledger(), thread(), slot, event.where.id);
  if (Info(event.kind).Is(kCounted) && (primary || event.id != 0))
    ledger().references.CountRetain(event.kind, primary ? event.where.device : uint32_t{event.id},
                                    handle.site);
  MarkContextUsed(event);
}

void Recorder::MarkContextUsed(const CreateEvent& event) {
  if (event.kind == Kind::kContext || event.kind == Kind::kPrimaryContext || Info(event.kind).Is(kDescriptor))
    return;
  // A kernel library is in no context. But the runtime loads one just before the first launch of its
  // kernels, which no hook sees.
  const format::ContextId context = event.kind == Kind::kLibrary ? CurrentContext().id : event.where.id;
  if (std::exchange(thread().MarkFor(event.kind, context), context) == context) return;
  ledger().contexts.MarkUsed(context, Info(event.kind).Is(kOnDevice) ? format::ContextUse::kDeviceMemory
                                                                     : format::ContextUse::kHandles);
}

void Recorder::CountRelease(const format::Handle& handle) {
  const Kind kind = ledger().sites.KindOf(handle.site);
  if (!Info(kind).Is(kCounted)) return;
  const int device = WhereIs(handle).device;
  ledger().references.CountRelease(
      kind, kind == Kind::kPrimaryContext ? device : uint32_t{handle.shared_id()}, Site(kind, device));
}

// A library's small number was leaked with an unloaded copy of that library, and keeps its record. An address
// was freed in a way that no hook saw. The driver's went with its
// context.
void RetireDisplaced(Ledger& ledger, ThreadState& thread, uint32_t slot, format::ContextId new_context) {
  const format::Handle& old = ledger.handles[slot];
  const KindInfo& kind = Info(ledger.sites.KindOf(old.site));
  const bool reclaimed =
      kind.Is(kEndsWithContext) && (old.context() != new_context || ledger.contexts.ending != 0);
  if (reclaimed) {
    ledger.handles.RetireReclaimed(thread.own, slot);
  } else if (!kind.Is(Kind::kCufftPlan) || old.owner != 0) {
    ledger.handles.Retire(thread.own, slot);
  }
}

PendingRelease Recorder::Take(Kind kind, uint64_t value) {
  const Key key = KeyOf(kind, value);
  const Handles::Position position = ledger().handles.PositionToTake(key);
  // To release a descriptor twice gives a crash and not an error, so nothing would show this stack.
  const format::StackId stack = Info(kind).Is(kDescriptor) ? format::StackId{} : Stack();
  return {kind, value, key, ledger().handles.Take(position, stack, call_.lookup), stack};
}

// Whether a call comes from one of NVIDIA's libraries, which make some handles through tables of functions
// that the driver gives only to them. What they release unseen is their own.
static bool UsesPrivateTables(const Ledger& ledger, format::StackId stack) {
  const format::ModuleId module = stack == 0 ? format::ModuleId{} : ledger.stacks[stack].module;
  const std::string_view file = module == 0 ? "" : BaseName(ledger.strings[ledger.modules[module].path]);
  const Library* library = FindLibrary(file);
  return library != nullptr && library->role != Library::kRuntime;
}

// Not every reference to cuBLASLt's one handle is recorded. And other calls than the hooked ones return
// objects.
static bool MayBeReleasedUnmatched(const KindInfo& kind) {
  return kind.Is(Kind::kPrimaryContext, Kind::kCublasLtHandle) || kind.object_type != nullptr;
}

bool Recorder::CommitRelease(const PendingRelease& pending, int code) {
  // A library's code for "the driver has shut down" is its own.
  if (code != 0 && !(call_.api.family == Api::kLibrary ? Driver::Get().HasShutDown()
                                                       : code == kDeinitialised)) [[unlikely]] {
    ReleaseFailed(pending, code);
    if (pending.slot != 0) ledger().handles.PutBack(pending.key, pending.slot);
    return false;
  }
  if (pending.slot != 0) {
    CountRelease(ledger().handles[pending.slot]);
    ledger().handles.Retire(thread().own, pending.slot);
  } else if (code == 0 && !is_attached && pending.value != 0 && !MayBeReleasedUnmatched(Info(pending.kind)) &&
             !UsesPrivateTables(ledger(), pending.stack)) {
    ledger().file.status().unmatched_releases.Add(1);
  }
  return true;
}

void Recorder::EndContext(format::ContextId context, format::StackId release) {
  if (context == 0) return;
  ledger().contexts.Close(context);
  ledger().handles.Reclaim(thread().own, context, release);
}

PendingRelease BeginRelease(const Call& call, Kind kind, uint64_t value) {
  if (call.api.family == Api::kDriver) ++nesting.driver_releases;
  Recorder recorder(call, Recorder::kIfOpen);
  return recorder ? recorder.Take(kind, value) : PendingRelease{kind, value};
}

void EndRelease(const Call& call, const PendingRelease& pending, int code) {
  if (pending.key.tag == 0) return;
  if (Recorder recorder(call, Recorder::kIfOpen); recorder) recorder.CommitRelease(pending, code);
}

}  // namespace cudaledger::preload
