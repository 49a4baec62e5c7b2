// The process's one ledger: opening it at the first CUDA call, and a thread's access to it.
#pragma once

#include "preload/base/scoped_guards.h"
#include "preload/ledger/ledger.h"

namespace cudaledger::preload {

// Runs once, from the preload's constructor or from an earlier library's CUDA call.
void StartProcess();
bool ProcessHasStarted();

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

// Gives the calling thread the use of the ledger. False if there is none, or if a signal handler has
// interrupted the thread's own bookkeeping. Keeps errno.
class LedgerAccess {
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
  LedgerAccess(const LedgerAccess&) = delete;
  LedgerAccess& operator=(const LedgerAccess&) = delete;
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
