// Stops the program's other threads for a moment, and reads their registers.
#pragma once

#include <atomic>
#include <span>

#include "preload/base/scoped_guards.h"
#include "preload/unwind/caller.h"

namespace cudaledger::preload::holders {

struct ThreadSnapshot {
  pid_t id;
  char name[16];
  Caller at;
  uintptr_t lowest_in_use;  // Of its stack.
  uintptr_t thread_pointer;
  uintptr_t registers[448];
  // For ThreadStopper.
  enum State : uint8_t { kAsked, kStopped, kGone } state;
  int signal;
};

// Where a thread is that takes the copy itself.
struct OwnPosition {
  Caller caller;
  uintptr_t lowest_in_use;
};

// For the outermost function that has the program's values in its registers. It makes the function save all
// of those at the top of its frame, so that the rest, with whatever earlier calls left there, need not be
// read.
#define CUDALEDGER_OWN_POSITION()                                                            \
  (__builtin_unwind_init(),                                                                  \
   ::cudaledger::preload::holders::OwnPosition{                                              \
       CUDALEDGER_CALLER(), reinterpret_cast<uintptr_t>(CUDALEDGER_CALLER_STACK_POINTER()) - \
                                ::cudaledger::preload::processor::kSavedRegisterBytes})

// A helper process stops them with ptrace, which unlike a signal reaches every thread and runs no handler.
// Must be made in zeroed memory. The caller holds a ScopedBlockSignals.
class ThreadStopper : NonCopyable {
 public:
  void AddOwnThread(const OwnPosition& position);
  // Returns why they could not all be stopped, or null. Until Resume, the caller must take no lock.
  const char* Stop();
  void Resume();

  std::span<const ThreadSnapshot> threads() const { return {threads_, count_}; }

 private:
  enum Phase : uint32_t { kStopping, kStopped, kResuming };
  static constexpr size_t kMaxThreads = 8192;

  bool ForEachNewThread(auto visit);
  const char* StopWithHelper();
  int RunHelper();
  const char* StopAll();
  bool WaitForStop(ThreadSnapshot& thread, uint64_t deadline_us) const;

  pid_t process_;
  pid_t own_thread_;
  pid_t helper_;
  std::atomic<uint32_t> phase_;
  const char* problem_;
  size_t count_;
  alignas(16) char helper_stack_[64 << 10];
  ThreadSnapshot threads_[kMaxThreads];
};

}  // namespace cudaledger::preload::holders
