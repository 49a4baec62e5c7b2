// Reads a clock, and sleeps.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <ctime>

namespace cudaledger::preload {

inline uint64_t ClockMicroseconds(clockid_t clock) {
  timespec now;
  clock_gettime(clock, &now);
  return static_cast<uint64_t>(now.tv_sec) * 1'000'000 + static_cast<uint64_t>(now.tv_nsec) / 1000;
}

inline timespec AsTimespec(uint64_t microseconds) {
  return {static_cast<time_t>(microseconds / 1'000'000), static_cast<long>(microseconds % 1'000'000 * 1000)};
}

inline uint64_t MonotonicUs() { return ClockMicroseconds(CLOCK_MONOTONIC); }

// Unlike nanosleep, it is no cancellation point.
inline void SleepMicroseconds(long microseconds) {
  const timespec pause{0, microseconds * 1000};
  syscall(SYS_nanosleep, &pause, nullptr);
}

}  // namespace cudaledger::preload
