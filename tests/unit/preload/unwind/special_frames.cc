// The signal handlers, alternate stacks and contexts that the special frames run on.
#include "tests/unit/preload/unwind/special_frames.h"

#include <sys/mman.h>
#include <ucontext.h>

#include <csignal>

namespace cudaledger::preload::unwind_test {
namespace {

constexpr size_t kStackBytes = size_t{4} << 20;
constexpr size_t kGuardBytes = size_t{64} << 10;

thread_local FrameSpec* pending = nullptr;
thread_local void* guard = nullptr;
thread_local void* context_stack = nullptr;

void* Map(size_t bytes) {
  return mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

void Resume() {
  FrameSpec* frame = pending;
  CALL_NEXT(frame);
}

void OnSignal(int number) {
  Resume();
  if (number == SIGSEGV) mprotect(guard, kGuardBytes, PROT_READ);
}

[[gnu::noinline]] int Load(const volatile int* address) { return *address; }

}  // namespace

void PrepareSpecialFrames() {
  guard = Map(kGuardBytes);
  context_stack = Map(kStackBytes);
  stack_t alternate{};
  alternate.ss_sp = Map(kStackBytes);
  alternate.ss_size = kStackBytes;
  sigaltstack(&alternate, nullptr);

  struct sigaction action {};
  action.sa_handler = OnSignal;
  action.sa_flags = SA_NODEFER;
  sigaction(SIGUSR1, &action, nullptr);
  sigaction(SIGSEGV, &action, nullptr);
  action.sa_flags |= SA_ONSTACK;
  sigaction(SIGUSR2, &action, nullptr);
}

int ThroughSignal(FrameSpec* frame) {
  pending = frame;
  return raise(SIGUSR1) + 1;
}

int ThroughSignalOnAlternateStack(FrameSpec* frame) {
  pending = frame;
  return raise(SIGUSR2) + 1;
}

int ThroughFault(FrameSpec* frame) {
  pending = frame;
  mprotect(guard, kGuardBytes, PROT_NONE);
  return Load(static_cast<int*>(guard)) + 1;
}

int ThroughMakecontext(FrameSpec* frame) {
  pending = frame;
  ucontext_t here;
  ucontext_t there;
  getcontext(&there);
  there.uc_stack.ss_sp = context_stack;
  there.uc_stack.ss_size = kStackBytes;
  there.uc_link = &here;
  makecontext(&there, Resume, 0);
  return swapcontext(&here, &there);
}

}  // namespace cudaledger::preload::unwind_test
