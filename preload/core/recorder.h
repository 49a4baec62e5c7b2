// Writes the events of any source into the ledger: a handle was created or released, or a call failed.
#pragma once

#include "preload/core/call_scope.h"
#include "preload/core/ledger_access.h"
#include "preload/core/wiring.h"

namespace cudaledger::preload {

struct CreateEvent {
  Kind kind;
  uint64_t value;
  uint64_t bytes = 0;
  ContextRef where = {};
  format::ObjectId id = {};
  format::SiteId site = {};  // If not that of the call itself.
};

// A handle on its way out; `slot` is 0 if the ledger did not have it.
struct PendingRelease {
  Kind kind;
  uint64_t value;
  Key key = {0, 0};
  uint32_t slot = 0;
  format::StackId stack = {};
};

// The driver's code for a call made after it has shut down at exit.
inline constexpr int kDeinitialised = 4;
inline constexpr int kDriverOutOfMemory = 2;

// Lives before or after the real call, never across it. If it is false, nothing may be called on it.
class Recorder : public LedgerAccess {
 public:
  Recorder(const Call& call, Need need) : LedgerAccess(need), call_(call) {}

  // For a call that has failed, or has not been made yet.
  static Need OpenUnlessForked() { return ParentUsedCuda() ? kIfOpen : kOpen; }

  format::StackId Stack() { return format::StackId{CurrentStack().stack}; }
  format::StackId StackWithWaiter() { return ledger().stacks.Join(Stack(), nesting.waiting_stack); }
  format::SiteId Site(Kind kind, int device);
  ContextRef CurrentContext();
  ContextRef WhereIs(const format::Handle& handle) const {
    return {handle.context(), ledger().sites[handle.site].device};
  }
  // Nothing if the ledger does not have the handle.
  std::optional<ContextRef> ContextOf(const Key& key);
  Key KeyOf(Kind kind, uint64_t value);
  std::optional<format::Handle> Find(Kind kind, uint64_t value) {
    return ledger().handles.Find(KeyOf(kind, value));
  }

  void Created(const CreateEvent& event);
  void CreateFailed(const CreateEvent& asked, int code);

  PendingRelease Take(Kind kind, uint64_t value);
  // Returns whether the handle is gone.
  bool CommitRelease(const PendingRelease& pending, int code);

  // Reclaims what was left in a context.
  void EndContext(format::ContextId context, format::StackId release);

 private:
  StackCache::CachedStack& CurrentStack();
  StackCache::CachedStack* LearnStack();
  void MarkContextUsed(const CreateEvent& event);
  void CountRelease(const format::Handle& handle);
  bool WillBeRetried(Kind kind, int code);
  void ReleaseFailed(const PendingRelease& pending, int code);
  format::Error ErrorAt(Kind kind, int device, int code, uint64_t value);

  const Call& call_;
  StackCache::CachedStack* cached_ = nullptr;
};

// All that tells the sites of one stack apart, in a form that is quick to make.
inline WideKey SiteKey(const Call& call, Kind kind, int device, Ownership owner) {
  return {reinterpret_cast<uintptr_t>(&call.api) + nesting.waiting_stack * format::kMultiplier,
          uint64_t{owner.detail} << 32 | static_cast<uint32_t>(device),
          static_cast<unsigned>(call.lookup) | unsigned{call.startup} << 8 |
              static_cast<unsigned>(kind) << 16 | unsigned{owner.id != 0} << 24};
}

// The last two fields of `spec` are taken from `owner`.
format::SiteId InternSite(Ledger& ledger, SiteSpec spec, Ownership owner);

// Retires an old handle whose value has been given out again, and which therefore is gone.
void RetireDisplaced(Ledger& ledger, ThreadState& thread, uint32_t slot, format::ContextId new_context);

// Records the outcome of a create. `describe(recorder, ok)` gives the CreateEvent.
[[gnu::noinline]] void RecordCreate(const Call& call, int code, auto describe) {
  Ledger* first_in = nullptr;
  if (Recorder recorder(call, code == 0 ? Recorder::kOpen : Recorder::OpenUnlessForked()); recorder) {
    const CreateEvent event = describe(recorder, code == 0);
    if (code != 0) {
      recorder.CreateFailed(event, code);
    } else if (event.value != 0 || Info(event.kind).Is(kSmallInteger)) {
      recorder.Created(event);
      if (!recorder.ledger().has_created.load(std::memory_order_relaxed)) first_in = &recorder.ledger();
    }
  }
  if (first_in != nullptr) [[unlikely]]
    OnFirstCreate(*first_in);
  if (code == kDriverOutOfMemory && call.api.family != Api::kLibrary) [[unlikely]]
    OnOutOfMemory();
}

// The two halves of a release, around the real call.
PendingRelease BeginRelease(const Call& call, Kind kind, uint64_t value);
void EndRelease(const Call& call, const PendingRelease& pending, int code);

}  // namespace cudaledger::preload
