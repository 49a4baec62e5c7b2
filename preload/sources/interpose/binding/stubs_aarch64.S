// The stubs for unknown variants on aarch64. Each saves the argument registers, asks where to go, and jumps there.
#include "preload/sources/interpose/binding/unknown_variants.h"

  .text
  .globl cudaledger_stubs
  .hidden cudaledger_stubs
  .type cudaledger_stubs, %function
  .balign CUDALEDGER_STUB_SIZE
cudaledger_stubs:
  .cfi_startproc
  .set number, 0
  .rept CUDALEDGER_STUBS
  .balign CUDALEDGER_STUB_SIZE
  hint #34  // bti c
  mov x17, #number
  b 1f
  .set number, number + 1
  .endr
1:
  stp x29, x30, [sp, #-224]!
  .cfi_def_cfa_offset 224
  .cfi_offset x29, -224
  .cfi_offset x30, -216
  mov x29, sp
  stp x0, x1, [sp, #16]
  stp x2, x3, [sp, #32]
  stp x4, x5, [sp, #48]
  stp x6, x7, [sp, #64]
  str x8, [sp, #80]
  stp q0, q1, [sp, #96]
  stp q2, q3, [sp, #128]
  stp q4, q5, [sp, #160]
  stp q6, q7, [sp, #192]
  mov x0, x17
  bl CudaledgerRouteStub
  mov x16, x0  // A jump through x16 may land on a function's "bti c".
  ldp x0, x1, [sp, #16]
  ldp x2, x3, [sp, #32]
  ldp x4, x5, [sp, #48]
  ldp x6, x7, [sp, #64]
  ldr x8, [sp, #80]
  ldp q0, q1, [sp, #96]
  ldp q2, q3, [sp, #128]
  ldp q4, q5, [sp, #160]
  ldp q6, q7, [sp, #192]
  ldp x29, x30, [sp], #224
  .cfi_def_cfa_offset 0
  .cfi_restore x29
  .cfi_restore x30
  br x16
  .cfi_endproc
  .size cudaledger_stubs, . - cudaledger_stubs

#include "preload/sources/interpose/binding/notes_aarch64.inc"
