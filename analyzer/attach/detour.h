// Sends a stopped thread through the injected code, which starts a thread and then goes back by itself.
// Each processor has its own file.
#pragma once

#include <sys/ptrace.h>
#include <sys/user.h>
#ifdef __aarch64__
#include <asm/ptrace.h>
#endif

#include "analyzer/attach/target.h"
#include "config/attach_request.h"

// The injected code. It runs at any address.
extern "C" const char cudaledger_injected[], cudaledger_injected_end[];

namespace cudaledger::analyzer {

#ifdef __aarch64__
using Registers = user_pt_regs;  // The kernel's name, since an old glibc has none.
#else
using Registers = user_regs_struct;
#endif

// Addresses in the process.
struct Detour {
  uint64_t code;
  uint64_t pthread_create;
  uint64_t errno_location;
  uint64_t request;  // The code maps a page here, and copies the request into it.
};

// Every signal but the one with which glibc has all threads change their user.
inline constexpr uint64_t kBlockedSignals = ~(uint64_t{1} << (33 - 1));

// For pthread_create, and for a signal that comes before they are blocked.
inline constexpr size_t kStackForCalls = 32 << 10;

// Reads or writes a set of a stopped thread's registers. Returns how many bytes that took, or 0.
size_t TransferRegisters(int request, pid_t thread, int set, void* data, size_t size);

// A thread as /proc showed it just before the stop.
struct ListedThread {
  pid_t id = 0;
  int64_t call = -1;  // The system call in which it was waiting, if any.
  uint64_t second_argument = 0;
  uint64_t stack_pointer = 0;
};

// Why no thread of a process could be sent.
extern const char* const kWhyNoThreadIsSafe;

class StoppedThread {
 public:
  // It sees to it that the stop does not make a system call fail, where that can be done.
  explicit StoppedThread(const ListedThread& thread);

  // The number of the system call that the stop has interrupted, or -1.
  int64_t SystemCall() const;
  uint64_t SecondArgument() const;
  // The registers change in one step, so the thread is whole whenever this process dies.
  bool Send(const Target& target, const Detour& detour, const AttachRequest& request);

 private:
  ListedThread thread_;
  Registers registers_{};
};

}  // namespace cudaledger::analyzer
