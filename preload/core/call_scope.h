// What a thread's hooked calls need to know about the hooked call that they are inside.
#pragma once

#include <utility>

#include "preload/base/scoped_guards.h"
#include "preload/core/call.h"
#include "preload/core/ledger_access.h"
#include "preload/ledger/handle_index.h"

namespace cudaledger::preload {

struct Ownership {
  // With an owner: the stack that created it.
  format::StackId stack() const { return format::StackId{id != 0 ? detail : 0}; }
  // Without one: the number of the reason for which the program keeps what it makes, or 0.
  uint32_t reason() const { return id == 0 ? detail : 0; }

  format::ObjectId id;
  uint32_t detail;
};

// A call may be left by longjmp, an exception or cancellation, and then runs none of the destructors below.
// So each call is known by its caller's stack pointer, which is only ever compared.
struct Nesting {
  // The reason for keeping that applies once no call owns what the thread makes.
  uint32_t& Reason() { return owner.id == 0 ? owner.detail : reason_before_owner; }

  Key call;
  uintptr_t call_frame;  // 0 outside any hooked call.
  Ownership owner;
  uintptr_t owner_frame;
  uint32_t reason_before_owner;
  uint32_t driver_releases;
  // The stack of the thread that waits for this one's work, as in a backward pass. It is appended to the
  // stacks of what this thread makes.
  format::StackId waiting_stack;
  // The library's call that is allocating memory for its caller, or null. That memory's sites take its name.
  const char* handed_out_by;
};
inline CUDALEDGER_THREAD_LOCAL Nesting nesting{{0, 0}, 0, {}, 0, 0, 0, {}, nullptr};

inline bool InsideHookedCall() { return nesting.call_frame != 0; }
// Forgets each hooked call that the thread seems to be inside and that is not on its stack, and notes a gap.
void ForgetAbandonedCalls(const Caller& caller);
void NoteAbandonedCall();

// Spans a real call. One call can pass two hooks, when another interposer or a library's front end looks
// up the function behind it; the inner one is a duplicate, and records nothing.
class CallScope : NonCopyable {
 public:
  [[gnu::always_inline]] CallScope(const Call& call, Kind kind, uint64_t first_argument) : call_(call) {
    // A thread's first call gives it its state, so that its end is noticed even if it ends inside this call.
    if (InsideHookedCall() || !IsLinkedToCurrentLedger()) [[unlikely]]
      ForgetAbandonedCalls(call.caller);
    outer_ = std::exchange(nesting.call, HandleKey(kind, first_argument));
    outer_frame_ = std::exchange(nesting.call_frame, call.caller.stack_pointer);
    EndLookUpBurst();
  }
  [[gnu::always_inline]] ~CallScope() {
    if (nesting.call_frame != call_.caller.stack_pointer) [[unlikely]]
      NoteAbandonedCall();
    nesting.call = outer_;
    nesting.call_frame = outer_frame_;
  }

  bool IsReentrantDuplicate() const { return outer_ == nesting.call; }

 private:
  const Call& call_;
  Key outer_{0, 0};
  uintptr_t outer_frame_;
};

// Inside a CallScope. While it lasts, what the thread makes belongs to `owner`, unless an outer call has
// claimed it.
class OwnerScope : NonCopyable {
 public:
  explicit OwnerScope(Ownership owner) : outer_(nesting.owner) {
    if (outer_.id != 0 || owner.id == 0) return;
    nesting.owner = owner;
    nesting.owner_frame = nesting.call_frame;
    nesting.reason_before_owner = outer_.reason();
  }
  ~OwnerScope() { nesting.owner = outer_; }

 private:
  Ownership outer_;
};

}  // namespace cudaledger::preload
