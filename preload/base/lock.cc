// How a thread waits for a contended lock.
#include "preload/base/lock.h"

#include <algorithm>

namespace cudaledger::preload {
namespace {

constexpr int kSpins = 200;
constexpr int kShortSleeps = 100;
// About two seconds. Sleeps are counted instead of timed, so that nobody gives up merely because the whole
// process was stopped.
constexpr int kMaxSleeps = 2000;

}  // namespace

bool Lock::Wait() {
  const ErrnoSaver keep;
  uintptr_t awaited = 0;
  bool interrupted = false;
  for (int sleeps = 0;; ++sleeps) {
    for (int spin = 0; spin < kSpins; ++spin) {
      if (holder_.load(std::memory_order_relaxed) == 0 && TryAcquire()) return true;
    }
    uintptr_t holder = holder_.load(std::memory_order_relaxed);
    if (holder == 0) continue;
    interrupted = holder == ThisThread() || holder == abandoner_;
    if (interrupted || (holder & kStalled) != 0) break;
    // A lock that changes hands is only busy.
    if (holder != awaited) sleeps = std::min(sleeps, kShortSleeps);
    awaited = holder;
    if (sleeps >= kMaxSleeps && holder_.compare_exchange_strong(holder, holder | kStalled)) break;
    SleepMicroseconds(sleeps < kShortSleeps ? 10 : 1000);
  }
  ++times_given_up_;
  if (const auto handler = on_giving_up_.load()) handler(interrupted);
  return false;
}

}  // namespace cudaledger::preload
