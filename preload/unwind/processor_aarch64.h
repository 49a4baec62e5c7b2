// What unwinding needs to know about aarch64. Registers have their DWARF numbers, as in libunwind.
#pragma once

#include <ucontext.h>

#include <csignal>
#include <cstddef>
#include <cstdint>

namespace cudaledger::preload::processor {

inline constexpr char kUnwinderLibrary[] = "libunwind-aarch64.so.8";
inline constexpr int kFramePointer = 29;
inline constexpr int kLinkRegister = 30;
inline constexpr int kStackPointer = 31;
inline constexpr int kProgramCounter = 32;
// The registers below this number can hold a frame's address or a return address.
inline constexpr int kRegisters = 31;

// The saved frame pointer may lie anywhere in its frame, so it does not tell the caller's stack pointer.
inline constexpr bool kFrameRecordIsAtTop = false;
inline constexpr bool kSignsReturnAddresses = true;

// Here clang's __builtin_dwarf_cfa gives the frame pointer instead.
#ifdef __clang__
#define CUDALEDGER_CALLER_STACK_POINTER() __builtin_sponentry()
#else
#define CUDALEDGER_CALLER_STACK_POINTER() __builtin_dwarf_cfa()
#endif

// Where a function that saves all the registers that it must preserve has them, at the most: its own
// variables may lie above those.
inline constexpr uintptr_t kSavedRegisterBytes = 32 * sizeof(uintptr_t);

// The C library's record of a thread.
inline constexpr bool kThreadRecordFollowsPointer = false;

inline uintptr_t ThreadPointer() { return reinterpret_cast<uintptr_t>(__builtin_thread_pointer()); }

// Removes the pointer-authentication code. The instruction does nothing on processors without it.
inline uintptr_t PlainAddress(uintptr_t return_address) {
  register uintptr_t x30 __asm__("x30") = return_address;
  __asm__("hint #7" : "+r"(x30));  // xpaclri
  return x30;
}

// The signal trampoline is known by its instructions: mov x8, #139; svc #0.
inline constexpr uintptr_t kSignalTrampoline = 0xD4000001'D2801168;

// Where the kernel saved a register, from the stack pointer at the signal trampoline.
inline uintptr_t SignalSlot(int number) {
  return sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext) + offsetof(mcontext_t, regs) +
         number * sizeof(uint64_t);
}

}  // namespace cudaledger::preload::processor
