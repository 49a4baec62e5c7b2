// No jump restores every register here, so the injected code goes back as a signal handler does. Only a
// thread in a system call is sent: its scalable vector registers are dead, and the kernel has set it to make
// that call again.
#ifdef __aarch64__
#include <elf.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include <cstring>

#include "analyzer/attach/detour.h"

// sp: a DetourFrame. x19, x20, x21: errno_location, pthread_create and request. x22, x23, x24: the
// DetourFrame's blocked_signals, its signal mask and its request. The numbers that follow x21 and x19 are
// places in an AttachRequest.
__asm__(R"(
  .pushsection .rodata
  .balign 4
  .globl cudaledger_injected, cudaledger_injected_end
cudaledger_injected:
  mov x0, #2  // SIG_SETMASK
  mov x1, x22
  mov x2, x23
  mov x3, #8
  mov x8, #135  // rt_sigprocmask
  svc #0
  sub x1, x23, #24  // The place of the alternate signal stack, which the return sets too.
  mov x0, #0
  mov x8, #132  // sigaltstack
  svc #0
  blr x19
  mov x19, x0
  ldr w25, [x19]

  mov x0, x21
  mov x1, #4096
  mov x2, #3  // PROT_READ | PROT_WRITE
  mov x3, #0x22  // MAP_PRIVATE | MAP_ANONYMOUS
  mov x4, #-1
  mov x5, #0
  mov x8, #222  // mmap
  svc #0
  cmp x0, x21
  b.ne 1f
6:subs x1, x1, #8
  ldr x2, [x24, x1]
  str x2, [x21, x1]
  b.ne 6b
  add x0, x22, #8
  mov x1, #0
  adr x2, 2f
  mov x3, x21
  blr x20
  cbz w0, 1f
  str w0, [x21, #8]
  mov x0, #1  // kNoThread
  stlr x0, [x21]

1:str w25, [x19]
  mov x8, #139  // rt_sigreturn
  svc #0

  // The new thread.
2:hint #34  // bti c
  stp x19, x30, [sp, #-16]!
  mov x19, x0
  add x0, x19, #1088
  mov w1, #2  // RTLD_NOW
  ldr x9, [x19, #16]
  blr x9
  cbz x0, 3f
  add x1, x19, #40
  ldr x9, [x19, #24]
  blr x9
  cbz x0, 3f
  mov x16, x0
  mov x0, x19
  ldp x19, x30, [sp], #16
  br x16
3:ldr x9, [x19, #32]
  blr x9
  cbz x0, 5f
  add x1, x19, #64
  mov x2, #1023
4:ldrb w3, [x0], #1
  strb w3, [x1], #1
  subs x2, x2, #1
  b.eq 5f
  cbnz w3, 4b
5:mov x0, #2  // kNotLoaded
  stlr x0, [x19]
  ldp x19, x30, [sp], #16
  ret
cudaledger_injected_end:
  .popsection
)");

namespace cudaledger::analyzer {
namespace {

constexpr uint32_t kSystemCallInstruction = 0xD4000001;

struct DetourFrame {
  siginfo_t signal;
  ucontext_t context;
  uint64_t blocked_signals;
  uint64_t thread;
  AttachRequest request;
};
static_assert(offsetof(ucontext_t, uc_sigmask) - offsetof(ucontext_t, uc_stack) == 24);

}  // namespace

const char* const kWhyNoThreadIsSafe =
    "none of its threads waited in a call that can be interrupted safely, such as poll, read or a sleep";

StoppedThread::StoppedThread(const ListedThread& thread) : thread_(thread) {
  TransferRegisters(PTRACE_GETREGSET, thread.id, NT_PRSTATUS, &registers_, sizeof registers_);
}

int64_t StoppedThread::SystemCall() const {
  const auto instruction = static_cast<uint32_t>(ptrace(PTRACE_PEEKTEXT, thread_.id, registers_.pc, nullptr));
  const auto call = static_cast<int64_t>(registers_.regs[8]);
  // What the kernel had remembered of a call that it has continued once would be lost.
  if (instruction != kSystemCallInstruction || call == SYS_restart_syscall) return -1;
  // The registers look the same before a call begins, and such a read may be the allocator's own.
  const bool was_waiting = thread_.call == call && thread_.stack_pointer == registers_.sp;
  return call != SYS_read || was_waiting ? call : -1;
}

uint64_t StoppedThread::SecondArgument() const { return registers_.regs[1]; }

bool StoppedThread::Send(const Target& target, const Detour& detour, const AttachRequest& request) {
  user_fpsimd_state vectors{};
  if (SystemCall() < 0 ||
      TransferRegisters(PTRACE_GETREGSET, thread_.id, NT_FPREGSET, &vectors, sizeof vectors) == 0)
    return false;
  DetourFrame frame{{}, {}, kBlockedSignals, 0, request};
  mcontext_t& back = frame.context.uc_mcontext;
  std::ranges::copy(registers_.regs, back.regs);
  back.sp = registers_.sp;
  back.pc = registers_.pc;
  back.pstate = registers_.pstate;
  fpsimd_context record{{FPSIMD_MAGIC, sizeof record}, vectors.fpsr, vectors.fpcr, {}};
  std::ranges::copy(vectors.vregs, record.vregs);
  std::memcpy(back.__reserved, &record, sizeof record);

  Registers away = registers_;
  away.sp = (registers_.sp - sizeof frame) / alignof(DetourFrame) * alignof(DetourFrame);
  away.pc = detour.code;
  away.regs[19] = detour.errno_location;
  away.regs[20] = detour.pthread_create;
  away.regs[21] = detour.request;
  away.regs[22] = away.sp + offsetof(DetourFrame, blocked_signals);
  away.regs[23] = away.sp + offsetof(DetourFrame, context.uc_sigmask);
  away.regs[24] = away.sp + offsetof(DetourFrame, request);
  return target.HasRoomOnStack(away.sp, kStackForCalls) && target.Write(away.sp, &frame, sizeof frame) &&
         TransferRegisters(PTRACE_SETREGSET, thread_.id, NT_PRSTATUS, &away, sizeof away) != 0;
}

}  // namespace cudaledger::analyzer
#endif
