// Records creations and releases: the path that every tracked call takes.
#include "preload/hooks/recorder.h"

#include "preload/hooks/blind_spots.h"
#include "preload/hooks/driver.h"
#include "preload/hooks/nesting.h"
#include "preload/loader/object_list.h"

namespace cudaledger {

Recognizer::Memo& Recorder::Memo() {
  if (memo_ != nullptr) return *memo_;
  memo_ = thread().recognizer.Find(call_.caller, UnloadEpoch::Get());
  if (memo_ != nullptr && memo_->shape != 0)
    memo_ = thread().weaver.Find(memo_->shape, ledger().depth, ledger().strings);
  if (memo_ == nullptr) [[unlikely]]
    memo_ = LearnStack();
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
    if (shape != 0) ledger().strings.AddFact(format::kFactUnreadPython, weaver.interpreter().name.view());
    const format::StackId stack = ledger().stacks.Intern(trace, depth, epoch);
    // This stack may be the first to lead through an interpreter that was loaded late.
    memo = weaver.Update(epoch, ledger().modules.end()) ? LearnStack()
                                                        : recognizer.Remember(call_.caller, trace, stack);
  }
  if (ledger().modules.end() != modules) NoteOutsideLibraries();
  return memo;
}

format::SiteId Recorder::Site(Kind kind, int device) {
  // Every library's runtime shares the primary context, whichever call happens to retain it.
  const Ownership owner = kind == Kind::kPrimaryContext ? Ownership{} : nesting.owner;
  Recognizer::Memo& memo = Memo();
  SiteSpec spec{memo.stack, kind, call_.hook.api, device, call_.door, owner.id != 0, owner.stack};
  WideKey key = spec.key();
  key.tag |= unsigned{call_.startup} << 4;
  if (memo.site == 0 || !(memo.site_key == key)) [[unlikely]] {
    spec.door = TrueDoor(call_);
    memo.site = ledger().sites.Intern(spec);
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
  const uint32_t version = contexts.version();
  if (state.context_value == value && state.context_version == version) [[likely]]
    return state.context;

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
  }
  state.context_value = value;
  state.context_version = version;
  state.context = context;
  return context;
}

Key Recorder::KeyOf(Kind kind, uint64_t value) {
  if (kind == Kind::kPrimaryContext) [[unlikely]] {
    // References are netted by party: each copy of the runtime is one, and everyone else another.
    const bool runtime = TrueDoor(call_) == format::Door::kRuntime && Stack() != 0;
    return HandleKey(kind, value, runtime ? ledger().stacks[Stack()].module : 0);
  }
  if (!Info(kind).Is(kSmallInteger)) return HandleKey(kind, value);
  return HandleKey(kind, value, Info(kind).Is(kLibraryHandle) ? call_.provider.library : CurrentContext().id);
}

void Recorder::Created(const Made& made) {
  const bool primary = made.kind == Kind::kPrimaryContext;
  const format::Handle handle{0,
                              Site(made.kind, made.where.device),
                              made.value,
                              made.bytes,
                              ledger().Now(),
                              thread().thread,
                              made.where.id,
                              primary ? 0 : nesting.owner.id,
                              made.id};
  // The primary context is released by its device's number.
  const Key key = KeyOf(made.kind, primary ? static_cast<uint32_t>(made.where.device) : made.value);
  Handles& handles = ledger().handles;
  if (const uint32_t slot = handles.Add(thread().spare, made.kind, key, handle)) [[unlikely]] {
    // The value was given out again, so the old handle is gone. A library's was leaked with an unloaded
    // copy of that library, and keeps its record. The driver's went with its context.
    const format::Handle& old = handles[slot];
    const KindInfo& kind = Info(ledger().sites.KindOf(old.site));
    const bool reclaimed =
        kind.Is(kEndsWithContext) && (old.context != handle.context || ledger().contexts.ending != 0);
    if (!kind.Is(kLibraryHandle) || old.owner != 0) handles.Retire(thread().spare, slot, reclaimed);
  }
  if (Info(made.kind).Is(kOnDevice) && thread().marked_used != made.where.id) {
    ledger().contexts.MarkUsed(made.where.id);
    thread().marked_used = made.where.id;
  }
}

Taken Recorder::Take(Kind kind, uint64_t value) {
  Taken taken{kind, value, KeyOf(kind, value), 0, Stack()};
  taken.slot = ledger().handles.Take(taken.key, taken.stack, call_.door);
  return taken;
}

bool Recorder::Settle(const Taken& taken, int code) {
  // A library's code for "the driver has shut down" is its own.
  const bool library = call_.hook.family == Hook::kLibrary;
  if (code != 0 && !(library ? Driver::Get().HasShutDown() : code == kDeinitialised)) [[unlikely]] {
    ReleaseFailed(taken, code);
    if (taken.slot != 0) ledger().handles.PutBack(taken.key, taken.slot);
    return false;
  }
  if (taken.slot != 0) {
    ledger().handles.Retire(thread().spare, taken.slot);
  } else if (code == 0 && taken.value != 0 && taken.kind != Kind::kPrimaryContext) {
    ledger().file.status().unmatched_releases.Add(1);
  }
  return true;
}

void Recorder::EndContext(uint32_t context, format::StackId release) {
  if (context == 0) return;
  ledger().contexts.Close(context);
  ledger().handles.Reclaim(thread().spare, context, release);
}

}  // namespace cudaledger
