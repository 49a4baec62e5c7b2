// The process's one ledger, and a thread's access to it.
#pragma once

#include "preload/base/scoped_guards.h"
#include "preload/core/thread_state.h"

namespace cudaledger::preload {

// Zeroed in a forked child: by the kernel (since 4.14), which also covers forks that run no handlers,
// and by our handler.
struct ProcessState {
  std::atomic<Ledger*> ledger;
  pid_t pid;
  Lock opening;
  bool tried;
  std::atomic<bool> warned;
  ThreadStatePool threads;
};

// For the lifecycle. The first is null if memory ran out.
ProcessState* MakeProcessState();
void ResetProcessStateInChild();
void SetCurrentLedger(ProcessState& state, Ledger& ledger);
// Calls go unrecorded after the first, and may open a new ledger after the second. Threads that are in the
// middle of a call keep using the old one, so it stays mapped.
void DropCurrentLedger();
void AllowNewLedger();

// 0 before the process's start-up, 1 during it and 2 after it. A plain int, since dlsym reads it before a
// sanitizer's atomics work.
inline int startup_phase = 0;
CUDALEDGER_EARLY inline bool ProcessHasStarted() {
  return __atomic_load_n(&startup_phase, __ATOMIC_ACQUIRE) == 2;
}

// Null until a CUDA call has opened it.
Ledger* CurrentLedger();
// Also null in a vforked child, which shares its parent's memory.
Ledger* OwnLedger();

// CUDA does not work in a child forked after its parent began to use it. There, failing calls such as
// those of destructors are no sign that the child uses CUDA.
bool ParentUsedCuda();

// Prints the one warning about missed calls, if it is due.
void WarnIfIncomplete(Ledger& ledger);

// Only for LedgerAccess. The other pointers are valid if `ledger` is not null.
struct ThreadLink {
  Ledger* ledger;
  const std::atomic<Ledger*>* current;  // A fork clears what this points to.
  ThreadState* state;
  int* errno_at;
  bool inside;
  bool left;  // It has given its state back, and is about to end.
};
inline CUDALEDGER_THREAD_LOCAL ThreadLink thread_link{};

inline bool IsLinkedToCurrentLedger() {
  return thread_link.ledger != nullptr &&
         thread_link.ledger == thread_link.current->load(std::memory_order_relaxed);
}

// Gives the calling thread the use of the ledger. False if there is none, or if a signal handler has
// interrupted the thread's own bookkeeping. Keeps errno.
class LedgerAccess : NonCopyable {
 public:
  // kIfReady is false, and leaves no trace, where another need would take more than a few instructions.
  enum Need : uint8_t { kIfOpen, kOpen, kIfReady };

  [[gnu::always_inline]] explicit LedgerAccess(Need need) {
    ThreadLink& link = thread_link;
    ledger_ = link.ledger;
    if (ledger_ == nullptr || ledger_ != link.current->load(std::memory_order_relaxed) || link.inside)
        [[unlikely]] {
      if (need != kIfReady) Enter(need);
      return;
    }
    link.inside = entered_ = true;
    thread_ = link.state;
    if (thread_ == nullptr) __builtin_unreachable();
    errno_at_ = link.errno_at;
    errno_ = *errno_at_;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  [[gnu::always_inline]] ~LedgerAccess() {
    if (entered_) [[likely]] {
      if (ledger_ != nullptr && ledger_->file.gaps() != 0) [[unlikely]]
        WarnIfIncomplete(*ledger_);
      std::atomic_signal_fence(std::memory_order_seq_cst);
      thread_link.inside = false;
    }
    if (errno_at_ != nullptr) *errno_at_ = errno_;
  }

  explicit operator bool() const { return thread_ != nullptr; }
  Ledger& ledger() const { return *ledger_; }
  ThreadState& thread() const { return *thread_; }

 private:
  // For a thread's first call, and whatever else is unusual.
  void Enter(Need need);

  Ledger* ledger_;
  ThreadState* thread_ = nullptr;
  int* errno_at_ = nullptr;
  int errno_ = 0;
  bool entered_ = false;
};

// Whether the calling thread is in the middle of bookkeeping, and so may hold a lock.
bool InsideLedger();

}  // namespace cudaledger::preload
