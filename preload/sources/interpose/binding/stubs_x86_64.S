// The stubs for unknown variants on x86-64. Each saves the argument registers, asks where to go, and jumps there.
#include <cet.h>

#include "preload/sources/interpose/binding/unknown_variants.h"

  .text
  .globl cudaledger_stubs
  .hidden cudaledger_stubs
  .type cudaledger_stubs, @function
  .balign CUDALEDGER_STUB_SIZE
cudaledger_stubs:
  .cfi_startproc
  .set number, 0
  .rept CUDALEDGER_STUBS
  .balign CUDALEDGER_STUB_SIZE
  _CET_ENDBR
  mov $number, %r11d
  jmp 1f
  .set number, number + 1
  .endr
1:
  .irp name, rdi, rsi, rdx, rcx, r8, r9, rax
  push %\name
  .cfi_adjust_cfa_offset 8
  .endr
  sub $128, %rsp
  .cfi_adjust_cfa_offset 128
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
  movups %xmm\i, 16 * \i(%rsp)
  .endr
  mov %r11, %rdi
  call CudaledgerRouteStub
  mov %rax, %r11
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
  movups 16 * \i(%rsp), %xmm\i
  .endr
  add $128, %rsp
  .cfi_adjust_cfa_offset -128
  .irp name, rax, r9, r8, rcx, rdx, rsi, rdi
  pop %\name
  .cfi_adjust_cfa_offset -8
  .endr
  jmp *%r11
  .cfi_endproc
  .size cudaledger_stubs, . - cudaledger_stubs

  .section .note.GNU-stack, "", @progbits
