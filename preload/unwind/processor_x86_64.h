// What unwinding needs to know about x86-64. Registers have their DWARF numbers, as in libunwind.
#pragma once

#include <ucontext.h>

#include <cstddef>
#include <cstdint>

namespace cudaledger::preload::processor {

inline constexpr char kUnwinderLibrary[] = "libunwind-x86_64.so.8";
inline constexpr int kFramePointer = 6;
inline constexpr int kLinkRegister = -1;
inline constexpr int kStackPointer = 7;
inline constexpr int kProgramCounter = 16;
// The registers below this number can hold a frame's address or a return address.
inline constexpr int kRegisters = 16;

inline constexpr bool kFrameRecordIsAtTop = true;
inline constexpr bool kSignsReturnAddresses = false;

#define CUDALEDGER_CALLER_STACK_POINTER() __builtin_dwarf_cfa()

// The return address and the registers that a function must preserve, at the top of a frame that saves all.
inline constexpr uintptr_t kSavedRegisterBytes = 7 * sizeof(uintptr_t);

// The C library's record of a thread.
inline constexpr bool kThreadRecordFollowsPointer = true;

inline uintptr_t ThreadPointer() {
  uintptr_t pointer;
  __asm__("mov %%fs:0, %0" : "=r"(pointer));
  return pointer;
}

inline uintptr_t PlainAddress(uintptr_t return_address) { return return_address; }

// The signal trampoline is known by its instructions: mov $15, %rax; syscall.
inline constexpr uintptr_t kSignalTrampoline = 0x0F000000'0FC0C748;

// Where the kernel saved a register, from the stack pointer at the signal trampoline.
inline uintptr_t SignalSlot(int number) {
  static constexpr uint8_t kSlots[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                       REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                       REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  return offsetof(ucontext_t, uc_mcontext) + kSlots[number] * sizeof(greg_t);
}

}  // namespace cudaledger::preload::processor
