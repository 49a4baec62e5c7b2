// The preload's lock, which cannot hang the program.
#pragma once

#include <atomic>
#include <cstdint>

#include "preload/base/clock.h"
#include "preload/base/scoped_guards.h"

namespace cudaledger::preload {

// Never held across a call into the driver, the loader or the unwinder.
//
// Its holder can still be held up for any time: by a stalled disk, by a debugger, or by a signal handler that
// never returns. The lock is never taken from it. A waiter gives up instead, and does without what the lock
// guards.
class Lock {
 public:
  [[nodiscard]] bool Acquire() { return TryAcquire() || Wait(); }
  void Release() { holder_.store(0, std::memory_order_release); }

  // Says that the calling thread will never release what it holds, so that nobody waits for it.
  static void AbandonAll() { abandoner_.store(ThisThread()); }
  // Sets the function that a thread calls when it gives up, which must take no lock. `interrupted` says that
  // the holder is known to be in a signal handler.
  static void OnGivingUp(void (*handler)(bool interrupted)) { on_giving_up_ = handler; }
  // How often the calling thread has given up. What it looked up meanwhile may be partial.
  static uint32_t TimesGivenUp() { return times_given_up_; }

 private:
  // Added to the holder by the first waiter that gives up, so that later ones do not wait at all.
  static constexpr uintptr_t kStalled = 1;

  static uintptr_t ThisThread() { return reinterpret_cast<uintptr_t>(&times_given_up_); }
  bool TryAcquire() {
    uintptr_t nobody = 0;
    return holder_.compare_exchange_strong(nobody, ThisThread(), std::memory_order_acquire);
  }
  bool Wait();

  static inline CUDALEDGER_THREAD_LOCAL uint32_t times_given_up_ = 0;
  static inline std::atomic<uintptr_t> abandoner_{0};
  static inline std::atomic<void (*)(bool)> on_giving_up_{nullptr};
  std::atomic<uintptr_t> holder_{0};
};

// False if the lock could not be had. Nothing that it guards may then be touched.
class LockGuard : NonCopyable {
 public:
  explicit LockGuard(Lock& lock) : lock_(lock), held_(lock.Acquire()) {}
  ~LockGuard() {
    if (held_) lock_.Release();
  }

  explicit operator bool() const { return held_; }

 private:
  Lock& lock_;
  const bool held_;
};

}  // namespace cudaledger::preload
