// How a thread waits for a contended lock.
#include "preload/guest/lock.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

namespace cudaledger {
namespace {

constexpr int kSpins = 200;
constexpr int kShortSleeps = 100;
// Sleeps are counted instead of timed, so that a stopped process does not break its locks on resuming.
constexpr int kMostSleeps = 30000;

}  // namespace

void SleepMicroseconds(long microseconds) {
  const timespec pause{0, microseconds * 1000};
  syscall(SYS_nanosleep, &pause, nullptr);
}

void Lock::Wait() {
  for (int sleeps = 0;; ++sleeps) {
    for (int spin = 0; spin < kSpins; ++spin) {
      if (holder_.load(std::memory_order_relaxed) == nullptr && TakeFrom(nullptr)) return;
    }
    const char* holder = holder_.load(std::memory_order_relaxed);
    if (holder != nullptr && (sleeps >= kMostSleeps || holder == abandoner_)) {
      abandoner_ = holder;
      any_broken_ = true;
      if (TakeFrom(holder)) return;
      sleeps = 0;
    }
    SleepMicroseconds(sleeps < kShortSleeps ? 10 : 1000);
  }
}

}  // namespace cudaledger
