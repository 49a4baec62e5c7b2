// Keeps the polling thread out of the driver and NVML while the program takes away what it would use.
#pragma once

#include <atomic>

#include "preload/base/lock.h"

namespace cudaledger::preload {

class Gate {
 public:
  // For the one polling thread. Calls `work` unless the gate is closed, and returns whether it did.
  template <class Work>
  bool Pass(Work work) {
    inside_ = true;
    const bool open = closers_ == 0;
    if (open) work();
    inside_ = false;
    return open;
  }

  // A call that hangs must not hang the program, so the wait for it is bounded.
  void Close(int max_ms) {
    const ErrnoSaver keep;
    ++closers_;
    for (int pauses = 0; pauses < 4 * max_ms && inside_; ++pauses) SleepMicroseconds(200);
  }
  void Open() { --closers_; }

 private:
  std::atomic<int> closers_{0};
  std::atomic<bool> inside_{false};
};

}  // namespace cudaledger::preload
