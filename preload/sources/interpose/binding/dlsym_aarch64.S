// dlsym for aarch64. It asks where to go and jumps there, so that the caller's return address stays in
// place: RTLD_NEXT and RTLD_DEFAULT depend on it.
  .text
  .globl dlsym
  .type dlsym, %function
  .p2align 2
dlsym:
  .cfi_startproc
  hint #34  // bti c
  stp x29, x30, [sp, #-32]!
  .cfi_def_cfa_offset 32
  .cfi_offset x29, -32
  .cfi_offset x30, -24
  mov x29, sp
  stp x0, x1, [sp, #16]
  mov x2, x30
  bl CudaledgerRouteDlsym
  mov x16, x0  // A jump through x16 may land on a function's "bti c".
  ldp x0, x1, [sp, #16]
  ldp x29, x30, [sp], #32
  .cfi_def_cfa_offset 0
  .cfi_restore x29
  .cfi_restore x30
  br x16
  .cfi_endproc
  .size dlsym, . - dlsym

#include "preload/sources/interpose/binding/notes_aarch64.inc"
