// The thread's registers are put on its stack, from where the injected code restores them. A return from a
// signal would do that too, but would make the kernel forget how long an interrupted sleep still has to last.
#ifdef __x86_64__
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "analyzer/attach/detour.h"

// rsp: a DetourFrame. rbp: its saved registers. rbx, r12, r13: errno_location, pthread_create and request.
// The numbers that follow r13 and rbx are places in an AttachRequest.
__asm__(R"(
  .pushsection .rodata
  .globl cudaledger_injected, cudaledger_injected_end
cudaledger_injected:
  mov $0xE7, %eax  # The x87, SSE, AVX and AVX-512 registers.
  xor %edx, %edx
  xsave64 (%rsp)
  lea 4096(%rsp), %rsi
  lea 4104(%rsp), %rdx
  call 8f
  call *%rbx
  mov %rax, %rbx
  mov (%rbx), %r15d

  mov $9, %eax  # mmap
  mov %r13, %rdi
  mov $4096, %esi
  mov $3, %edx  # PROT_READ | PROT_WRITE
  mov $0x22, %r10d  # MAP_PRIVATE | MAP_ANONYMOUS
  mov $-1, %r8
  xor %r9d, %r9d
  syscall
  cmp %rax, %r13
  jne 1f
  lea 4160(%rsp), %rsi
  mov $4096, %ecx
  rep movsb
  lea 4112(%rsp), %rdi
  xor %esi, %esi
  lea 2f(%rip), %rdx
  mov %r13, %rcx
  call *%r12
  test %eax, %eax
  jz 1f
  mov %eax, 8(%r13)
  movl $1, (%r13)  # kNoThread

1:mov %r15d, (%rbx)
  lea 4104(%rsp), %rsi
  xor %edx, %edx
  call 8f
  mov $0xE7, %eax
  xrstor64 (%rsp)
  mov %rbp, %rsp
  .irp name, r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rax, rcx, rdx, rsi, rdi
  pop %\name
  .endr
  popfq
  ret $128

8:mov $14, %eax  # rt_sigprocmask
  mov $2, %edi  # SIG_SETMASK
  mov $8, %r10d
  syscall
  ret

  # The new thread.
2:endbr64
  push %rbx
  mov %rdi, %rbx
  lea 1088(%rbx), %rdi
  mov $2, %esi  # RTLD_NOW
  call *16(%rbx)
  test %rax, %rax
  jz 3f
  mov %rax, %rdi
  lea 40(%rbx), %rsi
  call *24(%rbx)
  test %rax, %rax
  jz 3f
  mov %rbx, %rdi
  pop %rbx
  jmp *%rax
3:call *32(%rbx)
  mov %rax, %rsi
  lea 64(%rbx), %rdi
  mov $1023, %ecx
  test %rsi, %rsi
  jz 5f
4:lodsb
  stosb
  test %al, %al
  loopnz 4b
5:movl $2, (%rbx)  # kNotLoaded
  pop %rbx
  ret
cudaledger_injected_end:
  .popsection
)");

namespace cudaledger::analyzer {
namespace {

constexpr uint64_t kRedZone = 128;
constexpr uint64_t kSystemCallBytes = 2;
constexpr uint64_t kDirectionFlag = 1 << 10;
// The kernel's codes for a call that it would make again, and for one that it would continue.
constexpr int64_t kRestartFirst = -514, kRestartLast = -512, kRestartBlock = -516;

struct alignas(64) DetourFrame {
  char vector_registers[4096];
  uint64_t blocked_signals;
  uint64_t earlier_signals;
  uint64_t thread;
  alignas(64) AttachRequest request;
};
static_assert(offsetof(DetourFrame, request) == 4160);

}  // namespace

const char* const kWhyNoThreadIsSafe =
    "each of its threads may have held a lock of the allocator or the loader";

StoppedThread::StoppedThread(const ListedThread& thread) : thread_(thread) {
  TransferRegisters(PTRACE_GETREGSET, thread.id, NT_PRSTATUS, &registers_, sizeof registers_);
  // The kernel resumes most calls after a stop, but lets a few fail, such as epoll_wait.
  const auto call = static_cast<int64_t>(registers_.orig_rax);
  if (call < 0 || call == SYS_close || static_cast<int64_t>(registers_.rax) != -EINTR) return;
  registers_.rax = kRestartFirst;
  TransferRegisters(PTRACE_SETREGSET, thread.id, NT_PRSTATUS, &registers_, sizeof registers_);
}

int64_t StoppedThread::SystemCall() const {
  const auto result = static_cast<int64_t>(registers_.rax);
  const bool interrupted = (result >= kRestartFirst && result <= kRestartLast) || result == kRestartBlock;
  return interrupted ? static_cast<int64_t>(registers_.orig_rax) : -1;
}

uint64_t StoppedThread::SecondArgument() const { return registers_.rsi; }

bool StoppedThread::Send(const Target& target, const Detour& detour, const AttachRequest& request) {
  Registers back = registers_;
  if (SystemCall() >= 0) {
    back.rax = static_cast<int64_t>(back.rax) == kRestartBlock ? SYS_restart_syscall : back.orig_rax;
    back.rip -= kSystemCallBytes;
  }
  const uint64_t saved[] = {back.r15, back.r14, back.r13, back.r12,    back.rbp, back.rbx,
                            back.r11, back.r10, back.r9,  back.r8,     back.rax, back.rcx,
                            back.rdx, back.rsi, back.rdi, back.eflags, back.rip};
  const DetourFrame frame{{}, kBlockedSignals, 0, 0, request};
  Registers away = registers_;
  away.rbp = back.rsp - kRedZone - sizeof saved;
  away.rsp = (away.rbp - sizeof frame) / alignof(DetourFrame) * alignof(DetourFrame);
  away.rip = detour.code;
  away.rbx = detour.errno_location;
  away.r12 = detour.pthread_create;
  away.r13 = detour.request;
  away.orig_rax = -1;
  away.eflags &= ~kDirectionFlag;
  return target.HasRoomOnStack(away.rsp, kStackForCalls) && target.Write(away.rbp, saved, sizeof saved) &&
         target.Write(away.rsp, &frame, sizeof frame) &&
         TransferRegisters(PTRACE_SETREGSET, thread_.id, NT_PRSTATUS, &away, sizeof away) != 0;
}

}  // namespace cudaledger::analyzer
#endif
