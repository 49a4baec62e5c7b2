// The preload's lock, which cannot hang the program.
#pragma once

#include <atomic>

namespace cudaledger {

// Never held across a call into the driver, the loader or the unwinder.
//
// A signal handler that calls exit() can leave a lock held for good while the program's destructors
// wait for other threads. So after a long wait the lock is broken, and tracking stops.
class Lock {
 public:
  void Acquire() {
    if (held_.exchange(true, std::memory_order_acquire)) Wait();
  }
  void Release() { held_.store(false, std::memory_order_release); }

  static bool AnyBroken() { return any_broken_.load(std::memory_order_relaxed); }

 private:
  void Wait();

  static inline std::atomic<bool> any_broken_{false};
  std::atomic<bool> held_{false};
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
