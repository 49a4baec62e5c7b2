// What a thread's hooked calls need to know about the hooked call that they are inside.
#pragma once

#include <utility>

#include "preload/guest/manners.h"
#include "preload/hooks/runtime_startup.h"
#include "preload/ledger/handle_index.h"

namespace cudaledger {

struct Ownership {
  // Without an owner, `stack` is the number of the reason for which the program keeps what it makes, or 0.
  uint32_t reason() const { return id == 0 ? stack : 0; }

  uint32_t id;
  format::StackId stack;
};

// Values, not pointers to stack frames: a call may be left by longjmp or a cancellation.
struct Nesting {
  Key call;
  Ownership owner;
  uint32_t driver_releases;
};
inline CUDALEDGER_THREAD_LOCAL Nesting nesting{{0, 0}, {0, 0}, 0};

// Spans a real call. One call can pass two hooks, when another interposer or a library's front end looks
// up the function behind it; the inner one is an echo, and records nothing.
class CallScope {
 public:
  CallScope(Kind kind, uint64_t first_argument)
      : outer_(std::exchange(nesting.call, HandleKey(kind, first_argument))) {
    EndLookUpBurst();
  }
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;
  ~CallScope() { nesting.call = outer_; }

  bool echo() const { return outer_ == nesting.call; }

 private:
  Key outer_;
};

// While it lasts, what the thread makes belongs to `owner`, unless an outer call has claimed it.
class OwnerScope {
 public:
  explicit OwnerScope(Ownership owner) : outer_(nesting.owner) {
    if (outer_.id == 0 && owner.id != 0) nesting.owner = owner;
  }
  OwnerScope(const OwnerScope&) = delete;
  OwnerScope& operator=(const OwnerScope&) = delete;
  ~OwnerScope() { nesting.owner = outer_; }

 private:
  Ownership outer_;
};

}  // namespace cudaledger
