// The process's one ledger: opening it at the first CUDA call, and a thread's access to it.
#pragma once

#include "preload/guest/manners.h"
#include "preload/ledger/ledger.h"

namespace cudaledger {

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

// Gives the calling thread the use of the ledger. False if there is none, or if a signal handler has
// interrupted the thread's own bookkeeping. Keeps errno.
class LedgerAccess {
 public:
  enum Need : bool { kIfOpen, kOpen };

  explicit LedgerAccess(Need need);
  LedgerAccess(const LedgerAccess&) = delete;
  LedgerAccess& operator=(const LedgerAccess&) = delete;
  ~LedgerAccess();

  explicit operator bool() const { return thread_ != nullptr; }
  Ledger& ledger() const { return *ledger_; }
  ThreadState& thread() const { return *thread_; }

 private:
  KeepErrno errno_;
  Ledger* ledger_ = nullptr;
  ThreadState* thread_ = nullptr;
  bool entered_ = false;
};

// Whether the calling thread is in the middle of bookkeeping, and so may hold a lock.
bool InsideLedger();

// Prints the one warning about missed calls, if it is due.
void WarnIfIncomplete(Ledger& ledger);

}  // namespace cudaledger
