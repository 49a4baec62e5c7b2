// Opens and ends contexts in the ledger as the driver does.
#include "preload/sources/interpose/actions/context_actions.h"

#include "preload/core/tracking_gaps.h"
#include "preload/monitor/monitor.h"
#include "preload/sources/interpose/actions/context_cost.h"
#include "preload/sources/interpose/binding/bypass_detection.h"

namespace cudaledger::preload {
namespace {

// Spans a call that may end a context, during which its addresses may be given out again.
class MayEndContext : NonCopyable {
 public:
  MayEndContext() {
    if (ledger_ != nullptr) ++ledger_->contexts.ending;
  }
  ~MayEndContext() {
    if (ledger_ != nullptr) --ledger_->contexts.ending;
  }

 private:
  Ledger* ledger_ = CurrentLedger();
  ScopedPausePolling hold_;
};

ContextRef Open(Recorder& recorder, Kind kind, CUcontext value, CUdevice device, const Costs& costs) {
  format::Context context = costs.record;
  context.value = Word(value);
  context.time_us = recorder.ledger().Now();
  context.opener = recorder.Site(kind, device);
  context.device = static_cast<int16_t>(device);
  context.primary = kind == Kind::kContext ? 0 : 1;
  Contexts& contexts = recorder.ledger().contexts;
  const ContextRef opened = kind == Kind::kContext ? contexts.Open(context) : contexts.OpenOnce(context);
  contexts.ChargeMapped(opened.id, costs.mapped_bytes);
  return opened;
}

// Makes the real call, and measures it if it `opens` a context.
CUresult Measure(RealCall real, CUdevice device, bool opens, Costs& costs) {
  if (ParentUsedCuda()) return real();
  if (!opens) {
    BeforeUsingDevice(device);
    return real();
  }
  const ContextCost cost(device);
  const CUresult result = real();
  if (result == CUDA_SUCCESS) cost.Finish(costs);
  return result;
}

ContextRef KnownPrimary(const Call& call, CUdevice device) {
  const Recorder recorder(call, Recorder::kIfOpen);
  return recorder ? recorder.ledger().contexts.FindPrimary(device) : ContextRef{};
}

// The driver is asked because green contexts and libraries hold references that no hook sees. If it
// cannot say, our own count of references decides.
bool PrimaryIsActive(CUdevice device) {
  const ErrnoSaver keep;
  unsigned flags = 0;
  int active = 0;
  const CUresult result = Driver::Get().query_cuDevicePrimaryCtxGetState(device, &flags, &active);
  if (result == CUDA_SUCCESS) return active != 0;
  const LedgerAccess access(LedgerAccess::kIfOpen);
  return result != CUDA_ERROR_NOT_FOUND ||
         (access && access.ledger().contexts.CountReferences(device, 0) > 0);
}

// Before a call that takes a reference: returns whether it will open the context. What was left in one
// that the runtime let go is reclaimed only now, so that at exit it stays unreleased.
bool PrepareRetain(const Call& call, CUdevice device) {
  const ContextRef earlier = KnownPrimary(call, device);
  if (PrimaryIsActive(device)) return false;
  if (Recorder recorder(call, Recorder::kIfOpen); recorder) recorder.EndContext(earlier.id, {});
  return true;
}

CUcontext ContextOfGreen(CUgreenCtx green) {
  const ErrnoSaver keep;
  CUcontext context = nullptr;
  if (green != nullptr) Driver::Get().query_cuCtxFromGreenCtx(&context, green);
  return context;
}

}  // namespace

CUresult InitializesDriver::Run(const Call& call, PFN_cuInit_v2000 real, unsigned flags) {
  EndLookUpBurst();
  NoteDriverSeen();
  const CUresult result = real(flags);
  if (CurrentLedger() != nullptr) return result;
  if (const Recorder recorder(call, result == CUDA_SUCCESS ? Recorder::kOpen : Recorder::OpenUnlessForked());
      recorder) {
    if (result != CUDA_SUCCESS)
      recorder.ledger().strings.AddMetadata(format::kMetadataInitError,
                                            Text<16>().Format("%d", result).view());
  }
  if (CurrentLedger() != nullptr) DetectBypasses();
  return result;
}

CUresult CreateContext(const Call& call, RealCall real, CUcontext* context, CUdevice device) {
  const CallScope scope(call, Kind::kContext, Word(context));
  if (scope.IsReentrantDuplicate()) return real();
  Costs costs;
  const CUresult result = Measure(real, device, true, costs);
  RecordCreate(call, result, [&](Recorder& recorder, bool ok) {
    if (!ok) return CreateEvent{Kind::kContext, 0, 0, {{}, device}};
    Ledger& ledger = recorder.ledger();
    const ContextRef opened = Open(recorder, Kind::kContext, *context, device, costs);
    return CreateEvent{Kind::kContext, Word(*context), 0, opened, ledger.NewId()};
  });
  return result;
}

CUresult CreatesContextReference::Run(const Call& call, PFN_cuCtxAttach_v2000 real, CUcontext* context,
                                      unsigned flags) {
  const CallScope scope(call, Kind::kContext, Word(context));
  const CUresult result = real(context, flags);
  // Programs attach to find out whether there is a context, so a failure is no error.
  if (scope.IsReentrantDuplicate() || result != CUDA_SUCCESS) return result;
  Recorder recorder(call, Recorder::kOpen);
  if (const auto known = recorder ? recorder.Find(Kind::kContext, Word(*context)) : std::nullopt) {
    recorder.Created({Kind::kContext, known->value, 0, recorder.WhereIs(*known), known->shared_id()});
  }
  return result;
}

CUresult ReleaseContext(const Call& call, PFN_cuCtxDestroy_v4000 real, CUcontext context, bool destroy) {
  const CallScope scope(call, Kind::kContext, Word(context));
  if (scope.IsReentrantDuplicate()) return real(context);
  const MayEndContext may_end;
  const PendingRelease pending = BeginRelease(call, Kind::kContext, Word(context));
  format::ContextId ends = {};
  if (Recorder recorder(call, Recorder::kIfOpen); recorder) {
    const bool last = pending.slot != 0 && !recorder.Find(Kind::kContext, Word(context));
    if (destroy || last) ends = recorder.ledger().contexts.Find(Word(context)).id;
  }
  const CUresult result = real(context);
  Recorder recorder(call, Recorder::kIfOpen);
  if (recorder && pending.key.tag != 0 && recorder.CommitRelease(pending, result))
    recorder.EndContext(ends, pending.stack);
  return result;
}

CUresult CreatesPrimaryReference::Run(const Call& call, PFN_cuDevicePrimaryCtxRetain_v7000 real,
                                      CUcontext* context, CUdevice device) {
  const CallScope scope(call, Kind::kPrimaryContext, Word(context));
  if (scope.IsReentrantDuplicate()) return real(context, device);
  Costs costs;
  const CUresult result =
      Measure(RealCall([&] { return real(context, device); }), device, PrepareRetain(call, device), costs);
  RecordCreate(call, result, [&](Recorder& recorder, bool ok) {
    if (!ok) return CreateEvent{Kind::kPrimaryContext, 0, 0, {{}, device}};
    recorder.ledger().contexts.CountReferences(device, 1);
    return CreateEvent{Kind::kPrimaryContext, Word(*context), 0,
                       Open(recorder, Kind::kPrimaryContext, *context, device, costs)};
  });
  return result;
}

CUresult ReleasesPrimaryReference::Run(const Call& call, PFN_cuDevicePrimaryCtxRelease_v7000 real,
                                       CUdevice device) {
  const CallScope scope(call, Kind::kPrimaryContext, Word(device));
  if (scope.IsReentrantDuplicate()) return real(device);
  const MayEndContext may_end;
  const ContextRef context = KnownPrimary(call, device);
  const PendingRelease pending = BeginRelease(call, Kind::kPrimaryContext, Word(device));
  const CUresult result = real(device);
  EndRelease(call, pending, result);
  if (result != CUDA_SUCCESS) return result;
  if (const LedgerAccess access(LedgerAccess::kIfOpen); access)
    access.ledger().contexts.CountReferences(device, -1);
  if (PrimaryIsActive(device)) return result;
  Recorder recorder(call, Recorder::kIfOpen);
  if (recorder && ClassifyCaller(call) != format::LookupMethod::kRuntime)
    recorder.EndContext(context.id, pending.stack);
  return result;
}

// A reset ends the context, but keeps its references.
CUresult ResetsPrimary::Run(const Call& call, PFN_cuDevicePrimaryCtxReset_v7000 real, CUdevice device) {
  const CallScope scope(call, Kind::kPrimaryContext, Word(device));
  const MayEndContext may_end;
  const ContextRef context = KnownPrimary(call, device);
  const CUresult result = real(device);
  if (scope.IsReentrantDuplicate() || result != CUDA_SUCCESS) return result;
  if (Recorder recorder(call, Recorder::kIfOpen); recorder) recorder.EndContext(context.id, recorder.Stack());
  return result;
}

// A green context is a view of the primary context, which it retains. What is made in it belongs to that.
CUresult CreateGreenContext(const Call& call, RealCall real, CUgreenCtx* context, CUdevice device) {
  const CallScope scope(call, Kind::kGreenContext, Word(context));
  if (scope.IsReentrantDuplicate()) return real();
  Costs costs;
  const CUresult result = Measure(real, device, PrepareRetain(call, device), costs);
  CUcontext view = result == CUDA_SUCCESS ? ContextOfGreen(*context) : nullptr;
  RecordCreate(call, result, [&](Recorder& recorder, bool ok) {
    if (!ok) return CreateEvent{Kind::kGreenContext, 0, 0, {{}, device}};
    const ContextRef primary = Open(recorder, Kind::kGreenContext, view, device, costs);
    return CreateEvent{Kind::kGreenContext, Word(*context), 0, primary};
  });
  return result;
}

CUresult ReleasesGreenContext::Run(const Call& call, PFN_cuGreenCtxDestroy_v12040 real, CUgreenCtx context) {
  const CallScope scope(call, Kind::kGreenContext, Word(context));
  if (scope.IsReentrantDuplicate()) return real(context);
  const MayEndContext may_end;
  const PendingRelease pending = BeginRelease(call, Kind::kGreenContext, Word(context));
  int device = -1;
  if (const Recorder recorder(call, Recorder::kIfOpen); recorder && pending.slot != 0) {
    device = recorder.WhereIs(recorder.ledger().handles[pending.slot]).device;
  }
  const ContextRef primary = KnownPrimary(call, device);
  const CUresult result = real(context);
  EndRelease(call, pending, result);
  if (result != CUDA_SUCCESS || device < 0 || PrimaryIsActive(device)) return result;
  if (Recorder recorder(call, Recorder::kIfOpen); recorder) recorder.EndContext(primary.id, pending.stack);
  return result;
}

}  // namespace cudaledger::preload
