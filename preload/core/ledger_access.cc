// Gives each thread its state at its first call, and takes it back when the thread ends.
#include "preload/core/ledger_access.h"

#include <sys/mman.h>

#include "preload/core/call_scope.h"
#include "preload/core/tracking_gaps.h"
#include "preload/core/wiring.h"

#ifndef MADV_WIPEONFORK
#define MADV_WIPEONFORK 18
#endif

namespace cudaledger::preload {
namespace {

std::atomic<ProcessState*> current{nullptr};
std::atomic<bool> ever_opened{false};
pthread_key_t thread_exit_key;
bool have_thread_exit_key = false;

void LeaveThread(void*) {
  ThreadLink& link = thread_link;
  if (link.ledger == nullptr || link.inside || link.ledger != CurrentLedger()) return;
  const ErrnoSaver keep;
  // The thread was cancelled, or called pthread_exit, inside a hooked call.
  if (InsideHookedCall()) NoteAbandonedCall();
  link.inside = true;
  current.load()->threads.Leave(*link.ledger, *link.state);
  link = {nullptr, nullptr, nullptr, nullptr, false, true};
}

}  // namespace

ProcessState* MakeProcessState() {
  ProcessState* known = current.load();
  if (known != nullptr) return known;
  auto* fresh = NewPrivate<ProcessState>();
  if (fresh == nullptr) return nullptr;
  madvise(fresh, sizeof *fresh, MADV_WIPEONFORK);
  return current.compare_exchange_strong(known, fresh) ? fresh : known;
}

void ResetProcessStateInChild() {
  if (ProcessState* state = current.load()) new (state) ProcessState{};
}

void SetCurrentLedger(ProcessState& state, Ledger& ledger) {
  if (!ever_opened.exchange(true))
    have_thread_exit_key = pthread_key_create(&thread_exit_key, LeaveThread) == 0;
  state.pid = getpid();
  state.ledger.store(&ledger);
}

void DropCurrentLedger() { current.load()->ledger = nullptr; }

void AllowNewLedger() {
  ProcessState* state = current.load();
  if (state == nullptr) return;
  state->threads.ForgetIdle();
  __atomic_store_n(&state->tried, false, __ATOMIC_RELEASE);
}

Ledger* CurrentLedger() {
  const ProcessState* now = current.load(std::memory_order_acquire);
  return now == nullptr ? nullptr : now->ledger.load(std::memory_order_acquire);
}

Ledger* OwnLedger() {
  Ledger* ledger = CurrentLedger();
  return ledger != nullptr && current.load()->pid == getpid() ? ledger : nullptr;
}

bool ParentUsedCuda() { return ever_opened && CurrentLedger() == nullptr; }

bool InsideLedger() { return thread_link.inside; }

void LedgerAccess::Enter(Need need) {
  errno_at_ = &errno;
  errno_ = errno;
  ThreadLink& link = thread_link;
  ledger_ = CurrentLedger();
  if (link.inside) [[unlikely]] {
    if (ledger_ != nullptr) ledger_->file.NoteGap(format::TrackingGap::kInterrupted);
    return;
  }
  link.inside = entered_ = true;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (ledger_ == nullptr && need == kOpen) [[unlikely]]
    ledger_ = OpenLedger();
  if (ledger_ == nullptr) return;
  if (link.ledger != ledger_) [[unlikely]] {
    if (is_attached && link.ledger != nullptr) {
      // A call that began under an earlier ledger has numbers that mean nothing in this one.
      if (InsideHookedCall()) return;
      nesting.waiting_stack = {};
    }
    link.state = current.load()->threads.Enter(*ledger_);
    link.current = &current.load()->ledger;
    link.errno_at = errno_at_;
    link.ledger = link.state != nullptr ? ledger_ : nullptr;
    if (link.state == nullptr) ledger_->file.NoteGap(format::TrackingGap::kOutOfMemory);
    if (have_thread_exit_key) pthread_setspecific(thread_exit_key, link.state);
  }
  thread_ = link.state;
}

void WarnIfIncomplete(Ledger& ledger) {
  std::atomic<bool>& warned = current.load()->warned;
  if (ledger.file.gaps() != 0 && !warned && !warned.exchange(true)) WarnAboutGap(ledger);
}

}  // namespace cudaledger::preload
