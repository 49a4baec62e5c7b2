// dlsym for x86-64. It asks where to go and jumps there, so that the caller's return address stays in
// place: RTLD_NEXT and RTLD_DEFAULT depend on it.
#include <cet.h>

  .text
  .globl dlsym
  .type dlsym, @function
dlsym:
  .cfi_startproc
  _CET_ENDBR
  mov (%rsp), %rdx
  push %rdi
  .cfi_adjust_cfa_offset 8
  push %rsi
  .cfi_adjust_cfa_offset 8
  push %rdx
  .cfi_adjust_cfa_offset 8
  call CudaledgerRouteDlsym
  pop %rdx
  .cfi_adjust_cfa_offset -8
  pop %rsi
  .cfi_adjust_cfa_offset -8
  pop %rdi
  .cfi_adjust_cfa_offset -8
  jmp *%rax
  .cfi_endproc
  .size dlsym, . - dlsym

  .section .note.GNU-stack, "", @progbits
