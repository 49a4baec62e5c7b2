// Hands the state of a thread that has ended to the next one, so that short-lived threads cost nothing.
#include "preload/core/thread_state.h"

#include <sys/syscall.h>
#include <unistd.h>

namespace cudaledger::preload {

void ThreadState::RememberContext(const RecentContext& context) {
  RecentContext* same = std::ranges::find(recent_contexts, context.value, &RecentContext::value);
  (same != std::end(recent_contexts) ? *same : recent_contexts[contexts_remembered++ % kRecentContexts]) =
      context;
}

ThreadState* ThreadStatePool::Enter(Ledger& ledger) {
  ThreadState* state = nullptr;
  if (const LockGuard locked(lock_); locked) {
    state = idle_;
    if (state != nullptr) idle_ = state->next_idle;
  }
  if (state == nullptr) state = NewPrivate<ThreadState>();
  if (state == nullptr) return nullptr;
  state->thread = static_cast<uint32_t>(syscall(SYS_gettid));
  state->slot = ledger.threads.Add({0, state->thread, ledger.Now()});
  state->stack_cache.Adopt();
  return state;
}

// Its spare slots pass on with it. Dealt out anew, neighbouring ones would go to different threads.
void ThreadStatePool::Leave(Ledger& ledger, ThreadState& state) {
  if (state.slot != 0) ledger.threads.Remove(state.slot);
  const LockGuard locked(lock_);
  if (!locked) return;
  state.next_idle = idle_;
  idle_ = &state;
}

void ThreadStatePool::ForgetIdle() {
  if (const LockGuard locked(lock_); locked) idle_ = nullptr;
}

}  // namespace cudaledger::preload
