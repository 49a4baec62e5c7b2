// The preload's lock, which cannot hang the program.
#pragma once

#include <atomic>

#include "preload/guest/manners.h"

namespace cudaledger {

// Never held across a call into the driver, the loader or the unwinder.
//
// A signal handler that calls exit() can leave a lock held for good while the program's destructors
// wait for other threads. Such a lock is broken: one waiter takes it over, and tracking stops.
class Lock {
 public:
  void Acquire() {
    if (!TakeFrom(nullptr)) Wait();
  }
  void Release() { holder_.store(nullptr, std::memory_order_release); }

  // Says that the calling thread will never release what it holds. Without this, as after a longjmp out
  // of a handler, a lock is broken only after a long wait.
  static void AbandonAll() { abandoner_.store(&this_thread_); }
  static bool AnyBroken() { return any_broken_.load(std::memory_order_relaxed); }

 private:
  bool TakeFrom(const char* holder) {
    return holder_.compare_exchange_strong(holder, &this_thread_, std::memory_order_acquire);
  }
  void Wait();

  static inline CUDALEDGER_THREAD_LOCAL char this_thread_ = 0;
  static inline std::atomic<const char*> abandoner_{nullptr};
  static inline std::atomic<bool> any_broken_{false};
  std::atomic<const char*> holder_{nullptr};
};

class Locked {
 public:
  explicit Locked(Lock& lock) : lock_(lock) { lock_.Acquire(); }
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  ~Locked() { lock_.Release(); }

 private:
  Lock& lock_;
};

// Sleeps without being a cancellation point.
void SleepMicroseconds(long microseconds);

}  // namespace cudaledger
